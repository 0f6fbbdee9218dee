package gate_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/test/podtest"
)

// offer returns how many of a call's readings are recorded, and fails unless those come first and the rest get one reason.
func offer(t *testing.T, p *podtest.Pod, reason string, call ...gate.Reading) (recorded int) {
	t.Helper()
	for i, pending := range p.Gate.Record(t.Context(), gate.FromMQTT, call...) {
		if _, err := pending.Wait(t.Context()); err == nil && i == recorded {
			recorded++
		} else if podtest.Reason(err) != reason || !gate.Passing(err) {
			t.Fatalf("reading %d, after %d were recorded, got %v; want %s", i, recorded, err, reason)
		}
	}
	return recorded
}

func withBacklog(t *testing.T, backlog int) *podtest.Grid {
	g := podtest.NewGrid(t)
	g.Limits = ledger.DefaultLimits
	g.Limits.Backlog = backlog
	return g
}

func TestAFullBacklogTurnsAwayReadingsAndNothingElse(t *testing.T) {
	g := withBacklog(t, 10)
	a := g.Lead("a")
	meter := a.Register("meter", true)
	all := readings(meter, 20)
	// The newest two lack weight, and so don't count.
	if first, second := offer(t, a, "backlog_full", all...), offer(t, a, "backlog_full", all[10:]...); first != 10 || second != 2 {
		t.Fatalf("%d and then %d were recorded, want 10 and 2", first, second)
	}
	overload := a.Gate.Overload()
	if overload.Accepting.OK || overload.Accepting.Reason != "CloudAway" || !maps.Equal(overload.TurnedAway, map[contract.Cause]uint64{contract.CloudAway: 18}) || a.Counts()["mqtt backlog_full"] != 18 {
		t.Errorf("it reports %+v and %v, and has counted %v", overload.Accepting, overload.TurnedAway, a.Counts())
	}

	a.Liveness.Reset()
	if offer(t, a, "backlog_full", all[12]); a.Gate.LastHeard(meter).IsZero() {
		t.Error("a reading that is turned away is no sign of life")
	}
	if offer(t, a, "", all[0]) != 1 {
		t.Error("a retry of what was recorded is turned away")
	}
	if _, err := a.Gate.Record(t.Context(), gate.FromHTTP, reading(unknown, 1))[0].Wait(t.Context()); podtest.Reason(err) != "device_not_found" {
		t.Errorf("an unknown device got %v", err)
	}
	a.Register("another", true)
	podtest.Must(a.Gate.Heartbeat(meter, gate.HeartbeatRequest{Messages: 1}, journal.Request{}).Wait(t.Context()))

	ended, cancel := context.WithCancel(t.Context())
	if cancel(); a.Gate.AwaitRoom(ended) {
		t.Error("AwaitRoom found room")
	}
	podtest.Settle(g.Lead("cloud", podtest.Confirm), a)
	if !a.Gate.AwaitRoom(t.Context()) || offer(t, a, "", all[12:]...) != 8 {
		t.Error("it doesn't recover once the cloud has confirmed")
	}
}

func TestASignedBatchThatMeetsTheLimitLosesNothing(t *testing.T) {
	g := withBacklog(t, journal.MaxGroup+9)
	cloud, a := g.Lead("cloud", podtest.Confirm), g.Lead("a")
	signer := a.RegisterWith(gate.RegisterRequest{DeviceName: "signer", PublicKey: podtest.PublicKey("signer")})
	var open []gate.Reading
	for i := range uint64(3 * journal.MaxGroup) {
		open = append(open, podtest.Signed("signer", signer, i+1, "{}"))
	}
	for len(open) > 0 {
		open = open[offer(t, a, "backlog_full", open...):]
		podtest.Settle(cloud, a)
	}
	if n := len(a.Payloads(signer)); n != 3*journal.MaxGroup {
		t.Errorf("the log has %d readings", n)
	}
}

func TestTheQueueIsBoundedInBytes(t *testing.T) {
	a := podtest.NewGrid(t).Lead("a")
	meter := a.Register("meter", true)
	large := gate.Reading{Device: meter, Payload: []byte(`{"a":"` + strings.Repeat("x", 60<<10) + `"}`)}
	call := append(slices.Repeat([]gate.Reading{large}, 200), reading(a.Register("small", true), 1))
	if n := offer(t, a, "overloaded", call...); n != 8<<20/len(large.Payload) || a.Gate.Overload().Accepting.Reason != "QueueFull" {
		t.Errorf("%d were recorded, and it reports %+v", n, a.Gate.Overload().Accepting)
	}
}

func TestOnlyTheCloudRaisesTheLevelAndOnlyAsFarAsAllRead(t *testing.T) {
	g := podtest.NewGrid(t)
	cloud, a := g.Lead("cloud"), g.Lead("a")
	report := func(p *podtest.Pod, reads map[string]int) (int, error) {
		return p.Gate.RaiseLevel(t.Context(), contract.LevelReport{Reads: reads})
	}
	for p, reads := range map[*podtest.Pod]map[string]int{a: {"new": 2}, cloud: nil} {
		if _, err := report(p, reads); podtest.Reason(err) != "invalid_call" {
			t.Errorf("%s, on %v: %v", p.Origin, reads, err)
		}
	}
	for _, step := range []struct{ oldest, want int }{{1, 1}, {0, 1}, {99, journal.TopLevel}, {2, journal.TopLevel}, {1, journal.TopLevel}} {
		if level, err := report(cloud, map[string]int{"newest": 99, "oldest": step.oldest}); level != step.want || err != nil {
			t.Errorf("with a pod that reads %d: level %d, %v", step.oldest, level, err)
		}
	}
	if n := g.Count("SELECT COUNT(*) FROM entries"); n != 1 {
		t.Errorf("the logs have %d entries", n)
	}
}

func TestReadingsThatAwaitOtherTerminalsCloseOnlyTheirOwnGate(t *testing.T) {
	g := withBacklog(t, 10)
	g.MinTerminals = 2
	cloud, a, b := g.Lead("cloud", podtest.Confirm), g.Lead("a"), g.Lead("b")
	fill := func(p *podtest.Pod) []gate.Reading {
		all := readings(p.Register(p.Origin, true), 40)
		for offer(t, p, "backlog_full", all[0]) == 1 {
			all = all[1:]
		}
		if reason := p.Gate.Overload().Accepting.Reason; len(all) != 40-12 || reason != "AwaitingTerminals" { // The newest two lack weight.
			t.Fatalf("%s has taken %d, and says %s", p.Origin, 40-len(all), reason)
		}
		return all
	}
	ofA, ofB := fill(a), fill(b)

	t.Log("Once they hear of each other, each has room to approve the other's.")
	for range 3 {
		podtest.Settle(cloud, a, b)
		ofA, ofB = ofA[offer(t, a, "backlog_full", ofA[:2]...):], ofB[offer(t, b, "backlog_full", ofB[:2]...):]
	}
	if podtest.Settle(cloud, a, b); offer(t, a, "", ofA[:3]...) != 3 || offer(t, b, "", ofB[:3]...) != 3 {
		t.Error("they wait for each other")
	}
}
