apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: with-bounds
spec:
  replicas: 10
  terminalNames: [fusion1]
  template:
    spec:
      type: Others
      class: Endpoint
      autoConfirm: true
      suspend: false
      heartbeat: {interval: 2s, ttl: 5s}
      telemetry:
        interval: 1s
        metrics:
          sun_kw: {sine: {amplitude: 4, period: 24h0m0s, phase: -90}, min: 0, max: 3.5}
