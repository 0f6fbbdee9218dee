package simulator_test

import (
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/edge/simulator"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
	"github.com/fusionsim/fusionsim/internal/pod/writer"
	"github.com/fusionsim/fusionsim/test/podtest"
)

func TestMain(m *testing.M) { podtest.Main(m) }

// simulate is the duty to run a simulator. It counts the renewals of Leases.
func simulate(suspended bool, renewals *atomic.Int32) podtest.Duty {
	return func(p *podtest.Pod) writer.Duty {
		s := simulator.Simulator{
			Gate: p.Gate, ReadState: p.State.Read, Random: rand.New(rand.NewPCG(1, 1)), Now: time.Now,
			Suspended: func() bool { return suspended }, RenewLease: func(context.Context, string) { renewals.Add(1) },
		}
		return func(ctx context.Context, _ *writer.Term) { s.Run(ctx) }
	}
}

func TestOnlyItsOwnSimulatedDevicesSendReadingsAndTheGateCountsThem(t *testing.T) {
	g := podtest.NewGrid(t)
	g.Lead("b").Claim(podtest.NewClaim("elsewhere"))
	a := g.Lead("a", simulate(false, nil))
	suspended, external := podtest.NewClaim("suspended"), podtest.NewClaim("external")
	suspended.Suspend, external.PublicKey = true, podtest.PublicKey("external")
	a.Claim(suspended)
	a.Claim(external)
	a.Register("unclaimed", true)
	meter := a.Claim(podtest.NewClaim("meter"))

	podtest.Eventually(t, "ten readings", func() bool { return a.Device(meter).Sequence >= 10 })
	a.Stop()
	if want := map[string]int{"simulator recorded": len(a.Payloads(meter))}; !maps.Equal(a.Counts(), want) {
		t.Errorf("the gate has counted %v, want %v", a.Counts(), want)
	}
}

func TestADeviceComesBackOnlineWhileReadingsAreSuspended(t *testing.T) {
	var renewals atomic.Int32
	a := podtest.NewGrid(t).Lead("a", simulate(true, &renewals))
	claim := podtest.NewClaim("meter")
	claim.Lease = true
	meter := a.Claim(claim)
	a.Liveness.Reset()
	podtest.Eventually(t, "heartbeats, and renewals of its Lease", func() bool { return !a.Gate.LastHeard(meter).IsZero() && renewals.Load() >= 3 })

	a.Write(ledger.Write{Kind: journal.Offline, Device: meter})
	podtest.Eventually(t, "the device to be online", func() bool { return a.Device(meter).Online })
	if counts := a.Counts(); len(counts) > 0 {
		t.Errorf("the gate has counted %v", counts)
	}
}

func TestANewActiveLoadsADevicesRecordingAndPlaysIt(t *testing.T) {
	g := podtest.NewGrid(t)
	a := g.Lead("a")
	recording := replay.Recording{Columns: []string{"volts"}, Rows: [][]json.RawMessage{{[]byte("231")}, {[]byte("232")}}}
	podtest.Check(a.Gate.PutRecording(t.Context(), recording))
	claim := podtest.NewClaim("meter")
	claim.Recording = podtest.Must(recording.Digest())
	meter := a.Claim(claim)
	a.Stop()

	a = g.Lead("a", simulate(false, nil))
	podtest.Eventually(t, "the recording to end", func() bool { return a.Gate.ReplayHasEnded(meter) })
	if got := a.Payloads(meter); len(got) != 2 || !strings.Contains(got[0], `"volts":231`) || !strings.Contains(got[1], `"volts":232`) {
		t.Errorf("the readings are %s", got)
	}
}

func TestAReplayThatDoesntLoopSaysWhenItHasEnded(t *testing.T) {
	a := podtest.NewGrid(t).Lead("a", simulate(false, nil)).BeginTopLevel()
	recording := replay.Recording{Columns: []string{"kw"}, Rows: [][]json.RawMessage{{[]byte("1")}, {[]byte("2")}}}
	podtest.Check(a.Gate.PutRecording(t.Context(), recording))
	claim := podtest.NewClaim("player")
	claim.Recording = podtest.Must(recording.Digest())
	player := a.Claim(claim)
	podtest.Eventually(t, "the end", func() bool { return podtest.Must(a.Authority.Claim("player")).ReplayEnded })
	if played := a.Payloads(player); len(played) != 2 {
		t.Errorf("it has played %q", played)
	}
	claim.Loop = true
	a.Claim(claim)
	podtest.Eventually(t, "the next round", func() bool { return a.Device(player).Sequence > 2 && !a.Device(player).ReplayEnded })
}
