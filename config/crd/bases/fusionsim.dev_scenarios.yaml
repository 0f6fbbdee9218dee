---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    controller-gen.kubebuilder.io/version: v0.23.0
  name: scenarios.fusionsim.dev
spec:
  group: fusionsim.dev
  names:
    categories:
    - fusionsim
    kind: Scenario
    listKind: ScenarioList
    plural: scenarios
    shortNames:
    - fss
    singular: scenario
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.result
      name: Result
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.duration
      name: Duration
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
        description: 'Scenario is a rehearsal that passes or fails: phases of load
          and actions, each with expectations. It runs once.'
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
            description: ScenarioSpec is what a Scenario does and expects.
            properties:
              ledgerName:
                description: LedgerName is the Ledger to run on, in the same namespace.
                maxLength: 48
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              phases:
                description: Phases run one after another, for six hours at most.
                items:
                  description: ScenarioPhase is one part of a Scenario.
                  properties:
                    actions:
                      description: Actions are the faults and changes of the phase.
                      items:
                        description: ScenarioAction is one fault or change.
                        properties:
                          at:
                            description: At is when it begins, from the start of the
                              phase.
                            pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$
                            type: string
                          behavior:
                            description: Behavior makes a terminal misbehave, as its
                              spec.behavior does.
                            properties:
                              as:
                                description: As is honest, lazy, spam or withhold.
                                enum:
                                - honest
                                - lazy
                                - spam
                                - withhold
                                type: string
                              terminal:
                                description: Terminal is a terminal of the Scenario's
                                  Ledger. A crash, a freeze and a switchover also
                                  take cloud.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - as
                            - terminal
                            type: object
                          cacheMode:
                            description: CacheMode sets the Ledger's cache mode.
                            enum:
                            - TwoLevel
                            - Redis
                            - None
                            type: string
                          command:
                            description: Command sends a command to some devices,
                              and waits for their results. It is not undone.
                            properties:
                              device:
                                description: Device is one device's name or GUID.
                                maxLength: 256
                                minLength: 1
                                type: string
                              name:
                                description: Name is the command, such as relay.
                                maxLength: 64
                                minLength: 1
                                type: string
                              params:
                                description: Params are the command's parameters.
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              selector:
                                description: Selector selects the Ledger's Devices
                                  by their labels, as in site=north.
                                maxLength: 512
                                minLength: 1
                                type: string
                              timeout:
                                default: 30s
                                description: Timeout is how long a device has to answer,
                                  from 100ms to 1m.
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$
                                type: string
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: must have either device or selector
                              rule: has(self.device) != has(self.selector)
                          crash:
                            description: Crash kills the active pod's process.
                            properties:
                              terminal:
                                description: Terminal is a terminal of the Scenario's
                                  Ledger. A crash, a freeze and a switchover also
                                  take cloud.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - terminal
                            type: object
                          delay:
                            description: Delay adds to the delay of a terminal's streams.
                            properties:
                              by:
                                description: By is the delay to add in each direction,
                                  from 1ms to 10s.
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$
                                type: string
                              terminal:
                                description: Terminal is a terminal of the Scenario's
                                  Ledger. A crash, a freeze and a switchover also
                                  take cloud.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - by
                            - terminal
                            type: object
                          for:
                            description: For is how long it lasts. By default it lasts
                              until the phase ends.
                            pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$
                            type: string
                          freeze:
                            description: Freeze stops the active pod's process. It
                              needs a for, of 10s at most.
                            properties:
                              terminal:
                                description: Terminal is a terminal of the Scenario's
                                  Ledger. A crash, a freeze and a switchover also
                                  take cloud.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - terminal
                            type: object
                          incident:
                            description: 'Incident adds an incident to a District.
                              It is not undone: its own for, in simulated time, ends
                              it.'
                            properties:
                              at:
                                description: At is when it begins, in simulated time
                                  from the clock's start. By default it begins as
                                  soon as the terminal has it.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration from 0s to 876000h,
                                    such as 10h
                                  rule: self.matches('^([0-9.]+(ms|s|m|h))+$') &&
                                    duration(self) >= duration('0s') && duration(self)
                                    <= duration('876000h')
                              clockDrift:
                                description: ClockDrift makes a meter's measured_at
                                  more and more wrong. At the end its clock is set
                                  right.
                                properties:
                                  meter:
                                    description: Meter is the number in its Device's
                                      name.
                                    format: int32
                                    maximum: 999
                                    minimum: 0
                                    type: integer
                                  perDay:
                                    description: PerDay is how much the clock gains
                                      in a simulated day. It is negative for a slow
                                      one.
                                    maxLength: 32
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a duration from -12h to 12h,
                                        such as 5m or -30s
                                      rule: self.matches('^-?([0-9.]+(ms|s|m|h))+$')
                                        && duration(self) >= duration('-12h') && duration(self)
                                        <= duration('12h')
                                    - message: can't be zero
                                      rule: '!self.matches(''^[-0.msh]+$'')'
                                required:
                                - meter
                                - perDay
                                type: object
                              district:
                                description: District is a District on one of the
                                  Ledger's terminals.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              for:
                                description: For is how long it lasts, in simulated
                                  time. By default it doesn't end.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration from 1s to 876000h,
                                    such as 45m
                                  rule: self.matches('^([0-9.]+(ms|s|m|h))+$') &&
                                    duration(self) >= duration('1s') && duration(self)
                                    <= duration('876000h')
                              outage:
                                description: Outage cuts the lines after the transformer's
                                  meter. A meter that loses all its phases sends a
                                  last gasp, and goes offline.
                                properties:
                                  phase:
                                    description: Phase is the one that fails. By default
                                      all three do.
                                    enum:
                                    - A
                                    - B
                                    - C
                                    type: string
                                type: object
                              silence:
                                description: Silence takes a meter offline. It goes
                                  on measuring, and sends what it has missed afterwards.
                                properties:
                                  meter:
                                    description: Meter is the number in its Device's
                                      name.
                                    format: int32
                                    maximum: 999
                                    minimum: 0
                                    type: integer
                                required:
                                - meter
                                type: object
                              stuck:
                                description: Stuck stops a meter's energy registers.
                                  Its other values stay true.
                                properties:
                                  meter:
                                    description: Meter is the number in its Device's
                                      name.
                                    format: int32
                                    maximum: 999
                                    minimum: 0
                                    type: integer
                                required:
                                - meter
                                type: object
                              theft:
                                description: Theft leads a part of a customer's use
                                  past its meter.
                                properties:
                                  meter:
                                    description: Meter is the number in its Device's
                                      name.
                                    format: int32
                                    maximum: 999
                                    minimum: 0
                                    type: integer
                                  share:
                                    description: Share is the part of the customer's
                                      use that its meter doesn't see.
                                    exclusiveMinimum: true
                                    maximum: 1
                                    minimum: 0
                                    type: number
                                required:
                                - meter
                                - share
                                type: object
                            required:
                            - district
                            type: object
                            x-kubernetes-validations:
                            - message: must have exactly one of outage, theft, silence,
                                stuck and clockDrift
                              rule: '[has(self.outage), has(self.theft), has(self.silence),
                                has(self.stuck), has(self.clockDrift)].exists_one(is,
                                is)'
                          outage:
                            description: Outage cuts the ledger's pods off from a
                              server. The server itself is not touched.
                            properties:
                              service:
                                description: Service is the server. Broker means the
                                  brokers of the terminals and of the Uplinks.
                                enum:
                                - MySQL
                                - Redis
                                - Broker
                                type: string
                              silent:
                                description: Silent makes the server seem to answer
                                  nothing. By default it seems to close and refuse
                                  connections.
                                type: boolean
                            required:
                            - service
                            type: object
                          partition:
                            description: Partition cuts a terminal's streams, as its
                              spec.link.partitioned does.
                            properties:
                              terminal:
                                description: Terminal is a terminal of the Scenario's
                                  Ledger. A crash, a freeze and a switchover also
                                  take cloud.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - terminal
                            type: object
                          random:
                            description: Random is some faults that the seed chooses,
                              one after another.
                            properties:
                              faults:
                                description: Faults is how many there are.
                                format: int32
                                maximum: 200
                                minimum: 1
                                type: integer
                              of:
                                description: Of lists the kinds to choose from. By
                                  default they are all.
                                items:
                                  enum:
                                  - crash
                                  - freeze
                                  - switchover
                                  - partition
                                  - delay
                                  - outage
                                  - scale
                                  - cacheMode
                                  type: string
                                maxItems: 8
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: set
                            required:
                            - faults
                            type: object
                          releases:
                            description: Releases replaces the list of firmware releases.
                              It is not undone.
                            items:
                              description: ScenarioRelease is a firmware release,
                                as the HTTP API has it.
                              properties:
                                match:
                                  description: Match says which devices should run
                                    it, as in the HTTP API. By default all should.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                percent:
                                  description: Percent is the share of the matching
                                    devices that get it.
                                  maximum: 100
                                  minimum: 0
                                  type: number
                                version:
                                  description: Version is the version to run.
                                  maxLength: 256
                                  type: string
                              required:
                              - version
                              type: object
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          scale:
                            description: Scale sets the replicas of a terminal or
                              a fleet.
                            properties:
                              fleet:
                                description: Fleet is a DeviceFleet, all of whose
                                  terminals are of the Scenario's Ledger.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              replicas:
                                description: Replicas is the number of pods or Devices.
                                  A terminal takes 100 at most.
                                format: int32
                                maximum: 100000
                                minimum: 0
                                type: integer
                              terminal:
                                description: Terminal is a terminal of the Scenario's
                                  Ledger.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - replicas
                            type: object
                            x-kubernetes-validations:
                            - message: must have either terminal or fleet
                              rule: has(self.terminal) != has(self.fleet)
                          switchover:
                            description: Switchover makes a standby the active.
                            properties:
                              terminal:
                                description: Terminal is a terminal of the Scenario's
                                  Ledger. A crash, a freeze and a switchover also
                                  take cloud.
                                maxLength: 48
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                            required:
                            - terminal
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: must have exactly one of crash, freeze, switchover,
                            partition, delay, behavior, outage, scale, cacheMode,
                            releases, command, incident and random
                          rule: '[has(self.crash), has(self.freeze), has(self.switchover),
                            has(self.partition), has(self.delay), has(self.behavior),
                            has(self.outage), has(self.scale), has(self.cacheMode),
                            has(self.releases), has(self.command), has(self.incident),
                            has(self.random)].exists_one(is, is)'
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    duration:
                      description: Duration is how long the phase lasts. With until,
                        it is the most.
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$
                      type: string
                    expect:
                      description: Expect lists expressions in CEL that must be true
                        as the phase ends.
                      items:
                        maxLength: 512
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    load:
                      description: Load is the requests that the runner sends.
                      properties:
                        at:
                          description: At is when it begins, from the start of the
                            phase.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$
                          type: string
                        connections:
                          default: 256
                          description: Connections is the most writes in flight, and
                            the most reads. The wait for a connection counts as latency.
                          format: int32
                          maximum: 10000
                          minimum: 1
                          type: integer
                        for:
                          description: For is how long it lasts. By default it lasts
                            until the phase ends.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,3}$
                          type: string
                        rampTo:
                          description: RampTo is the rates at the load's end, which
                            it reaches steadily. A rate that it leaves out stays as
                            it is.
                          properties:
                            reads:
                              description: Reads is the reads a second.
                              format: int32
                              maximum: 50000
                              minimum: 0
                              type: integer
                            writes:
                              description: Writes is the readings a second.
                              format: int32
                              maximum: 5000
                              minimum: 0
                              type: integer
                          type: object
                        reads:
                          description: Reads is the reads a second.
                          format: int32
                          maximum: 50000
                          minimum: 0
                          type: integer
                        routes:
                          description: Routes are the paths that the reads take in
                            turn. {n} stands for the read's number. By default they
                            are those of kubectl fusionsim load.
                          items:
                            maxLength: 512
                            pattern: ^/api/[!-~]*$
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        terminal:
                          description: Terminal gets all the requests. By default
                            the terminals share the writes, and the reads go to the
                            Ledger's Service.
                          maxLength: 48
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        writes:
                          description: Writes is the readings a second.
                          format: int32
                          maximum: 5000
                          minimum: 0
                          type: integer
                      type: object
                    name:
                      description: Name is the phase's name in the status and the
                        reports.
                      maxLength: 48
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    probes:
                      description: Probes are URLs of your own system, whose answers
                        the expressions can use.
                      items:
                        description: ScenarioProbe is a URL that the runner gets.
                        properties:
                          name:
                            description: Name is the probe's name in expressions,
                              as in probes.NAME.status.
                            maxLength: 48
                            pattern: ^[a-zA-Z][a-zA-Z0-9_]*$
                            type: string
                          url:
                            description: URL is what to get. It appears in the reports.
                            maxLength: 2048
                            pattern: ^https?://[^/?@ ]+([/?][^ ]*)?$
                            type: string
                        required:
                        - name
                        - url
                        type: object
                      maxItems: 8
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                    until:
                      description: Until is an expression in CEL that ends the phase
                        once it is true. If it never is, the phase fails.
                      maxLength: 512
                      type: string
                  required:
                  - duration
                  - name
                  type: object
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              seed:
                description: Seed decides which faults a random action chooses, and
                  when.
                format: int64
                type: integer
            required:
            - ledgerName
            - phases
            type: object
            x-kubernetes-validations:
            - message: can't change; delete the Scenario and make it again
              rule: self == oldSelf
          status:
            default:
              observedGeneration: -1
            description: ScenarioStatus is how far a Scenario has come, and what it
              has found.
            properties:
              conditions:
                description: Conditions are Finished; Ready, which means that the
                  Scenario has passed; and Stalled, once it can no longer pass.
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
              duration:
                description: Duration is the time from then until this status was
                  written.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              phase:
                description: Phase is the phase that is running, or the last that
                  ran.
                type: string
              phases:
                description: Phases are those that have begun.
                items:
                  description: PhaseStatus is what has happened in one phase.
                  properties:
                    actions:
                      description: Actions are those that have begun, in that order.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    duration:
                      description: Duration is how long it has lasted, once it has
                        ended. An until may have made that short.
                      type: string
                    expectations:
                      description: Expectations are the phase's until, if it has one,
                        and then each of its expect.
                      items:
                        description: ExpectationStatus is the outcome of one expression.
                        properties:
                          expression:
                            description: Expression is as in the spec.
                            type: string
                          result:
                            description: Result is Passed, Failed or Error.
                            enum:
                            - Waiting
                            - Running
                            - Passed
                            - Failed
                            - Error
                            type: string
                          saw:
                            description: Saw is the values that the expression used,
                              or why it has no outcome.
                            type: string
                        required:
                        - expression
                        - result
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    figures:
                      additionalProperties:
                        type: string
                      description: Figures are what the runner has measured, by their
                        names in expressions.
                      type: object
                    name:
                      description: Name is the phase's name.
                      type: string
                    result:
                      description: Result is the phase's own.
                      enum:
                      - Waiting
                      - Running
                      - Passed
                      - Failed
                      - Error
                      type: string
                  required:
                  - name
                  - result
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              result:
                description: Result is Failed if an expectation was false, and Error
                  if the run says nothing.
                enum:
                - Waiting
                - Running
                - Passed
                - Failed
                - Error
                type: string
              startTime:
                description: StartTime is when the runner began.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must have 200 characters at most
          rule: size(self.metadata.name) <= 200
    served: true
    storage: true
    subresources:
      status: {}
