package journal

import "fmt"

// A level is a version of what logs, snapshots and calls between pods may hold.
// A log is at level 1 until an entry of the kind Level raises it. A reader that
// doesn't know the new level stops at that entry, and so never misreads what follows.
const (
	FirstLevel = 1
	// SecondLevel brings snapshots that are written in parts, and the kinds and fields that NeedsLevel names.
	SecondLevel = 2
	// TopLevel is the highest that this version reads.
	TopLevel = 2
)

// LevelError means that a log goes on at a level that this version doesn't read.
type LevelError struct {
	Ref   Ref
	Level int
}

func (e *LevelError) Error() string {
	return fmt.Sprintf("entry %s begins log level %d, and this version reads only up to level %d", e.Ref, e.Level, TopLevel)
}

// NeedsLevel returns the level that a log must have begun before it holds the record.
func (r *Record) NeedsLevel() int {
	if r.Kind > Level || r.Returns || r.MeasuredAt != 0 || r.TimeUnsigned || r.Part != 0 || r.SenderSequence != nil || r.Energy != 0 ||
		r.Tally != nil || r.Unreachable || r.Profile != nil && (r.Profile.OwnTTL != 0 || r.Profile.Real || r.Profile.Simulation.BeyondFirstRelease()) {
		return SecondLevel
	}
	return FirstLevel
}
