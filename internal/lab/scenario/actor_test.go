package scenario

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/lab/testbed"
)

// ailingServer is an API server that refuses some patches, and takes its time over the rest.
type ailingServer struct {
	client.Client
	refusals int
	delay    time.Duration
	taken    int
}

func (s *ailingServer) Patch(ctx context.Context, _ client.Object, _ client.Patch, _ ...client.PatchOption) error {
	if s.refusals--; s.refusals >= 0 {
		return errors.New("connection refused")
	}
	if !pace.Sleep(ctx, s.delay) {
		return ctx.Err()
	}
	s.taken++
	return nil
}

func actorAt(server *ailingServer) *actor {
	r := &runner{bed: &testbed.Bed{Kube: server}, scenario: new(v1alpha1.Scenario)}
	return r.newActor(new(phase), time.Now().Add(time.Hour))
}

func outageFor(length time.Duration) (s step) {
	s.Outage, s.For.Duration = &v1alpha1.OutageAction{Service: contract.ServiceRedis}, length
	return s
}

func TestAFaultThatIsAnnouncedAfterItsEndIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		if err := actorAt(&ailingServer{delay: time.Second}).act(t.Context(), outageFor(2*time.Second)); err != nil || time.Since(began) != 2*time.Second {
			t.Errorf("in time: got %v after %s", err, time.Since(began))
		}
		err := actorAt(&ailingServer{delay: 3 * time.Second}).act(t.Context(), outageFor(2*time.Second))
		if err == nil || !strings.Contains(err.Error(), "answered 1s after the action should have ended") {
			t.Errorf("too late: got %v", err)
		}
	})
}

func TestEndingAPhaseWaitsForTheAPIServer(t *testing.T) {
	for _, c := range []struct {
		name              string
		length, interrupt time.Duration // of the fault; and when the run is interrupted
		server            ailingServer
		wantTaken         int
		wantFailureAfter  time.Duration
	}{
		{name: "a fault that has ended needs no call", length: time.Second, interrupt: time.Hour},
		{name: "it is slow", interrupt: time.Hour, server: ailingServer{delay: time.Minute}, wantTaken: 1},
		{name: "it restarts", interrupt: time.Hour, server: ailingServer{refusals: 5}, wantTaken: 1},
		{name: "it never answers", interrupt: time.Hour, server: ailingServer{delay: time.Hour}, wantFailureAfter: undoPatience},
		{name: "an interrupt leaves time for it", server: ailingServer{delay: time.Second}, wantTaken: 1},
		{name: "an interrupt cuts the wait short", interrupt: time.Second, server: ailingServer{delay: time.Hour}, wantFailureAfter: time.Second + lastUndoPatience},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := new(ailingServer)
				a := actorAt(server)
				if err := a.act(t.Context(), outageFor(c.length)); err != nil {
					t.Fatal(err)
				}
				*server = c.server
				running, cancel := context.WithTimeout(t.Context(), c.interrupt)
				defer cancel()
				var failedAfter time.Duration
				if began := time.Now(); a.undoAll(running) != nil {
					failedAfter = time.Since(began)
				}
				if server.taken != c.wantTaken || failedAfter != c.wantFailureAfter {
					t.Errorf("the server took %d patches, want %d; it failed after %s, want %s", server.taken, c.wantTaken, failedAfter, c.wantFailureAfter)
				}
			})
		})
	}
}
