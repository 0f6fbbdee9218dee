package v1alpha1

// The types of conditions.
const (
	// ConditionReady is on every kind. On a Ledger or terminal, it means that a write would succeed now.
	ConditionReady = "Ready"
	// ConditionIdle is there in place of Ready while a resource doesn't work because its user has asked for that, as with
	// no replicas, or has yet to connect it. It is always true. Tools that follow kstatus would wait for good for a false Ready.
	ConditionIdle = "Idle"
	// ConditionAccessReady, on a Ledger, means that its named tokens and its certificate can be used. Ready doesn't depend on it.
	ConditionAccessReady = "AccessReady"
	// ConditionStorageReady, on a Ledger or terminal, means that MySQL takes its writes.
	ConditionStorageReady = "StorageReady"
	// ConditionCacheReady, on a Ledger, means that Redis answers. Ready doesn't depend on it.
	ConditionCacheReady = "CacheReady"
	// ConditionConverged, on a Ledger, means that every origin keeps up with the others' logs. Ready doesn't depend on it.
	ConditionConverged = "Converged"
	// ConditionAcceptingReadings, on a Ledger, terminal, fleet or District, means that no pod has turned a reading away
	// in the last ten seconds. Ready doesn't depend on it.
	ConditionAcceptingReadings = "AcceptingReadings"
	// ConditionGainingWeight, on a Ledger, means that transactions gain weight under its own consensus settings.
	// Ready doesn't depend on it.
	ConditionGainingWeight = "GainingWeight"
	// ConditionEnoughTerminals, on a Ledger whose minTerminals is above 1, means that so many terminals have pods. Ready doesn't depend on it.
	ConditionEnoughTerminals = "EnoughTerminals"
	// ConditionUpgraded, on a Ledger, means that it is at the operator's log level, and that no pod is too old
	// to read it. Ready doesn't depend on it.
	ConditionUpgraded = "Upgraded"
	// ConditionPodsReady, on a Ledger or terminal, means that all of its own pods are up to date and ready.
	ConditionPodsReady = "PodsReady"
	// ConditionStandbyReady, on a terminal, means that another pod could take over.
	ConditionStandbyReady = "StandbyReady"
	// ConditionBrokerReady, on a terminal with MQTT, means that the active is subscribed to the topics of this generation.
	ConditionBrokerReady = "BrokerReady"
	// ConditionRegistered, on a Device, means that its registration is confirmed.
	ConditionRegistered = "Registered"
	// ConditionOnline, on a Device, is its terminal's verdict on its heartbeats.
	ConditionOnline = "Online"
	// ConditionAddressable, on a Device with wire or a District, means that no other device of the terminal has the same addresses. Ready doesn't depend on it.
	ConditionAddressable = "Addressable"
	// ConditionIncidentsOnTime, on a District, means that none of the listed incidents was added after its time. Ready doesn't depend on it.
	ConditionIncidentsOnTime = "IncidentsOnTime"
	// ConditionFinished, on a Scenario, means that its result is final. On a District it is status.finished.
	ConditionFinished = "Finished"
	// ConditionStalled, on a Scenario, means that it has finished and not passed. Tools that follow kstatus then stop waiting.
	ConditionStalled = "Stalled"
)

