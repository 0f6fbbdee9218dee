# Metrics, a replay and an external key exclude each other, so there is one of each.
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: generated
spec:
  terminalName: fusion1
  identity: 11:22:33:44:55:66+00000-AAAAA-22222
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
      reason: Suspended
      message: the device is suspended
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: Registered
      status: "True"
      reason: Confirmed
      message: the registration is confirmed
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: Online
      status: "False"
      reason: Suspended
      message: the device is suspended
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
  phase: Offline
  guid: 000000000001-00000000002A-0001-00000000
  registrationTx: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
  resources:
    camera: 000000000001-00000000002A-0001-00000001
    motor: 000000000001-00000000002A-0001-00000002
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: recorded
spec:
  terminalName: fusion1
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
kind: Device
metadata:
  name: external
spec:
  terminalName: fusion1
  type: Others
  class: Endpoint
  autoConfirm: true
  suspend: false
  heartbeat: {interval: 2s, ttl: 5s}
  telemetry: {interval: 1s}
  external: {publicKey: O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik=}
