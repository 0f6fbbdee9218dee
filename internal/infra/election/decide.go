// Package election decides which of an origin's pods should be the active, by a
// Kubernetes Lease. It may be quick, and even wrong, because it only says who
// should write: the fence in MySQL says who can.
package election

import (
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
)

// Timing is how often the active renews its Lease, and how many renewals it may miss.
type Timing struct {
	Interval time.Duration
	Missed   int
}

// Duration is how long the holder may be silent.
func (t Timing) Duration() time.Duration { return t.Interval * time.Duration(t.Missed) }

// prompt is how soon an API server that is well answers.
func (t Timing) prompt() time.Duration { return max(t.Interval, time.Second) }

// timeout bounds one call to the API server. It is generous: were every call to
// a slow one given up, no claim would ever be known to have worked.
func (t Timing) timeout() time.Duration { return max(t.Interval, 5*time.Second) }

// silence measures how long a Lease has gone without a renewal, on this pod's
// own clock and only while the API server is known to answer. The times in the
// Lease are never read, so no two clocks need to agree.
type silence struct {
	changed time.Time // when the Lease was last seen to change
	since   time.Time // from when every look at it has worked
	looked  time.Time // the last look
}

// saw records a successful look at the Lease.
func (s *silence) saw(now time.Time, changed bool, t Timing) {
	if changed {
		s.changed = now
	}
	// After a long gap between looks it was this pod, or its way to the API server, that stood still.
	if changed || now.Sub(s.looked) > t.Interval+t.prompt() {
		s.since = now
	}
	s.looked = now
}

// failed records a look that got no answer, or a late one. The holder may be faring no better.
func (s *silence) failed(now time.Time) { s.since, s.looked = now, now }

// overdue reports whether a renewal is late. A watch that is silent proves
// nothing, so from then on a standby asks the API server directly.
func (s *silence) overdue(now time.Time, t Timing) bool { return now.After(s.dueBy(t)) }

func (s *silence) dueBy(t Timing) time.Time { return s.changed.Add(t.Interval + t.Interval/4) }

func (s *silence) length() time.Duration { return s.looked.Sub(s.since) }

// situation is all that a standby knows when it decides.
type situation struct {
	self      string
	holder    string // empty if the Lease is vacant
	handedFor string // why the Lease was handed to self, if this process saw that happen
	gone      bool   // the holder's stream broke, and its address refuses connections
	cutOff    bool   // the holder can't reach MySQL, and this pod can
	following bool   // a stream from an active is open
	silence   time.Duration
}

// takeover returns why a standby should take the Lease, or "" if it shouldn't.
func takeover(s situation, t Timing) string {
	switch {
	case s.holder == s.self && s.handedFor != "":
		return s.handedFor
	case s.holder == s.self:
		return contract.ReasonRestarted
	case s.holder == "" && !s.following:
		// With a stream open, the Lease was deleted under a live active, which will take it back.
		return contract.ReasonVacant
	case s.holder != "" && s.gone:
		return contract.ReasonRefused
	case s.holder != "" && s.cutOff:
		return contract.ReasonStorageLost
	case s.silence >= t.Duration():
		return contract.ReasonMissedRenewals
	}
	return ""
}
