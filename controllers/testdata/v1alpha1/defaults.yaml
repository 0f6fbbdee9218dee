# What the API server makes of least.yaml.
apiVersion: fusionsim.dev/v1alpha1
kind: Ledger
metadata:
  name: least
spec:
  mysql: {address: "mysql:3306", database: fusionsim, user: fusionsim}
  redis: {address: "redis:6379"}
  cloud:
    replicas: 2
    failover: {standby: Hot, renewInterval: 1s, missedRenewals: 3}
  consensus: {registerThreshold: 30, businessThreshold: 5, tipSelection: Uniform, alpha: 0.4, identityBias: 1.25, rescue: true}
  suspend: false
  snapshot: {interval: 30s}
  cache:
    mode: TwoLevel
    maxStaleness: 1s
    memory: 64Mi
    ttl: {health: 15s, topology: 30s, cloudLedger: 30s, fusionList: 60s, fusionLedger: 30s, deviceList: 30s}
  api: {anonymous: Read}
status: {observedGeneration: -1}
---
apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata:
  name: least
spec:
  ledgerName: least
  replicas: 2
  failover: {standby: Hot, renewInterval: 1s, missedRenewals: 3}
  link: {delay: 0s, jitter: 0s, partitioned: false}
status: {observedGeneration: -1}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: least
spec:
  terminalName: least
  type: Others
  class: Endpoint
  autoConfirm: true
  suspend: false
  heartbeat: {interval: 2s, ttl: 5s}
  telemetry: {interval: 1s}
status: {observedGeneration: -1, phase: Pending}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: least-replay
spec:
  terminalName: least
  type: Others
  class: Endpoint
  autoConfirm: true
  suspend: false
  heartbeat: {interval: 2s, ttl: 5s}
  telemetry:
    interval: 1s
    replay: {configMapKeyRef: {name: recordings, key: household.csv}, loop: true, separator: ","}
status: {observedGeneration: -1, phase: Pending}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: least-walk
spec:
  terminalName: least
  type: Others
  class: Endpoint
  autoConfirm: true
  suspend: false
  heartbeat: {interval: 2s, ttl: 5s}
  telemetry:
    interval: 1s
    metrics: {level: {walk: {start: 0, step: 1}}}
status: {observedGeneration: -1, phase: Pending}
---
apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: least
spec:
  replicas: 1
  terminalNames: [least]
  template:
    spec:
      type: Others
      class: Endpoint
      autoConfirm: true
      suspend: false
      heartbeat: {interval: 2s, ttl: 5s}
      telemetry: {interval: 1s}
status: {observedGeneration: -1}
