apiVersion: v1
kind: ServiceAccount
metadata:
  name: fusionsim-operator
