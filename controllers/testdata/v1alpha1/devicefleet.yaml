# Metrics, a replay and an external key exclude each other, so there is one of each.
apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: generated
spec:
  replicas: 5000
  terminalNames: [fusion1, fusion2]
  template:
    metadata:
      labels: {site: north}
    spec:
      type: Nervous
      class: Edge
      resources: [camera, motor]
      info: {site: north}
      autoConfirm: false
      suspend: true
      heartbeat: {interval: 3s, ttl: 10s, lease: false}
      telemetry:
        interval: 500ms
        seed: 7
        metrics:
          voltage_v: {sine: {mean: 230, amplitude: 4, period: 10m0s}, noise: 0.5}
          temperature_c: {walk: {start: 30, step: 0.2, min: -10, max: 60}}
          energy_kwh: {counter: {start: 100, step: 0.01}}
          phase: {constant: 0}
status:
  observedGeneration: 1
  conditions:
    - type: Ready
      status: "False"
      reason: Progressing
      message: Devices are being made, changed or deleted
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
  replicas: 4000
  online: 3500
  selector: fusionsim.dev/fleet=generated
---
apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: recorded
spec:
  replicas: 0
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
        replay:
          configMapKeyRef: {name: recordings, key: household.csv}
          loop: false
          separator: ";"
          decimal: ","
          skipLines: 2
          missing: ["?"]
          textColumns: [feeder]
---
apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: external
spec:
  replicas: 0
  terminalNames: [fusion1]
  template:
    spec:
      type: Others
      class: Endpoint
      autoConfirm: true
      suspend: false
      heartbeat: {interval: 2s, ttl: 5s}
      telemetry: {interval: 1s}
      external: {publicKey: O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik=}
