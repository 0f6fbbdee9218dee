---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
  name: districts.fusionsim.dev
spec:
  group: fusionsim.dev
  names:
    categories:
    - fusionsim
    kind: District
    listKind: DistrictList
    plural: districts
    shortNames:
    - fsdi
    singular: district
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.terminalName
      name: Terminal
      type: string
    - jsonPath: .status.meters
      name: Meters
      type: integer
    - jsonPath: .status.simulatedTime
      name: Time
      type: string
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
          District is one distribution transformer and its customers, on a simulated clock.
          It keeps a Device for each meter: NAME-transformer, and NAME-0, NAME-1 and so on.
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
            description: DistrictSpec is the settings of a district. Only incidents,
              firstModbusUnit and the clock's speed, paused and duration can change.
            properties:
              chargers:
                description: Chargers is how many of the households charge a car.
                  By default a tenth do.
                format: int32
                minimum: 0
                type: integer
              clock:
                default: {}
                description: Clock says how the simulated time passes.
                properties:
                  duration:
                    description: Duration is the simulated time after which the clock
                      stops. Without it, the clock goes on.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1s to 876000h, such as 24h
                      rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                        >= duration('1s') && duration(self) <= duration('876000h')
                  paused:
                    description: Paused stops the clock. The meters stay online.
                    type: boolean
                  speed:
                    default: 1
                    description: Speed is how many simulated seconds pass in a real
                      one. If the terminal can't keep up, the clock waits for it.
                    maximum: 1000000000
                    minimum: 0.01
                    type: number
                    x-kubernetes-validations:
                    - message: must be 0.01 or more; paused stops the clock
                      rule: self > 0.0
                  start:
                    description: |-
                      Start is when the first interval begins. Its offset is the local time of the loads and the sun.
                      By default the first interval is the last whole one before the District was made, in UTC.
                    format: date-time
                    maxLength: 40
                    pattern: ^(197[1-9]|19[89][0-9]|20[0-9][0-9])-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(Z|[-+](0[0-9]|1[0-4]):[0-5][0-9])$
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .start
                  message: can't change; delete the District and make it again
                  rule: has(self.start) == has(oldSelf.start) && (!has(self.start)
                    || self.start == oldSelf.start)
              firstModbusUnit:
                default: 1
                description: FirstModbusUnit is the unit of meter 0. The other customers
                  follow as far as 246, and then the transformer. With 0, none has
                  a unit.
                format: int32
                maximum: 246
                minimum: 0
                type: integer
              households:
                default: 50
                description: Households have one phase each, and the first numbers.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              incidents:
                description: 'Incidents can be added and removed at any time. The
                  past never changes: one that is added late begins then, and one
                  that is removed ends then.'
                items:
                  description: Incident is something that goes wrong in a district.
                    It covers every interval that it touches.
                  properties:
                    at:
                      description: At is when it begins, in simulated time from the
                        clock's start. By default it begins as soon as the terminal
                        has it.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 0s to 876000h, such as 10h
                        rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                          >= duration('0s') && duration(self) <= duration('876000h')
                    clockDrift:
                      description: ClockDrift makes a meter's measured_at more and
                        more wrong. At the end its clock is set right.
                      properties:
                        meter:
                          description: Meter is the number in its Device's name.
                          format: int32
                          maximum: 999
                          minimum: 0
                          type: integer
                        perDay:
                          description: PerDay is how much the clock gains in a simulated
                            day. It is negative for a slow one.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration from -12h to 12h, such as
                              5m or -30s
                            rule: self.matches('^-?([0-9.]+(ms|s|m|h))+$') && duration(self)
                              >= duration('-12h') && duration(self) <= duration('12h')
                          - message: can't be zero
                            rule: '!self.matches(''^[-0.msh]+$'')'
                      required:
                      - meter
                      - perDay
                      type: object
                    for:
                      description: For is how long it lasts, in simulated time. By
                        default it doesn't end.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration from 1s to 876000h, such as 45m
                        rule: self.matches('^([0-9.]+(ms|s|m|h))+$') && duration(self)
                          >= duration('1s') && duration(self) <= duration('876000h')
                    outage:
                      description: Outage cuts the lines after the transformer's meter.
                        A meter that loses all its phases sends a last gasp, and goes
                        offline.
                      properties:
                        phase:
                          description: Phase is the one that fails. By default all
                            three do.
                          enum:
                          - A
                          - B
                          - C
                          type: string
                      type: object
                    silence:
                      description: Silence takes a meter offline. It goes on measuring,
                        and sends what it has missed afterwards.
                      properties:
                        meter:
                          description: Meter is the number in its Device's name.
                          format: int32
                          maximum: 999
                          minimum: 0
                          type: integer
                      required:
                      - meter
                      type: object
                    stuck:
                      description: Stuck stops a meter's energy registers. Its other
                        values stay true.
                      properties:
                        meter:
                          description: Meter is the number in its Device's name.
                          format: int32
                          maximum: 999
                          minimum: 0
                          type: integer
                      required:
                      - meter
                      type: object
                    theft:
                      description: Theft leads a part of a customer's use past its
                        meter.
                      properties:
                        meter:
                          description: Meter is the number in its Device's name.
                          format: int32
                          maximum: 999
                          minimum: 0
                          type: integer
                        share:
                          description: Share is the part of the customer's use that
                            its meter doesn't see.
                          exclusiveMinimum: true
                          maximum: 1
                          minimum: 0
                          type: number
                      required:
                      - meter
                      - share
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: must have exactly one of outage, theft, silence, stuck
                      and clockDrift
                    rule: '[has(self.outage), has(self.theft), has(self.silence),
                      has(self.stuck), has(self.clockDrift)].exists_one(is, is)'
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              interval:
                default: 15m
                description: Interval is the simulated time between readings.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be whole seconds from 1s to 1h, such as 15m
                  rule: self.matches('^([0-9]+(s|m|h))+$') && duration(self) >= duration('1s')
                    && duration(self) <= duration('1h')
                - message: can't change; delete the District and make it again
                  rule: duration(self) == duration(oldSelf)
              nominalVoltage:
                default: 220
                description: NominalVoltage is from a phase to neutral.
                maximum: 400
                minimum: 100
                type: number
              seed:
                description: Seed decides the customers, their places, their days
                  and the weather. By default it comes from the District's name.
                format: int64
                type: integer
              shops:
                description: Shops have three phases, and the numbers after the households.
                  By default there is one for every 16 households.
                format: int32
                maximum: 1000
                minimum: 0
                type: integer
              solar:
                description: Solar is how many of the households have panels. By default
                  a fifth do.
                format: int32
                minimum: 0
                type: integer
              terminalName:
                description: TerminalName is the FusionTerminal at the transformer,
                  in the same namespace.
                maxLength: 48
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: must name a FusionTerminal; the cloud has no devices
                  rule: self != 'cloud'
              transformerKVA:
                description: TransformerKVA is the transformer's rating. By default
                  it is 3.5 for each customer, rounded up to a multiple of 50.
                maximum: 100000
                minimum: 1
                type: number
            required:
            - terminalName
            type: object
            x-kubernetes-validations:
            - fieldPath: .terminalName
              message: can't change; delete the District and make it again
              rule: self.terminalName == oldSelf.terminalName
            - fieldPath: .seed
              message: can't change; delete the District and make it again
              rule: has(self.seed) == has(oldSelf.seed) && (!has(self.seed) || self.seed
                == oldSelf.seed)
            - fieldPath: .transformerKVA
              message: can't change; delete the District and make it again
              rule: has(self.transformerKVA) == has(oldSelf.transformerKVA) && (!has(self.transformerKVA)
                || self.transformerKVA == oldSelf.transformerKVA)
            - fieldPath: .nominalVoltage
              message: can't change; delete the District and make it again
              rule: self.nominalVoltage == oldSelf.nominalVoltage
            - fieldPath: .households
              message: can't change; delete the District and make it again
              rule: self.households == oldSelf.households
            - fieldPath: .shops
              message: can't change; delete the District and make it again
              rule: has(self.shops) == has(oldSelf.shops) && (!has(self.shops) ||
                self.shops == oldSelf.shops)
            - fieldPath: .solar
              message: can't change; delete the District and make it again
              rule: has(self.solar) == has(oldSelf.solar) && (!has(self.solar) ||
                self.solar == oldSelf.solar)
            - fieldPath: .chargers
              message: can't change; delete the District and make it again
              rule: has(self.chargers) == has(oldSelf.chargers) && (!has(self.chargers)
                || self.chargers == oldSelf.chargers)
            - message: households and shops must be from 1 to 1000 together; by default
                there is a shop for every 16 households
              rule: self.households + self.?shops.orValue(self.households / 16) >=
                1 && self.households + self.?shops.orValue(self.households / 16) <=
                1000
            - message: solar and chargers can't be more than households
              rule: self.?solar.orValue(0) <= self.households && self.?chargers.orValue(0)
                <= self.households
            - fieldPath: .incidents
              message: 'must name meters that the district has: they count from 0,
                households first and then shops'
              rule: '!has(self.incidents) || self.incidents.all(i, i.?theft.?meter.or(i.?silence.?meter).or(i.?stuck.?meter).or(i.?clockDrift.?meter).orValue(0)
                < self.households + self.?shops.orValue(self.households / 16))'
          status:
            default:
              observedGeneration: -1
            description: DistrictStatus is the state of a district.
            properties:
              conditions:
                description: |-
                  Conditions are Ready, Finished, IncidentsOnTime, Addressable and AcceptingReadings. Ready means that
                  the terminal runs this generation, and that every meter is Online unless an incident or its own spec says otherwise.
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
              finished:
                description: Finished means that the clock has come to its duration,
                  and that every reading is stored, but for those that an incident
                  still holds back.
                type: boolean
              meters:
                description: Meters counts the customers' meters. The transformer
                  has one more.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              online:
                description: Online counts the Devices that are Online, the transformer's
                  included.
                format: int32
                type: integer
              simulatedTime:
                description: SimulatedTime is the end of the latest interval, in local
                  time. It is written every few seconds.
                type: string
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
