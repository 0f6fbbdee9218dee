apiVersion: fusionsim.dev/v1alpha1
kind: Ledger
metadata:
  name: grid
spec:
  mysql:
    address: mysql:3306
    database: lab
    user: writer
    passwordSecretRef: {name: ledger-grid, key: mysql-password}
    tls: {caSecretRef: {name: mysql-ca, key: ca.crt}}
  redis:
    address: redis:6379
    passwordSecretRef: {name: ledger-grid, key: redis-password}
    tls: {caSecretRef: {name: redis-ca, key: ca.crt}}
  cloud:
    replicas: 3
    failover: {standby: Cold, renewInterval: 500ms, missedRenewals: 4}
    pod:
      image: registry.example.com/fusionsim:0.1.0
      imagePullSecrets: [{name: registry}]
      resources:
        requests: {cpu: 100m, memory: 192Mi}
        limits: {cpu: 200m, memory: 256Mi}
      nodeSelector: {pool: edge}
      tolerations: [{key: edge, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 30}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]
      labels: {team: grid}
      annotations: {example.com/owner: lab}
  consensus:
    registerThreshold: 20
    businessThreshold: 4
    tipSelection: Weighted
    alpha: 0.5
    identityBias: -1.5
    rescue: false
  suspend: true
  retention: 168h0m0s
  snapshot: {interval: 1m30s}
  cache:
    mode: Redis
    maxStaleness: 250ms
    memory: 128Mi
    ttl: {health: 1s, topology: 2s, cloudLedger: 3s, fusionList: 4s, fusionLedger: 5s, deviceList: 6s}
  api: {anonymous: None}
status:
  observedGeneration: 1
  conditions:
    - type: Ready
      status: "True"
      reason: Serving
      message: the cloud and all terminals take writes
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: PodsReady
      status: "False"
      reason: PodsStarting
      message: the Deployment is rolling out
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: StorageReady
      status: "True"
      reason: Connected
      message: MySQL at mysql:3306 answers
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: CacheReady
      status: "True"
      reason: Connected
      message: Redis at redis:6379 answers
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: Converged
      status: "True"
      reason: CaughtUp
      message: every origin keeps up with the other logs
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
  terminals: 1
  cloud:
    replicas: 3
    readyReplicas: 2
    activePod: cloud-grid-b
    epoch: 2
    publicKey: O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik=
    failovers:
      - {epoch: 2, time: "2026-01-02T03:04:05Z", from: cloud-grid-a, to: cloud-grid-b, reason: Handover}
  transactions: 5000000000
  confirmed: 4999999990
  pending: 8
  tips: 3
  devices: 6
  storedBytes: 2500000000000
  lag: [{terminal: fusion1, inbound: 2, outbound: 1}]
  lastSnapshotTime: "2026-01-02T03:04:05Z"
  cache:
    pods: 6
    memory: {reads: 900, ratio: 0.9}
    redis: {reads: 75, ratio: 0.075}
    source: {reads: 25, ratio: 0.025}
    loads: 30
    evictions: 1
    redisCalls: 400
    redisConnections: 12
    mysqlCalls: 700
    mysqlConnections: 9
