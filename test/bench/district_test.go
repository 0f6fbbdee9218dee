package bench

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/test/harness"
)

func BenchmarkDistrict(b *testing.B) {
	card := new(Scorecard)
	b.Cleanup(func() { card.Print(b, "Three terminals and a cloud of two pods each.") })
	bed := startSandbox(b).Bed(b)

	dir := b.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	harness.Check(b, os.WriteFile(in("year.yaml"), []byte(`{apiVersion: fusionsim.dev/v1alpha1, kind: District, metadata: {name: year},
  spec: {terminalName: fusion1, households: 94, shops: 6, clock: {start: "2026-01-01T00:00:00+08:00", duration: 8760h}}}`), 0o600))
	began := time.Now()
	bed.Kubectl("fusionsim", "simulate", "district", in("year.yaml"), "--readings="+in("readings.csv"), "--truth="+in("truth.csv"))
	took := time.Since(began)
	began = time.Now()
	size := rewrite(b, in("readings.csv")) + rewrite(b, in("truth.csv"))
	card.Judge("A year of 100 meters, without a cluster", "10 s", took <= 10*time.Second,
		"%s; %.1f times a plain copy of its %d MB", Show(took), took.Seconds()/time.Since(began).Seconds(), size/1e6)

	bed.Kubectl("apply", "--filename=examples/district.yaml")
	applied := time.Now()
	bed.AwaitCondition("District", "north", "Ready", metav1.ConditionTrue)
	ready := time.Since(applied)
	bed.Kubectl("wait", "--for=condition=Finished", "fsdi/north", "--timeout=5m")
	took = time.Since(applied)
	card.Judge("The example's day, from `kubectl apply` to `Finished`", "its clock's 60 s, and 10% more", took <= 66*time.Second,
		"%s, %.2f times the clock's; Ready after %s", Show(took), took.Seconds()/60, Show(ready))
}

// rewrite copies a file through this process's memory, and returns its size.
func rewrite(b *testing.B, name string) int64 {
	from, err := os.Open(name)
	harness.Check(b, err)
	defer from.Close()
	to, err := os.Create(name + ".copy")
	harness.Check(b, err)
	defer to.Close()
	size, err := io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from}) // The wrappers keep the kernel from doing it all.
	harness.Check(b, err)
	return size
}
