apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fusionsim-operator-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fusionsim-operator-election
subjects:
  - kind: ServiceAccount
    name: fusionsim-operator
