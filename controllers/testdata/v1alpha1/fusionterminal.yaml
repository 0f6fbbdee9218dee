apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata:
  name: fusion1
spec:
  ledgerName: grid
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
  link: {delay: 50ms, jitter: 10ms, partitioned: true}
  mqtt:
    broker: mqtts://mosquitto:8883
    topic: meters/+/telemetry
    user: terminal
    passwordSecretRef: {name: broker, key: password}
    tls: {caSecretRef: {name: broker, key: ca.crt}}
status:
  observedGeneration: 1
  conditions:
    - type: Ready
      status: "True"
      reason: Serving
      message: terminal-fusion1-b takes writes
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: PodsReady
      status: "False"
      reason: PodsStarting
      message: the Deployment is rolling out
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: StandbyReady
      status: "True"
      reason: StandbyConnected
      message: terminal-fusion1-c could take over
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: StorageReady
      status: "True"
      reason: Connected
      message: MySQL at mysql:3306 answers
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
    - type: BrokerReady
      status: "False"
      reason: Unreachable
      message: the broker doesn't answer
      observedGeneration: 1
      lastTransitionTime: "2026-01-02T03:04:05Z"
  replicas: 3
  readyReplicas: 2
  activePod: terminal-fusion1-b
  epoch: 2
  publicKey: O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik=
  failovers:
    - {epoch: 2, time: "2026-01-02T03:04:05Z", from: terminal-fusion1-a, to: terminal-fusion1-b, reason: Handover}
  selector: fusionsim.dev/ledger=grid,fusionsim.dev/origin=fusion1
  devices: 6
