package contract

import "time"

// GetProfile asks any pod for a profile of itself, in the format of Go's pprof.
const GetProfile Method[ProfileOrder, []byte] = "/control/2/profile"

// MaxProfile is the longest that a profile of processor time may take.
const MaxProfile = time.Minute

// ProfileOrder asks for the processor time over a period or, if that is zero, for the heap.
type ProfileOrder struct {
	Period time.Duration `json:"period"`
}
