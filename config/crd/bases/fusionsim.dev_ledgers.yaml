---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ledgers.fusionsim.dev
spec:
  group: fusionsim.dev
  names:
    categories:
    - fusionsim
    kind: Ledger
    listKind: LedgerList
    plural: ledgers
    shortNames:
    - fsl
    singular: ledger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.terminals
      name: Terminals
      type: integer
    - jsonPath: .status.transactions
      name: Transactions
      type: integer
    - jsonPath: .status.confirmed
      name: Confirmed
      type: integer
    - jsonPath: .status.tips
      name: Tips
      type: integer
    - jsonPath: .status.lastSnapshotTime
      name: Snapshot
      type: date
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Ledger is one DAG ledger: its storage, its rules, and the cloud that confirms
          its transactions. FusionTerminals join it by name.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: LedgerSpec is the settings of a ledger.
            properties:
              api:
                default: {}
                description: API sets the HTTP API.
                properties:
                  anonymous:
                    default: Read
                    description: 'Anonymous is what a request without the token may
                      do: None, Read or ReadWrite.'
                    enum:
                    - None
                    - Read
                    - ReadWrite
                    type: string
                  tls:
                    description: TLS gives port 8080 a certificate. The port answers
                      both http:// and https://.
                    properties:
                      required:
                        description: Required refuses requests to the API without
                          TLS. Probes and metrics stay open.
                        type: boolean
                      secretName:
                        description: SecretName is a Secret of the type kubernetes.io/tls.
                          Running pods take up a renewed one.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - secretName
                    type: object
                  tokenOverlap:
                    description: TokenOverlap is how long a token of the root Secret
                      stays valid after it has been replaced. By default it is 10m.
                      A peer token stays valid for 30s at least.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 0s to 720h, such as 10m
                      rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                        <= duration('720h')
                type: object
              cache:
                default: {}
                description: Cache sets the caches in front of every read.
                properties:
                  maxStaleness:
                    default: 1s
                    description: MaxStaleness is how long a background change, such
                      as a confirmation, may take to show.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 10ms to 1h, such as 1s
                      rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                        >= duration('10ms') && duration(self) <= duration('1h')
                  memory:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 64Mi
                    description: Memory bounds each pod's own cache, so a memory limit
                      must leave room for it. A change rolls the pods.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a quantity from 1Mi to 64Gi
                      rule: isQuantity(string(self)) && !quantity(string(self)).isLessThan(quantity('1Mi'))
                        && !quantity(string(self)).isGreaterThan(quantity('64Gi'))
                  mode:
                    default: TwoLevel
                    description: Mode is TwoLevel for the pod's memory and then Redis,
                      Redis for Redis alone, or None.
                    enum:
                    - TwoLevel
                    - Redis
                    - None
                    type: string
                  ttl:
                    default: {}
                    description: TTL is how long each view lives when nothing changes
                      it.
                    properties:
                      cloudLedger:
                        default: 30s
                        description: CloudLedger is for /api/cloud/ledger.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 24h, such as 30s
                          rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                            >= duration('100ms') && duration(self) <= duration('24h')
                      deviceList:
                        default: 30s
                        description: DeviceList is for /api/devices.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 24h, such as 30s
                          rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                            >= duration('100ms') && duration(self) <= duration('24h')
                      fusionLedger:
                        default: 30s
                        description: FusionLedger is for /api/fusions/{terminal}/ledger.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 24h, such as 30s
                          rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                            >= duration('100ms') && duration(self) <= duration('24h')
                      fusionList:
                        default: 60s
                        description: FusionList is for /api/fusions.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 24h, such as 60s
                          rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                            >= duration('100ms') && duration(self) <= duration('24h')
                      health:
                        default: 15s
                        description: Health is for /api/health.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 24h, such as 15s
                          rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                            >= duration('100ms') && duration(self) <= duration('24h')
                      topology:
                        default: 30s
                        description: Topology is for /api/topology.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 24h, such as 30s
                          rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                            >= duration('100ms') && duration(self) <= duration('24h')
                    type: object
                type: object
              cloud:
                default: {}
                description: Cloud is the set of pods that confirms transactions.
                properties:
                  failover:
                    default: {}
                    description: Failover says how a standby takes over from the active.
                    properties:
                      missedRenewals:
                        default: 3
                        description: MissedRenewals is how many renewals the active
                          may miss before a standby takes over.
                        format: int32
                        maximum: 100
                        minimum: 2
                        type: integer
                      renewInterval:
                        default: 1s
                        description: RenewInterval is how often the active renews
                          its Lease.
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration from 100ms to 1m, such as 1s
                          rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                            >= duration('100ms') && duration(self) <= duration('1m')
                      standby:
                        default: Hot
                        description: Standby is Hot to follow the active's log, or
                          Cold to read it only when promoted.
                        enum:
                        - Hot
                        - Cold
                        type: string
                    type: object
                  pod:
                    description: Pod adjusts the pods. A change rolls them.
                    properties:
                      affinity:
                        description: Affinity is the pods' affinity. They prefer different
                          nodes even without it.
                        properties:
                          nodeAffinity:
                            description: Describes node affinity scheduling rules
                              for the pod.
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  The scheduler will prefer to schedule pods to nodes that satisfy
                                  the affinity expressions specified by this field, but it may choose
                                  a node that violates one or more of the expressions. The node that is
                                  most preferred is the one with the greatest sum of weights, i.e.
                                  for each node that meets all of the scheduling requirements (resource
                                  request, requiredDuringScheduling affinity expressions, etc.),
                                  compute a sum by iterating through the elements of this field and adding
                                  "weight" to the sum if the node matches the corresponding matchExpressions; the
                                  node(s) with the highest sum are the most preferred.
                                items:
                                  description: |-
                                    An empty preferred scheduling term matches all objects with implicit weight 0
                                    (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                                  properties:
                                    preference:
                                      description: A node selector term, associated
                                        with the corresponding weight.
                                      properties:
                                        matchExpressions:
                                          description: A list of node selector requirements
                                            by node's labels.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchFields:
                                          description: A list of node selector requirements
                                            by node's fields.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    weight:
                                      description: Weight associated with matching
                                        the corresponding nodeSelectorTerm, in the
                                        range 1-100.
                                      format: int32
                                      type: integer
                                  required:
                                  - preference
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  If the affinity requirements specified by this field are not met at
                                  scheduling time, the pod will not be scheduled onto the node.
                                  If the affinity requirements specified by this field cease to be met
                                  at some point during pod execution (e.g. due to an update), the system
                                  may or may not try to eventually evict the pod from its node.
                                properties:
                                  nodeSelectorTerms:
                                    description: Required. A list of node selector
                                      terms. The terms are ORed.
                                    items:
                                      description: |-
                                        A null or empty node selector term matches no objects. The requirements of
                                        them are ANDed.
                                        The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                      properties:
                                        matchExpressions:
                                          description: A list of node selector requirements
                                            by node's labels.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchFields:
                                          description: A list of node selector requirements
                                            by node's fields.
                                          items:
                                            description: |-
                                              A node selector requirement is a selector that contains values, a key, and an operator
                                              that relates the key and values.
                                            properties:
                                              key:
                                                description: The label key that the
                                                  selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  Represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                                type: string
                                              values:
                                                description: |-
                                                  An array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. If the operator is Gt or Lt, the values
                                                  array must have a single element, which will be interpreted as an integer.
                                                  This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - nodeSelectorTerms
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          podAffinity:
                            description: Describes pod affinity scheduling rules (e.g.
                              co-locate this pod in the same node, zone, etc. as some
                              other pod(s)).
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  The scheduler will prefer to schedule pods to nodes that satisfy
                                  the affinity expressions specified by this field, but it may choose
                                  a node that violates one or more of the expressions. The node that is
                                  most preferred is the one with the greatest sum of weights, i.e.
                                  for each node that meets all of the scheduling requirements (resource
                                  request, requiredDuringScheduling affinity expressions, etc.),
                                  compute a sum by iterating through the elements of this field and adding
                                  "weight" to the sum if the node has pods which matches the corresponding podAffinityTerm; the
                                  node(s) with the highest sum are the most preferred.
                                items:
                                  description: The weights of all of the matched WeightedPodAffinityTerm
                                    fields are added per-node to find the most preferred
                                    node(s)
                                  properties:
                                    podAffinityTerm:
                                      description: Required. A pod affinity term,
                                        associated with the corresponding weight.
                                      properties:
                                        labelSelector:
                                          description: |-
                                            A label query over a set of resources, in this case pods.
                                            If it's null, this PodAffinityTerm matches with no Pods.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          description: |-
                                            MatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                            Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          description: |-
                                            MismatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                            Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          description: |-
                                            A label query over the set of namespaces that the term applies to.
                                            The term is applied to the union of the namespaces selected by this field
                                            and the ones listed in the namespaces field.
                                            null selector and null or empty namespaces list means "this pod's namespace".
                                            An empty selector ({}) matches all namespaces.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          description: |-
                                            namespaces specifies a static list of namespace names that the term applies to.
                                            The term is applied to the union of the namespaces listed in this field
                                            and the ones selected by namespaceSelector.
                                            null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          description: |-
                                            This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                            the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                            whose value of the label with key topologyKey matches that of any node on which any of the
                                            selected pods is running.
                                            Empty topologyKey is not allowed.
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      description: |-
                                        weight associated with matching the corresponding podAffinityTerm,
                                        in the range 1-100.
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  If the affinity requirements specified by this field are not met at
                                  scheduling time, the pod will not be scheduled onto the node.
                                  If the affinity requirements specified by this field cease to be met
                                  at some point during pod execution (e.g. due to a pod label update), the
                                  system may or may not try to eventually evict the pod from its node.
                                  When there are multiple elements, the lists of nodes corresponding to each
                                  podAffinityTerm are intersected, i.e. all terms must be satisfied.
                                items:
                                  description: |-
                                    Defines a set of pods (namely those matching the labelSelector
                                    relative to the given namespace(s)) that this pod should be
                                    co-located (affinity) or not co-located (anti-affinity) with,
                                    where co-located is defined as running on a node whose value of
                                    the label with key <topologyKey> matches that of any node on which
                                    a pod of the set of pods is running
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          podAntiAffinity:
                            description: Describes pod anti-affinity scheduling rules
                              (e.g. avoid putting this pod in the same node, zone,
                              etc. as some other pod(s)).
                            properties:
                              preferredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  The scheduler will prefer to schedule pods to nodes that satisfy
                                  the anti-affinity expressions specified by this field, but it may choose
                                  a node that violates one or more of the expressions. The node that is
                                  most preferred is the one with the greatest sum of weights, i.e.
                                  for each node that meets all of the scheduling requirements (resource
                                  request, requiredDuringScheduling anti-affinity expressions, etc.),
                                  compute a sum by iterating through the elements of this field and subtracting
                                  "weight" from the sum if the node has pods which matches the corresponding podAffinityTerm; the
                                  node(s) with the highest sum are the most preferred.
                                items:
                                  description: The weights of all of the matched WeightedPodAffinityTerm
                                    fields are added per-node to find the most preferred
                                    node(s)
                                  properties:
                                    podAffinityTerm:
                                      description: Required. A pod affinity term,
                                        associated with the corresponding weight.
                                      properties:
                                        labelSelector:
                                          description: |-
                                            A label query over a set of resources, in this case pods.
                                            If it's null, this PodAffinityTerm matches with no Pods.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        matchLabelKeys:
                                          description: |-
                                            MatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                            Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        mismatchLabelKeys:
                                          description: |-
                                            MismatchLabelKeys is a set of pod label keys to select which pods will
                                            be taken into consideration. The keys are used to lookup values from the
                                            incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                            to select the group of existing pods which pods will be taken into consideration
                                            for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                            pod labels will be ignored. The default value is empty.
                                            The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                            Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        namespaceSelector:
                                          description: |-
                                            A label query over the set of namespaces that the term applies to.
                                            The term is applied to the union of the namespaces selected by this field
                                            and the ones listed in the namespaces field.
                                            null selector and null or empty namespaces list means "this pod's namespace".
                                            An empty selector ({}) matches all namespaces.
                                          properties:
                                            matchExpressions:
                                              description: matchExpressions is a list
                                                of label selector requirements. The
                                                requirements are ANDed.
                                              items:
                                                description: |-
                                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                                  relates the key and values.
                                                properties:
                                                  key:
                                                    description: key is the label
                                                      key that the selector applies
                                                      to.
                                                    type: string
                                                  operator:
                                                    description: |-
                                                      operator represents a key's relationship to a set of values.
                                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                                    type: string
                                                  values:
                                                    description: |-
                                                      values is an array of string values. If the operator is In or NotIn,
                                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                      the values array must be empty. This array is replaced during a strategic
                                                      merge patch.
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              description: |-
                                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        namespaces:
                                          description: |-
                                            namespaces specifies a static list of namespace names that the term applies to.
                                            The term is applied to the union of the namespaces listed in this field
                                            and the ones selected by namespaceSelector.
                                            null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        topologyKey:
                                          description: |-
                                            This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                            the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                            whose value of the label with key topologyKey matches that of any node on which any of the
                                            selected pods is running.
                                            Empty topologyKey is not allowed.
                                          type: string
                                      required:
                                      - topologyKey
                                      type: object
                                    weight:
                                      description: |-
                                        weight associated with matching the corresponding podAffinityTerm,
                                        in the range 1-100.
                                      format: int32
                                      type: integer
                                  required:
                                  - podAffinityTerm
                                  - weight
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              requiredDuringSchedulingIgnoredDuringExecution:
                                description: |-
                                  If the anti-affinity requirements specified by this field are not met at
                                  scheduling time, the pod will not be scheduled onto the node.
                                  If the anti-affinity requirements specified by this field cease to be met
                                  at some point during pod execution (e.g. due to a pod label update), the
                                  system may or may not try to eventually evict the pod from its node.
                                  When there are multiple elements, the lists of nodes corresponding to each
                                  podAffinityTerm are intersected, i.e. all terms must be satisfied.
                                items:
                                  description: |-
                                    Defines a set of pods (namely those matching the labelSelector
                                    relative to the given namespace(s)) that this pod should be
                                    co-located (affinity) or not co-located (anti-affinity) with,
                                    where co-located is defined as running on a node whose value of
                                    the label with key <topologyKey> matches that of any node on which
                                    a pod of the set of pods is running
                                  properties:
                                    labelSelector:
                                      description: |-
                                        A label query over a set of resources, in this case pods.
                                        If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      description: |-
                                        MatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both matchLabelKeys and labelSelector.
                                        Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      description: |-
                                        MismatchLabelKeys is a set of pod label keys to select which pods will
                                        be taken into consideration. The keys are used to lookup values from the
                                        incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)`
                                        to select the group of existing pods which pods will be taken into consideration
                                        for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming
                                        pod labels will be ignored. The default value is empty.
                                        The same key is forbidden to exist in both mismatchLabelKeys and labelSelector.
                                        Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      description: |-
                                        A label query over the set of namespaces that the term applies to.
                                        The term is applied to the union of the namespaces selected by this field
                                        and the ones listed in the namespaces field.
                                        null selector and null or empty namespaces list means "this pod's namespace".
                                        An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list
                                            of label selector requirements. The requirements
                                            are ANDed.
                                          items:
                                            description: |-
                                              A label selector requirement is a selector that contains values, a key, and an operator that
                                              relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key
                                                  that the selector applies to.
                                                type: string
                                              operator:
                                                description: |-
                                                  operator represents a key's relationship to a set of values.
                                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: |-
                                                  values is an array of string values. If the operator is In or NotIn,
                                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                                  the values array must be empty. This array is replaced during a strategic
                                                  merge patch.
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: |-
                                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      description: |-
                                        namespaces specifies a static list of namespace names that the term applies to.
                                        The term is applied to the union of the namespaces listed in this field
                                        and the ones selected by namespaceSelector.
                                        null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      description: |-
                                        This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching
                                        the labelSelector in the specified namespaces, where co-located is defined as running on a node
                                        whose value of the label with key topologyKey matches that of any node on which any of the
                                        selected pods is running.
                                        Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                        type: object
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the pods.
                        type: object
                      image:
                        description: Image is the fusionsim image. By default it is
                          the one that the operator was given.
                        type: string
                      imagePullSecrets:
                        description: ImagePullSecrets name the Secrets to pull the
                          image with.
                        items:
                          description: |-
                            LocalObjectReference contains enough information to let you locate the
                            referenced object inside the same namespace.
                          properties:
                            name:
                              default: ""
                              description: |-
                                Name of the referent.
                                This field is effectively required, but due to backwards compatibility is
                                allowed to be empty. Instances of this type with an empty value here are
                                almost certainly wrong.
                                More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                              type: string
                          type: object
                          x-kubernetes-map-type: atomic
                        type: array
                        x-kubernetes-list-type: atomic
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are added to the pods. They can't replace
                          the operator's own.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: labels under fusionsim.dev/ belong to the operator
                          rule: self.all(k, !k.startsWith('fusionsim.dev/'))
                      nodeSelector:
                        additionalProperties:
                          type: string
                        description: NodeSelector limits the pods to nodes with these
                          labels.
                        type: object
                      resources:
                        description: |-
                          Resources are the container's. CPU or memory that has neither a request nor a limit gets
                          a request: 50m of CPU, and 128Mi of memory.
                        properties:
                          claims:
                            description: |-
                              Claims lists the names of resources, defined in spec.resourceClaims,
                              that are used by this container.

                              This field depends on the
                              DynamicResourceAllocation feature gate.

                              This field is immutable. It can only be set for containers.
                            items:
                              description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                              properties:
                                name:
                                  description: |-
                                    Name must match the name of one entry in pod.spec.resourceClaims of
                                    the Pod where this field is used. It makes that resource available
                                    inside a container.
                                  type: string
                                request:
                                  description: |-
                                    Request is the name chosen for a request in the referenced claim.
                                    If empty, everything from the claim is made available, otherwise
                                    only the result of this request.
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          limits:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              Limits describes the maximum amount of compute resources allowed.
                              More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                            type: object
                          requests:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            description: |-
                              Requests describes the minimum amount of compute resources required.
                              If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                              otherwise to an implementation-defined value. Requests cannot exceed Limits.
                              More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                            type: object
                        type: object
                      tolerations:
                        description: Tolerations are the pods' tolerations.
                        items:
                          description: |-
                            The pod this Toleration is attached to tolerates any taint that matches
                            the triple <key,value,effect> using the matching operator <operator>.
                          properties:
                            effect:
                              description: |-
                                Effect indicates the taint effect to match. Empty means match all taint effects.
                                When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                              type: string
                            key:
                              description: |-
                                Key is the taint key that the toleration applies to. Empty means match all taint keys.
                                If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                              type: string
                            operator:
                              description: |-
                                Operator represents a key's relationship to the value.
                                Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                                Exists is equivalent to wildcard for value, so that a pod can
                                tolerate all taints of a particular category.
                                Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                              type: string
                            tolerationSeconds:
                              description: |-
                                TolerationSeconds represents the period of time the toleration (which must be
                                of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                                it is not set, which means tolerate the taint forever (do not evict). Zero and
                                negative values will be treated as 0 (evict immediately) by the system.
                              format: int64
                              type: integer
                            value:
                              description: |-
                                Value is the taint value the toleration matches to.
                                If the operator is Exists, the value should be empty, otherwise just a regular string.
                              type: string
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  replicas:
                    default: 2
                    description: Replicas is the number of pods. All of them answer
                      reads; one writes. With 1 there is no standby, and 0 switches
                      them off.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              consensus:
                default: {}
                description: Consensus says how parents are selected, and when a transaction
                  is confirmed.
                properties:
                  alpha:
                    default: 0.4
                    description: Alpha is how much a Weighted walk prefers the heavier
                      child.
                    maximum: 100
                    minimum: 0
                    type: number
                  businessThreshold:
                    default: 5
                    description: BusinessThreshold is the weight that confirms a reading.
                      It can't change.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                    x-kubernetes-validations:
                    - message: can't change
                      rule: self == oldSelf
                  identityBias:
                    default: 1.25
                    description: IdentityBias is how much a reading's Weighted walk
                      prefers an unconfirmed registration.
                    maximum: 100
                    minimum: -100
                    type: number
                  minTerminals:
                    description: MinTerminals is how many terminals, its own included,
                      must have approved a reading before it is confirmed. By default
                      it is 1. It can't change.
                    format: int32
                    maximum: 16
                    minimum: 1
                    type: integer
                  registerThreshold:
                    default: 30
                    description: RegisterThreshold is the weight that confirms a registration.
                      It can't change.
                    format: int32
                    maximum: 1000
                    minimum: 1
                    type: integer
                    x-kubernetes-validations:
                    - message: can't change
                      rule: self == oldSelf
                  rescue:
                    default: true
                    description: Rescue draws one parent among the overdue tips, so
                      that none waits for good.
                    type: boolean
                  tipSelection:
                    default: Uniform
                    description: TipSelection is Uniform among the tips, or a Weighted
                      walk to one.
                    enum:
                    - Uniform
                    - Weighted
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .minTerminals
                  message: can't change
                  rule: '(has(self.minTerminals) ? self.minTerminals : 1) == (has(oldSelf.minTerminals)
                    ? oldSelf.minTerminals : 1)'
              mysql:
                description: MySQL holds the logs, snapshots and devices. A change
                  rolls the pods.
                properties:
                  address:
                    description: Address is the server's host:port.
                    maxLength: 260
                    type: string
                    x-kubernetes-validations:
                    - message: must be host:port, with a port from 1 to 65535
                      rule: self.matches('^([-._a-zA-Z0-9]+|\\[[.:a-fA-F0-9]+\\]):[1-9][0-9]{0,4}$')
                        && int(self.substring(self.lastIndexOf(':') + 1)) <= 65535
                  database:
                    default: fusionsim
                    description: 'Database must exist. Ledgers can share one: data
                      is kept by the Ledger''s namespace and name.'
                    maxLength: 64
                    minLength: 1
                    type: string
                  passwordSecretRef:
                    description: PasswordSecretRef holds the user's password. Without
                      it there is none.
                    properties:
                      key:
                        description: Key is the key in the Secret's data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Name is the Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  tls:
                    description: TLS, even if empty, turns on TLS.
                    properties:
                      caSecretRef:
                        description: CASecretRef holds the PEM certificates to trust.
                          By default they are the system's.
                        properties:
                          key:
                            description: Key is the key in the Secret's data.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name is the Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      clientSecretName:
                        description: ClientSecretName is a Secret of the type kubernetes.io/tls,
                          with the certificate to show to the server.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      verify:
                        description: Verify is CA to accept a certificate that doesn't
                          name the server's address. By default it is Full.
                        enum:
                        - Full
                        - CA
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .verify
                      message: CA needs caSecretRef, since anybody can get a certificate
                        from the system's authorities
                      rule: '!has(self.verify) || self.verify != ''CA'' || has(self.caSecretRef)'
                  user:
                    default: fusionsim
                    description: User must be allowed to create, alter and drop tables
                      and views in the database.
                    maxLength: 128
                    minLength: 1
                    type: string
                required:
                - address
                type: object
              peer:
                description: Peer sets port 8081, on which pods take calls from each
                  other, the operator and the plugin.
                properties:
                  requireTLS:
                    description: RequireTLS refuses calls without TLS, once the ledger
                      is at log level 2. Only the plugin of the first release makes
                      such calls.
                    type: boolean
                type: object
              redis:
                description: Redis is the cache that the pods share. A change rolls
                  the pods.
                properties:
                  address:
                    description: Address is the server's host:port.
                    maxLength: 260
                    type: string
                    x-kubernetes-validations:
                    - message: must be host:port, with a port from 1 to 65535
                      rule: self.matches('^([-._a-zA-Z0-9]+|\\[[.:a-fA-F0-9]+\\]):[1-9][0-9]{0,4}$')
                        && int(self.substring(self.lastIndexOf(':') + 1)) <= 65535
                  passwordSecretRef:
                    description: PasswordSecretRef holds the password. Without it
                      there is none.
                    properties:
                      key:
                        description: Key is the key in the Secret's data.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: Name is the Secret's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  tls:
                    description: TLS, even if empty, turns on TLS.
                    properties:
                      caSecretRef:
                        description: CASecretRef holds the PEM certificates to trust.
                          By default they are the system's.
                        properties:
                          key:
                            description: Key is the key in the Secret's data.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: Name is the Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      clientSecretName:
                        description: ClientSecretName is a Secret of the type kubernetes.io/tls,
                          with the certificate to show to the server.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                      verify:
                        description: Verify is CA to accept a certificate that doesn't
                          name the server's address. By default it is Full.
                        enum:
                        - Full
                        - CA
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .verify
                      message: CA needs caSecretRef, since anybody can get a certificate
                        from the system's authorities
                      rule: '!has(self.verify) || self.verify != ''CA'' || has(self.caSecretRef)'
                  user:
                    description: User is an ACL user. By default it is Redis's own
                      default.
                    maxLength: 128
                    type: string
                required:
                - address
                type: object
              retention:
                description: |-
                  Retention deletes from MySQL the readings that are older than this, once
                  every origin is done with them. Without it, everything is kept.
                type: string
                x-kubernetes-validations:
                - message: must be a duration of 1s or more, in hours at most, such
                    as 168h for a week
                  rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >=
                    duration('1s')
              snapshot:
                default: {}
                description: Snapshot says how often each origin saves its state.
                properties:
                  interval:
                    default: 30s
                    description: Interval is the time between snapshots.
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 24h, such as 30s
                      rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                        >= duration('1s') && duration(self) <= duration('24h')
                type: object
              suspend:
                default: false
                description: Suspend stops the readings of all simulated devices.
                  Their heartbeats go on.
                type: boolean
              terminalLostAfter:
                description: TerminalLostAfter is how long the cloud may hear nothing
                  from a terminal before it records the event terminal.lost. By default
                  it is 15s.
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 5s to 24h, such as 15s
                  rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self) >=
                    duration('5s') && duration(self) <= duration('24h')
            required:
            - mysql
            - redis
            type: object
          status:
            default:
              observedGeneration: -1
            description: LedgerStatus is the ledger as its cloud has read it.
            properties:
              awaitingTerminals:
                description: AwaitingTerminals is the number of readings that have
                  their weight, and wait for more terminals to approve them.
                format: int64
                type: integer
              cache:
                description: Cache is where reads were answered, and what the pods
                  asked of Redis and MySQL.
                properties:
                  evictions:
                    description: Evictions is the number of values that memory had
                      no room for.
                    format: int64
                    type: integer
                  loads:
                    description: Loads is the number of values asked of an active
                      pod, background refreshes included.
                    format: int64
                    type: integer
                  memory:
                    description: Memory is the reads that a pod's own memory answered.
                    properties:
                      ratio:
                        description: Ratio is their share of all reads, from 0 to
                          1.
                        type: number
                      reads:
                        description: Reads is the number that it answered.
                        format: int64
                        type: integer
                    required:
                    - ratio
                    - reads
                    type: object
                  mysqlCalls:
                    description: MySQLCalls is the number of statements sent to MySQL,
                      writes included.
                    format: int64
                    type: integer
                  mysqlConnections:
                    description: MySQLConnections is the number of open connections
                      to MySQL.
                    format: int64
                    type: integer
                  pods:
                    description: Pods is the number of pods that the figures come
                      from.
                    format: int64
                    type: integer
                  redis:
                    description: Redis is the reads that Redis answered.
                    properties:
                      ratio:
                        description: Ratio is their share of all reads, from 0 to
                          1.
                        type: number
                      reads:
                        description: Reads is the number that it answered.
                        format: int64
                        type: integer
                    required:
                    - ratio
                    - reads
                    type: object
                  redisCalls:
                    description: RedisCalls is the number of commands sent to Redis.
                    format: int64
                    type: integer
                  redisConnections:
                    description: RedisConnections is the number of open connections
                      to Redis.
                    format: int64
                    type: integer
                  source:
                    description: Source is the reads that waited for an active pod
                      or MySQL.
                    properties:
                      ratio:
                        description: Ratio is their share of all reads, from 0 to
                          1.
                        type: number
                      reads:
                        description: Reads is the number that it answered.
                        format: int64
                        type: integer
                    required:
                    - ratio
                    - reads
                    type: object
                required:
                - evictions
                - loads
                - memory
                - mysqlCalls
                - mysqlConnections
                - pods
                - redis
                - redisCalls
                - redisConnections
                - source
                type: object
              cloud:
                description: Cloud is the state of the cloud's pods.
                properties:
                  activePod:
                    description: ActivePod is the pod that writes. It is absent while
                      there is none.
                    type: string
                  epoch:
                    description: Epoch rises each time a pod becomes active.
                    format: int64
                    type: integer
                  failovers:
                    description: Failovers are the last ten changes of the active
                      pod, oldest first.
                    items:
                      description: Failover is one change of the active pod.
                      properties:
                        epoch:
                          description: Epoch is the epoch that it began.
                          format: int64
                          type: integer
                        from:
                          description: From is the pod that was active before.
                          type: string
                        reason:
                          description: Reason is Handover, Requested, ConnectionRefused,
                            MissedRenewals, StorageLost, Restarted or Vacant.
                          type: string
                        time:
                          description: Time is when the new active took over.
                          format: date-time
                          type: string
                        to:
                          description: To is the pod that took over.
                          type: string
                      required:
                      - epoch
                      - reason
                      - time
                      - to
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  publicKey:
                    description: PublicKey verifies this origin's log. It is an Ed25519
                      key, in base64.
                    type: string
                  readyReplicas:
                    description: ReadyReplicas is the number of pods that answer requests.
                    format: int32
                    type: integer
                  replicas:
                    description: Replicas is the number of pods, not counting those
                      that are stopping.
                    format: int32
                    type: integer
                type: object
              conditions:
                description: Conditions are Ready or Idle, PodsReady, StorageReady,
                  CacheReady, AccessReady, Converged, AcceptingReadings, GainingWeight
                  and Upgraded, and with a minTerminals above 1, EnoughTerminals.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              confirmed:
                description: Confirmed is the number of confirmed transactions, pruned
                  ones included.
                format: int64
                type: integer
              devices:
                description: Devices is the number of registered devices, on all terminals.
                format: int64
                type: integer
              lackingWeight:
                description: LackingWeight is the number of pending transactions that
                  are below their threshold.
                format: int64
                type: integer
              lag:
                description: Lag is how far behind each terminal is, of those with
                  an active pod.
                items:
                  description: TerminalLag counts committed entries that are still
                    on their way.
                  properties:
                    inbound:
                      description: Inbound is the number of other origins' entries
                        that the terminal has yet to read.
                      format: int64
                      type: integer
                    outbound:
                      description: Outbound is the number of the terminal's entries
                        that the cloud has yet to read.
                      format: int64
                      type: integer
                    terminal:
                      description: Terminal is the FusionTerminal's name.
                      type: string
                  required:
                  - inbound
                  - outbound
                  - terminal
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - terminal
                x-kubernetes-list-type: map
              lastSnapshotTime:
                description: LastSnapshotTime is when the cloud last saved a snapshot.
                format: date-time
                type: string
              level:
                description: |-
                  Level is the log level: the version of the format that the logs are written in.
                  It rises once every pod can read a higher one. It is absent until the cloud has had an active pod.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              pending:
                description: Pending is the number of transactions that are not confirmed
                  yet. Each lacks weight, or waits for the cloud.
                format: int64
                type: integer
              slipped:
                description: Slipped is the number of entries that the active pods
                  have read from MySQL past a simulated partition or a withholding
                  terminal. It falls when such a pod stops.
                format: int64
                type: integer
              storedBytes:
                description: StoredBytes is the size of the entries in MySQL, without
                  its indexes and overhead.
                format: int64
                type: integer
              terminals:
                description: Terminals is the number of FusionTerminals that name
                  this Ledger.
                format: int64
                type: integer
              tips:
                description: Tips is the number of transactions that nothing approves
                  yet.
                format: int64
                type: integer
              transactions:
                description: Transactions is the number of transactions so far.
                format: int64
                type: integer
              turnedAway:
                additionalProperties:
                  format: int64
                  type: integer
                description: TurnedAway is the number of readings that the running
                  pods have turned away, by cause. It falls when a pod stops.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be a DNS label (no dots) of 48 characters at
            most
          rule: size(self.metadata.name) <= 48 && !self.metadata.name.contains('.')
    served: true
    storage: true
    subresources:
      status: {}
