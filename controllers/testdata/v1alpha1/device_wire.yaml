apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: with-wire
spec:
  terminalName: fusion1
  wire: {modbusUnit: 7, address: "000000000161"}
  type: Others
  class: Endpoint
  autoConfirm: true
  suspend: false
  heartbeat: {interval: 2s, ttl: 5s}
  telemetry:
    interval: 1s
    metrics:
      sun_kw: {sine: {amplitude: 4, period: 24h0m0s, phase: -90}, min: 0, max: 3.5}
status:
  observedGeneration: 1
  phase: Online
  replay: {rows: 96, ended: true}
