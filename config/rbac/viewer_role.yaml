# Adds the kinds to Kubernetes' own view, edit and admin roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fusionsim-operator-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [fusionsim.dev]
    resources: [ledgers, fusionterminals, fusionterminals/scale, devices, devicefleets, devicefleets/scale, districts, uplinks, scenarios]
    verbs: [get, list, watch]
