apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: compact
spec:
  mode: Compact
  replicas: 100000
  terminalNames: [fusion1]
  template:
    spec:
      type: Others
      class: Endpoint
      autoConfirm: true
      suspend: false
      heartbeat: {interval: 2s, ttl: 5s}
      telemetry: {interval: 1m0s}
