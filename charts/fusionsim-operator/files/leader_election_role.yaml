# For the operator's own namespace, which it need not watch.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fusionsim-operator-election
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
