ledger:
  # A second release in one namespace needs another name, and other terminals.
  name: grid
  # Anything of a Ledger's spec but mysql and redis, which are set below.
  spec: {}

terminals:
  # Makes PREFIX1, PREFIX2 and so on.
  count: 3
  prefix: fusion
  # Replaces count, as [{name: north, spec: {...}}].
  list: []
  # For all terminals: anything of a FusionTerminal's spec but ledgerName. Leave
  # replicas out to use `kubectl scale`: each upgrade applies a number that is set here.
  spec: {}

devices:
  # Makes TERMINAL-meter-1, TERMINAL-meter-2 and so on.
  perTerminal: 0
  # More devices, as [{name: pump, spec: {terminalName: fusion1}}].
  list: []
  # For all devices: anything of a Device's spec but identity.
  spec: {}

# DeviceFleets, as [{name: meters, spec: {replicas: 100}}]; for tens of thousands, add mode: Compact.
# Without terminalNames, a fleet spreads over all terminals. An upgrade undoes `kubectl scale`, unless replicas is left out.
fleets: []

# Districts, as [{name: north, spec: {households: 80}}]. Without terminalName,
# the first is at the first terminal, the second at the second, and so on.
districts: []

# Uplinks, as [{name: my-service, spec: {webhook: {url: "http://my-service/events"}}}]. The chart sets ledgerName.
uplinks: []

# Scenarios that `helm test` runs in turn, as [{name: smoke, spec: {phases: [...]}}]. The chart sets ledgerName.
scenarios: []
# The image of the pod that waits for each of them, unless pod.image is set. Use the operator's.
testImage: fusionsim:dev

# For the pods of the cloud and all terminals: image, resources, nodeSelector,
# tolerations, affinity, labels, annotations.
pod: {}
# For all pods, MySQL and Redis included, as [{name: ...}].
imagePullSecrets: []

autoscaling:
  # A HorizontalPodAutoscaler for each terminal. Needs metrics-server.
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  # In percent of the pods' CPU request, which is 50m unless pod.resources sets it.
  targetCPUUtilization: 80
  behavior: {}

mysql:
  # The host:port of an external server. Empty runs one here.
  address: ""
  database: fusionsim
  user: fusionsim
  # The Secret with the password. Without it, the bundled server uses one that
  # the operator generates, and an external server is given none.
  existingSecret: ""
  existingSecretKey: password
  # For an external server. Without caSecret, the system's certificates are trusted.
  tls:
    enabled: false
    caSecret: ""
    caSecretKey: ca.crt
    # CA accepts a certificate that doesn't name the address. Empty means Full.
    verify: ""
    # A Secret of the type kubernetes.io/tls, for a server that asks for a client certificate.
    clientSecret: ""

  # The rest is for the bundled server.
  image: mysql:9.7
  storage:
    # Empty means the cluster's default. Neither can change after the install.
    className: ""
    size: 8Gi
  bufferPoolSize: 256M
  maxConnections: 1000
  resources:
    requests: {cpu: 100m, memory: 512Mi}
  nodeSelector: {}
  tolerations: []

redis:
  # As for mysql.
  address: ""
  existingSecret: ""
  existingSecretKey: password
  tls:
    enabled: false
    caSecret: ""
    caSecretKey: ca.crt
    verify: ""
    clientSecret: ""
  # An ACL user of an external server. Empty means Redis's default one.
  user: ""

  # The rest is for the bundled server, which is a cache and keeps nothing on disk.
  image: redis:8.8
  maxMemory: 128mb
  resources:
    requests: {cpu: 50m, memory: 160Mi}
  nodeSelector: {}
  tolerations: []

networkPolicy:
  # Opens the peer port to the ledger's pods and the operator alone, and the bundled servers to the ledger's pods.
  enabled: false
  # Who may use the HTTP port, as NetworkPolicy peers. Empty means anyone.
  from: []
  # Who may use a terminal's Modbus and DL/T 645 ports, which ask for no token. Empty means the pods of this namespace.
  pollers: []
  # Where the operator runs. Empty means any namespace.
  operatorNamespace: ""

podMonitor:
  # Needs the Prometheus Operator's CRDs.
  enabled: false
  labels: {}
