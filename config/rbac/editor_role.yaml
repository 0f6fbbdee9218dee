# Adds the kinds to Kubernetes' own edit and admin roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fusionsim-operator-editor
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [fusionsim.dev]
    resources: [ledgers, fusionterminals, fusionterminals/scale, devices, devicefleets, devicefleets/scale, districts, uplinks, scenarios]
    verbs: [create, update, patch, delete, deletecollection]