// Reasons on Ledgers and terminals. The reasons of StorageReady, CacheReady and BrokerReady, and
// of a false AcceptingReadings, come from the pods. Ready repeats that of StorageReady.
const (
	ReasonServing           = "Serving"
	ReasonLedgerNotFound    = "LedgerNotFound"
	ReasonSecretNotFound    = "SecretNotFound"
	ReasonSecretInvalid     = "SecretInvalid"
	ReasonSecretsValid      = "SecretsValid"
	ReasonApplyFailed       = "ApplyFailed"
	ReasonScaledToZero      = "ScaledToZero"
	ReasonRolledOut         = "RolledOut"
	ReasonPodsStarting      = "PodsStarting"
	ReasonPodsFailing       = "PodsFailing"
	ReasonPodsUnreachable   = "PodsUnreachable"
	ReasonNoActivePod       = "NoActivePod"
	ReasonTerminalsNotReady = "TerminalsNotReady"
	ReasonStandbyConnected  = "StandbyConnected"
	ReasonNoStandby         = "NoStandby"
	ReasonCaughtUp          = "CaughtUp"
	ReasonPartitioned       = "Partitioned"
	ReasonLagging           = "Lagging"
	ReasonOriginAway        = "OriginAway"
	ReasonAccepting         = "Accepting"
	ReasonWithinLimit       = "WithinLimit"
	ReasonRescueForced      = "RescueForced"
	ReasonEnoughTerminals   = "EnoughTerminals"
	ReasonTooFewTerminals   = "TooFewTerminals"
	ReasonAtTopLevel        = "AtTopLevel"
	ReasonPodsBehind        = "PodsBehind"
	ReasonPodsTooOld        = "PodsTooOld"

	// ReasonFailover is the reason of the Event for a change of the active pod.
	ReasonFailover = "Failover"
	// ReasonSessionLost is the reason of the Event for an MQTT session that the broker has lost.
	ReasonSessionLost = "SessionLost"
	// ReasonLevelRaised is the reason of the Event for a rise of a Ledger's log level.
	ReasonLevelRaised = "LevelRaised"
)

// Reasons on Devices.
const (
	ReasonTerminalNotFound     = "TerminalNotFound"
	ReasonAwaitingTerminal     = "AwaitingTerminal"
	ReasonTerminalUnavailable  = "TerminalUnavailable"
	ReasonIdentityTaken        = "IdentityTaken"
	ReasonInvalidIdentity      = "InvalidIdentity"
	ReasonRecordingNotFound    = "RecordingNotFound"
	ReasonInvalidRecording     = "InvalidRecording"
	ReasonAwaitingUpgrade      = "AwaitingUpgrade"
	ReasonRefused              = "Refused"
	ReasonAwaitingConfirmation = "AwaitingConfirmation"
	ReasonConfirmed            = "Confirmed"
	ReasonAwaitingHeartbeat    = "AwaitingHeartbeat"
	ReasonHeartbeating         = "Heartbeating"
	ReasonHeartbeatLapsed      = "HeartbeatLapsed"
	ReasonSuspended            = "Suspended"
	ReasonDistrictIncident     = "DistrictIncident"
	ReasonAddressesUnique      = "AddressesUnique"
	ReasonAddressConflict      = "AddressConflict"

	// ReasonReplayEnded is the reason of the Event for a Device that has played its last row.
	ReasonReplayEnded = "ReplayEnded"
)

// Reasons on DeviceFleets. A fleet also repeats those of its Devices and their terminals.
const (
	ReasonDevicesOnline = "DevicesOnline"
	ReasonProgressing   = "Progressing"
	ReasonNameTaken     = "NameTaken"
)

// Reasons on Districts. A District also has those of fleets.
const (
	ReasonClockRunning = "ClockRunning"
	ReasonClockPaused  = "ClockPaused"
	ReasonClockEnded   = "ClockEnded"
	ReasonOnTime       = "OnTime"
	ReasonAddedLate    = "AddedLate"
)

// Reasons on Uplinks. An Uplink also has some of those above, and those that its pods give.
const (
	ReasonDelivering     = "Delivering"
	ReasonTooManyUplinks = "TooManyUplinks"

	// ReasonEventsLost is the reason of the Event for events that a receiver will never get.
	ReasonEventsLost = "EventsLost"
)

// Reasons on Scenarios. A Scenario also has some of those above.
const (
	ReasonLedgerBusy        = "LedgerBusy"
	ReasonRunning           = "Running"
	ReasonPassed            = "Passed"
	ReasonExpectationFailed = "ExpectationFailed"
	ReasonInvalidScenario   = "InvalidScenario"
	ReasonInconclusive      = "Inconclusive"
	ReasonRunnerLost        = "RunnerLost"
)
