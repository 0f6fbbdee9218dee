apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata:
  name: fusion1
spec:
  ledgerName: grid
---
apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata:
  name: fusion2
spec:
  ledgerName: grid
---
apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata:
  name: fusion3
spec:
  ledgerName: grid
