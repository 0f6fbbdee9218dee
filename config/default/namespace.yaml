apiVersion: v1
kind: Namespace
metadata:
  name: fusionsim-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
