# The fields that came with log level 2.
apiVersion: fusionsim.dev/v1alpha1
kind: Ledger
metadata:
  name: level2
spec:
  mysql:
    address: mysql:3306
    database: lab
    user: writer
    passwordSecretRef: {name: ledger-grid, key: mysql-password}
    tls: {caSecretRef: {name: mysql-ca, key: ca.crt}, verify: CA, clientSecretName: client}
  redis:
    address: redis:6379
    passwordSecretRef: {name: ledger-grid, key: redis-password}
    tls: {caSecretRef: {name: redis-ca, key: ca.crt}, verify: Full, clientSecretName: client}
    user: grid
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
    minTerminals: 2
    tipSelection: Weighted
    alpha: 0.5
    identityBias: -1.5
    rescue: false
  suspend: true
  retention: 168h0m0s
  terminalLostAfter: 30s
  snapshot: {interval: 1m30s}
  cache:
    mode: Redis
    maxStaleness: 250ms
    memory: 128Mi
    ttl: {health: 1s, topology: 2s, cloudLedger: 3s, fusionList: 4s, fusionLedger: 5s, deviceList: 6s}
  api: {anonymous: None, tokenOverlap: 0s, tls: {secretName: public, required: true}}
  peer: {requireTLS: true}
status:
  observedGeneration: 1
  terminals: 1
  level: 2
  transactions: 90000
  confirmed: 40000
  pending: 50000
  lackingWeight: 49990
  awaitingTerminals: 5
  slipped: 7
  turnedAway: {CloudBehind: 5000000000, RateExceeded: 3}
  tips: 3
  devices: 6
  storedBytes: 45000000
