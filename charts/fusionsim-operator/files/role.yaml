---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fusionsim-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  - serviceaccounts
  - services
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - fusionsim.dev
  resources:
  - devicefleets
  - fusionterminals
  - ledgers
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - fusionsim.dev
  resources:
  - devicefleets/status
  - devices/status
  - districts/status
  - fusionterminals/status
  - ledgers/status
  - scenarios/status
  - uplinks/status
  verbs:
  - update
- apiGroups:
  - fusionsim.dev
  resources:
  - devices
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - fusionsim.dev
  resources:
  - districts
  - scenarios
  - uplinks
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  - roles
  verbs:
  - create
  - get
  - list
  - update
  - watch
