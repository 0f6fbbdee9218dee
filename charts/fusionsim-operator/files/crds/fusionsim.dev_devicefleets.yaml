---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
  name: devicefleets.fusionsim.dev
spec:
  group: fusionsim.dev
  names:
    categories:
    - fusionsim
    kind: DeviceFleet
    listKind: DeviceFleetList
    plural: devicefleets
    shortNames:
    - fsf
    singular: devicefleet
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.replicas
      name: Desired
      type: integer
    - jsonPath: .status.online
      name: Online
      type: integer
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
          DeviceFleet keeps a number of like Devices, named NAME-0, NAME-1 and so on,
          spread over some terminals.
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
            description: DeviceFleetSpec is the settings of a fleet.
            properties:
              mode:
                description: |-
                  Mode is Resources, the default, for a Device resource for each device. With Compact there are
                  none: the terminals keep the devices by themselves, which suits tens of thousands.
                enum:
                - Resources
                - Compact
                type: string
              replicas:
                default: 1
                description: Replicas is the number of Devices. A fleet that shrinks
                  loses its highest numbers.
                format: int32
                maximum: 100000
                minimum: 0
                type: integer
              template:
                default: {}
                description: Template is what each Device is made from. A change reaches
                  the Devices that exist.
                properties:
                  metadata:
                    description: Metadata holds their labels.
                    properties:
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are put on each Device.
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: labels under fusionsim.dev/ belong to the operator
                          rule: self.all(k, !k.startsWith('fusionsim.dev/'))
                    type: object
                  spec:
                    default: {}
                    description: Spec is a Device's spec without terminalName and
                      identity. Each Device adds its number to the seed.
                    properties:
                      autoConfirm:
                        default: true
                        description: |-
                          AutoConfirm confirms the registration at once. With false, the device sends no readings until
                          its registration has reached the Ledger's registerThreshold.
                        type: boolean
                      class:
                        default: Endpoint
                        description: Class is the device's place in the network. It
                          can't change.
                        enum:
                        - Cloud
                        - Edge
                        - Endpoint
                        type: string
                        x-kubernetes-validations:
                        - message: can't change
                          rule: self == oldSelf
                      external:
                        description: 'External turns off the simulation: a real device
                          sends the heartbeats and the readings. It may be empty.'
                        properties:
                          publicKey:
                            description: |-
                              PublicKey verifies its readings. It is an Ed25519 key: 32 bytes, in standard base64.
                              Without one, the terminal signs for the device.
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: must be the 32 bytes of an Ed25519 key in standard
                                base64, without a PEM or DER wrapping
                              rule: self.matches('^[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=$')
                        type: object
                      firmware:
                        description: Firmware makes the device ask the ledger's releases
                          which version to run, and upgrade itself.
                        properties:
                          checkInterval:
                            default: 1m
                            description: CheckInterval is the time between two checks.
                              The device also checks when it has booted.
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 1s to 24h, such as
                                1m
                              rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                                >= duration('1s') && duration(self) <= duration('24h')
                          failureRate:
                            description: |-
                              FailureRate is the chance, from 0 to 1, that an upgrade fails. The device then keeps its version, and tries again at its next check.
                              Which upgrades fail depends only on the device's name and telemetry.seed.
                            maximum: 1
                            minimum: 0
                            type: number
                          group:
                            description: Group is what the device gives as its group,
                              for a release's match.groups.
                            maxLength: 64
                            type: string
                          upgradeTime:
                            default: 10s
                            description: UpgradeTime is how long the device is silent
                              while it upgrades. If that outlasts its heartbeat's
                              TTL, it goes Offline meanwhile.
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 100ms to 24h, such
                                as 10s
                              rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                                >= duration('100ms') && duration(self) <= duration('24h')
                          version:
                            description: Version is what the device runs at first.
                              A change sets the version again, with no upgrade.
                            maxLength: 64
                            minLength: 1
                            type: string
                        required:
                        - version
                        type: object
                      heartbeat:
                        default: {}
                        description: Heartbeat says how the device shows that it is
                          alive.
                        properties:
                          interval:
                            default: 2s
                            description: Interval is the time between heartbeats.
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 100ms to 1h, such as
                                2s
                              rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                                >= duration('100ms') && duration(self) <= duration('1h')
                          lease:
                            description: Lease gives the device a Lease, device-NAME,
                              that is renewed at each heartbeat. Unset means true,
                              but false in a fleet.
                            type: boolean
                          ttl:
                            default: 5s
                            description: TTL is how long a silent device stays Online.
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 200ms to 24h, such
                                as 5s
                              rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                                >= duration('200ms') && duration(self) <= duration('24h')
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .ttl
                          message: must be longer than interval
                          rule: '!has(self.ttl) || !has(self.interval) || duration(self.ttl)
                            > duration(self.interval)'
                      info:
                        additionalProperties:
                          type: string
                        description: Info is free-form, and can be searched by key
                          over HTTP.
                        maxProperties: 32
                        type: object
                        x-kubernetes-validations:
                        - message: keys may have 64 characters, and values 256
                          rule: self.all(k, size(k) <= 64 && size(self[k]) <= 256)
                      resources:
                        description: Resources names what is attached to the device,
                          such as a motor. Each gets a GUID of its own.
                        items:
                          maxLength: 64
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      suspend:
                        default: false
                        description: Suspend silences the device, so that it lapses
                          and goes Offline.
                        type: boolean
                      telemetry:
                        default: {}
                        description: Telemetry sets the simulated readings.
                        properties:
                          interval:
                            default: 1s
                            description: Interval is the time between readings.
                            type: string
                            x-kubernetes-validations:
                            - message: must be a duration from 10ms to 24h, such as
                                1s
                              rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                                >= duration('10ms') && duration(self) <= duration('24h')
                          metrics:
                            additionalProperties:
                              description: Generator makes one metric.
                              properties:
                                constant:
                                  description: Constant is the same at each reading.
                                  maximum: 1000000000000000
                                  minimum: -1000000000000000
                                  type: number
                                counter:
                                  description: Counter grows by a step at each reading.
                                  properties:
                                    start:
                                      description: Start is the first value.
                                      maximum: 1000000000000000
                                      minimum: -1000000000000000
                                      type: number
                                    step:
                                      description: Step is added at each reading after
                                        the first.
                                      maximum: 1000000000000000
                                      minimum: -1000000000000000
                                      type: number
                                  required:
                                  - step
                                  type: object
                                max:
                                  description: 'Max is the greatest value: one above
                                    it, noise included, becomes Max.'
                                  maximum: 1000000000000000
                                  minimum: -1000000000000000
                                  type: number
                                min:
                                  description: 'Min is the least value: one below
                                    it, noise included, becomes Min.'
                                  maximum: 1000000000000000
                                  minimum: -1000000000000000
                                  type: number
                                noise:
                                  description: Noise is the standard deviation of
                                    a normal error that is added to each value.
                                  maximum: 1000000000000000
                                  minimum: 0
                                  type: number
                                sine:
                                  description: Sine is a wave.
                                  properties:
                                    amplitude:
                                      description: Amplitude is how far it swings
                                        to each side.
                                      maximum: 1000000000000000
                                      minimum: 0
                                      type: number
                                    mean:
                                      description: Mean is the middle of the wave.
                                      maximum: 1000000000000000
                                      minimum: -1000000000000000
                                      type: number
                                    period:
                                      description: Period is the length of one wave.
                                      maxLength: 32
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be a duration from 10ms to 87600h,
                                          such as 10m
                                        rule: self.matches('^([0-9.]+(ms|s|m|h))+$')
                                          && duration(self) >= duration('10ms') &&
                                          duration(self) <= duration('87600h')
                                    phase:
                                      description: Phase is where the wave starts,
                                        in degrees. At 0 it rises from its mean, and
                                        at 90 it is at its top.
                                      maximum: 360
                                      minimum: -360
                                      type: number
                                  required:
                                  - amplitude
                                  - period
                                  type: object
                                walk:
                                  description: Walk is a random walk.
                                  properties:
                                    max:
                                      description: Max is the upper bound.
                                      maximum: 1000000000000000
                                      minimum: -1000000000000000
                                      type: number
                                    min:
                                      description: Min is the lower bound.
                                      maximum: 1000000000000000
                                      minimum: -1000000000000000
                                      type: number
                                    start:
                                      default: 0
                                      description: Start is the first value.
                                      maximum: 1000000000000000
                                      minimum: -1000000000000000
                                      type: number
                                    step:
                                      description: Step is the standard deviation
                                        of each step.
                                      maximum: 1000000000000000
                                      minimum: 0
                                      type: number
                                  required:
                                  - step
                                  type: object
                                  x-kubernetes-validations:
                                  - fieldPath: .max
                                    message: must be more than min
                                    rule: '!has(self.min) || !has(self.max) || self.min
                                      < self.max'
                                  - fieldPath: .start
                                    message: must be from min to max
                                    rule: (!has(self.min) || self.min <= self.start)
                                      && (!has(self.max) || self.start <= self.max)
                              type: object
                              x-kubernetes-validations:
                              - message: must have exactly one of sine, walk, counter
                                  and constant
                                rule: '[has(self.sine), has(self.walk), has(self.counter),
                                  has(self.constant)].exists_one(set, set)'
                              - fieldPath: .max
                                message: can't be less than min
                                rule: '!has(self.min) || !has(self.max) || self.min
                                  <= self.max'
                            description: Metrics are the values of a reading, by name.
                              By default they are those of a household meter.
                            maxProperties: 64
                            minProperties: 1
                            type: object
                            x-kubernetes-validations:
                            - message: a metric's name must have 1 to 64 characters
                              rule: self.all(k, size(k) >= 1 && size(k) <= 64)
                          replay:
                            description: Replay plays a CSV file, one row per reading.
                            properties:
                              configMapKeyRef:
                                description: ConfigMapKeyRef is the file. It may come
                                  later, and a change to it takes effect within seconds.
                                properties:
                                  key:
                                    description: Key is the key in its data or binaryData.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name is the ConfigMap's name.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              decimal:
                                description: Decimal is the decimal mark. Unset means
                                  the one that the file has, but refuses a file in
                                  which that may be a thousands separator.
                                enum:
                                - .
                                - ','
                                type: string
                              encoding:
                                description: Encoding is the file's encoding, such
                                  as GBK or windows-1252. By default it is UTF-8.
                                  A byte-order mark overrides it.
                                maxLength: 32
                                type: string
                              loop:
                                default: true
                                description: Loop starts again after the last row.
                                  With false, the readings end there, and the heartbeats
                                  go on.
                                type: boolean
                              missing:
                                description: Missing lists the cells that stand for
                                  no value, such as NaN. Like an empty cell, they
                                  become null.
                                items:
                                  maxLength: 64
                                  type: string
                                maxItems: 16
                                type: array
                                x-kubernetes-list-type: set
                              separator:
                                default: ','
                                description: Separator is the character between cells.
                                  The default, a comma, gives way to a semicolon,
                                  a tab or a bar if the file has that instead.
                                maxLength: 4
                                type: string
                                x-kubernetes-validations:
                                - message: must be one character, and no letter, digit,
                                    point, quote or line end; in YAML, a tab is \t
                                    in double quotes
                                  rule: self.matches(r'^[^\x22\x00\r\n.0-9A-Za-z]$')
                              skipLastLines:
                                description: SkipLastLines is the number of lines
                                  below the readings, for a footer that isn't recognised.
                                format: int32
                                minimum: 0
                                type: integer
                              skipLines:
                                description: SkipLines is the number of lines above
                                  the header. Unset, the header is sought.
                                format: int32
                                minimum: 0
                                type: integer
                              textColumns:
                                description: TextColumns lists the columns that hold
                                  text even where it looks like a number, such as
                                  007.
                                items:
                                  maxLength: 64
                                  type: string
                                maxItems: 64
                                type: array
                                x-kubernetes-list-type: set
                              time:
                                description: Time says where a row has its time, which
                                  becomes the reading's measured_at.
                                properties:
                                  columns:
                                    description: Columns hold the time. Their cells
                                      are joined by a space.
                                    items:
                                      maxLength: 64
                                      minLength: 1
                                      type: string
                                    maxItems: 8
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  layout:
                                    description: Layout is how the file would write
                                      2 January 2006 at 15:04:05, such as "2/1/2006
                                      15:04", or else unix or unixMilli. By default
                                      it is ISO 8601.
                                    maxLength: 64
                                    type: string
                                  zone:
                                    description: Zone is the time zone, such as Europe/Paris,
                                      or an offset such as "+01:00". Times that have
                                      no offset of their own need it.
                                    maxLength: 64
                                    type: string
                                required:
                                - columns
                                type: object
                            required:
                            - configMapKeyRef
                            type: object
                          seed:
                            description: 'Seed makes the readings repeatable: the
                              same seed gives the same values. By default it comes
                              from the GUID.'
                            format: int64
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: a replay takes all its values from the file, so
                            it can't have metrics or a seed
                          rule: '!has(self.replay) || !(has(self.metrics) || has(self.seed))'
                      type:
                        default: Others
                        description: Type is the kind of device. It can't change.
                        enum:
                        - Nervous
                        - Car
                        - Aircraft
                        - PC
                        - Server
                        - Mobile
                        - Docker
                        - MicroService
                        - Center
                        - Others
                        type: string
                        x-kubernetes-validations:
                        - message: can't change
                          rule: self == oldSelf
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .telemetry
                      message: an external device sends its own readings, so it takes
                        no seed, metrics or replay
                      rule: '!has(self.external) || !has(self.telemetry) || !(has(self.telemetry.seed)
                        || has(self.telemetry.metrics) || has(self.telemetry.replay))'
                    - fieldPath: .suspend
                      message: only a simulated device can be suspended
                      rule: '!has(self.external) || !has(self.suspend) || !self.suspend'
                    - fieldPath: .firmware
                      message: only a simulated device has simulated firmware; a real
                        one asks /api/version
                      rule: '!has(self.external) || !has(self.firmware)'
                type: object
              terminalNames:
                description: |-
                  TerminalNames are FusionTerminals in the same namespace. A new Device goes to the one that
                  has the fewest of this fleet, and stays there for as long as that terminal is listed.
                  In a Compact fleet the terminals take the numbers in turn, so a change to this list moves devices.
                items:
                  maxLength: 48
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: must name FusionTerminals; the cloud has no devices
                  rule: '!(''cloud'' in self)'
            required:
            - terminalNames
            type: object
            x-kubernetes-validations:
            - fieldPath: .mode
              message: can't change; delete the fleet and make it again, and its devices
                keep their GUIDs
              rule: (has(self.mode) && self.mode == 'Compact') == (has(oldSelf.mode)
                && oldSelf.mode == 'Compact')
            - fieldPath: .template.spec.heartbeat.lease
              message: the devices of a Compact fleet have no Leases
              rule: '!has(self.mode) || self.mode != ''Compact'' || !self.?template.?spec.?heartbeat.?lease.orValue(false)'
          status:
            default:
              observedGeneration: -1
            description: DeviceFleetStatus is the state of a fleet.
            properties:
              conditions:
                description: |-
                  Conditions are Ready and AcceptingReadings. Ready means that the fleet has just the Devices that it should,
                  all up to date and Online. AcceptingReadings sums up that of its terminals.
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
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              online:
                description: Online is how many of them are in the phase Online.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of Devices that the fleet has.
                format: int32
                type: integer
              selector:
                description: Selector selects them by label.
                type: string
              versions:
                additionalProperties:
                  format: int32
                  type: integer
                description: Versions counts those that have firmware, by the version
                  that they run.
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
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
