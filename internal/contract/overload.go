package contract

// Cause says why a pod turned away a reading that it could have taken at another time.
// It is the reason of a Check and of a condition too.
type Cause string

// The causes.
const (
	CloudBehind       Cause = "CloudBehind"       // the cloud confirms, but more slowly than readings come
	CloudAway         Cause = "CloudAway"         // no confirmations come, and the backlog is at its limit
	AwaitingTerminals Cause = "AwaitingTerminals" // too many of the terminal's readings lack the approval of others
	QueueFull         Cause = "QueueFull"         // the terminal commits more slowly than readings come
	TooManyRequests   Cause = "TooManyRequests"   // the pod has no room for another request
	SimulatorBehind   Cause = "SimulatorBehind"   // simulated readings fell due and could not be made in time
	RateExceeded      Cause = "RateExceeded"      // one device is above its rate
)

// Causes lists every Cause.
var Causes = []Cause{CloudBehind, CloudAway, AwaitingTerminals, QueueFull, TooManyRequests, SimulatorBehind, RateExceeded}

// Overload is what a pod has turned away. Any pod can turn a request away, so a standby reports it too.
type Overload struct {
	// Accepting fails for ten seconds after a reading was turned away, with the Cause as its reason.
	// It is nil from a pod of a version that doesn't report it.
	Accepting *Check `json:"accepting,omitempty"`
	// TurnedAway counts the readings since the pod started.
	TurnedAway map[Cause]uint64 `json:"turnedAway,omitempty"`
}

// The reasons of the errors that a client gets under overload. Both are of the class Unavailable.
const (
	RefusalOverloaded  = "overloaded"
	RefusalBacklogFull = "backlog_full"
)
