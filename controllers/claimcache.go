package controllers

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
)

// reach is how well the operator hears from a terminal's active.
type reach int

const (
	silent    reach = iota // not yet, or not for a moment: what was known stands
	answering              // it answered the last poll
	lost                   // it has been silent for lostAfter
)

// claimCache is the operator's copy of one terminal's claims. Polls and the
// reconciler's own calls both write it. The zero value is empty.
type claimCache struct {
	mu      sync.Mutex
	state   reach
	silence time.Duration
	active  contract.Target
	version string
	claims  map[string]contract.ClaimState
	fleets  []string // the compact ones
	// noted are the names that the reconciler has written since the poll in
	// flight began. That poll's answer may be older, so it leaves them alone.
	noted map[string]bool
}

func (c *claimCache) reach() reach {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

func (c *claimCache) target() contract.Target {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.active
}

func (c *claimCache) lookup(name string) (contract.ClaimState, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state, ok := c.claims[name]
	return state, ok
}

func (c *claimCache) names() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.claims))
}

func (c *claimCache) compactFleets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.fleets
}

// note records the outcome of a claim, or with nil of a release.
func (c *claimCache) note(name string, state *contract.ClaimState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.claims == nil { // never answered, so the first answer brings everything
		return
	}
	delete(c.claims, name)
	if state != nil {
		c.claims[name] = *state
	}
	// The note may itself be older than the last poll, so the next one asks for everything.
	c.noted[name], c.version = true, ""
}

func (c *claimCache) beginPoll() contract.ClaimsQuery {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noted = map[string]bool{}
	return contract.ClaimsQuery{Version: c.version}
}

// answered takes in a poll's answer, and returns the names whose state it changed.
func (c *claimCache) answered(from contract.Target, answer contract.Claims) (changed []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state, c.silence, c.active = answering, 0, from
	if answer.Unchanged {
		return nil
	}
	claims := make(map[string]contract.ClaimState, len(answer.Devices))
	for _, state := range answer.Devices {
		if !c.noted[state.Name] {
			claims[state.Name] = state
			if !reflect.DeepEqual(c.claims[state.Name], state) {
				changed = append(changed, state.Name)
			}
		}
	}
	for name, state := range c.claims {
		if c.noted[name] {
			claims[name] = state
		} else if _, kept := claims[name]; !kept {
			changed = append(changed, name)
		}
	}
	c.claims, c.fleets = claims, answer.Fleets
	if len(c.noted) == 0 {
		c.version = answer.Version
	}
	return changed
}

// unanswered counts a stretch of time in which the terminal had no active to answer.
func (c *claimCache) unanswered(stretch time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.silence += stretch
	if c.silence >= lostAfter {
		c.state = lost
	} else if c.state == answering {
		c.state = silent
	}
}

// apiServerAway starts the count again: without the API server no standby can take
// over, and the operator can't tell which pod to ask.
func (c *claimCache) apiServerAway() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.silence = 0
	if c.state == answering {
		c.state = silent
	}
}
