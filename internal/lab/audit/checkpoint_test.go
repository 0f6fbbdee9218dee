package audit_test

import (
	"bytes"
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
	"github.com/fusionsim/fusionsim/test/podtest"
)

// checkpointOf saves a checkpoint, and reads it back as an editor on Windows would leave it.
func checkpointOf(g *podtest.Grid) *audit.Checkpoint {
	var file bytes.Buffer
	podtest.Check(podtest.Must(verify(logs(g, contract.Filter{}))).Checkpoint.Write(&file))
	return podtest.Must(audit.ReadCheckpoint(strings.NewReader("\ufeff" + strings.ReplaceAll(file.String(), "\n", "\r\n"))))
}

func expectSince(t *testing.T, earlier *audit.Checkpoint, g *podtest.Grid, want string) {
	t.Helper()
	scope, items := logs(g, contract.Filter{})
	keys := map[string]ed25519.PublicKey{}
	for name := range scope.Origins {
		keys[name] = podtest.Key(name).Public().(ed25519.PublicKey)
	}
	if _, err := audit.VerifySince(earlier, scope, items, keys); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestACheckpointFindsALogThatHasLostItsEndOrWasRewritten(t *testing.T) {
	g := podtest.NewGrid(t)
	a := g.Lead("a")
	meter := a.Register("meter", true)
	a.Report(meter, 5)
	first := checkpointOf(g)
	a.Report(meter, 3)
	second := checkpointOf(g)
	expectSince(t, first, g, "")
	expectSince(t, second, g, "")

	a.Stop()
	g.Exec("DELETE FROM entries WHERE position > 7")
	g.Exec("DELETE FROM snapshots")
	expectSince(t, nil, g, "")
	expectSince(t, first, g, "")
	expectSince(t, second, g, "entry a:8: it is missing")

	g.Lead("a").Report(meter, 5)
	expectSince(t, first, g, "")
	expectSince(t, second, g, "entry a:9: the log up to here is not the one that the checkpoint saw")

	head := first.Heads["a"]
	head.Hash[0]++
	first.Heads["a"] = head
	expectSince(t, first, g, "not signed")
}

func TestACheckpointThatRetentionHasPassedProvesNothing(t *testing.T) {
	g := podtest.NewGrid(t)
	cloud, a, b, meter := history(g)
	old := checkpointOf(g)
	for range 3 {
		a.Report(meter, 10)
		b.CatchUp()
		podtest.SaveSnapshots(cloud, a, b)
	}
	recent := checkpointOf(g)
	cloud.CutAt(time.Microsecond)
	expectSince(t, recent, g, "")
	expectSince(t, old, g, "retention has taken the log of a")
}

func TestAnotherFileIsNoCheckpoint(t *testing.T) {
	for text, want := range map[string]string{"": "not a checkpoint", `{"receipt": 1}`: "not a checkpoint", `{"checkpoint": 1, "heads": {}}`: "not a checkpoint", `{"checkpoint": 2, "heads": {}}`: "format 2"} {
		if _, err := audit.ReadCheckpoint(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
