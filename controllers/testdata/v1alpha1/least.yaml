# The least that works, of each kind and of each optional part that has defaults.
apiVersion: fusionsim.dev/v1alpha1
kind: Ledger
metadata:
  name: least
spec:
  mysql: {address: "mysql:3306"}
  redis: {address: "redis:6379"}
---
apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata:
  name: least
spec:
  ledgerName: least
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: least
spec:
  terminalName: least
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: least-replay
spec:
  terminalName: least
  telemetry:
    replay: {configMapKeyRef: {name: recordings, key: household.csv}}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: least-walk
spec:
  terminalName: least
  telemetry:
    metrics: {level: {walk: {step: 1}}}
---
apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: least
spec:
  terminalNames: [least]
