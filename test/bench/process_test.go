package bench

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/fusionsim/fusionsim/test/harness"
)

// age is how long a process has run. Its start is in hundredths of a second since the machine's.
func age(tb testing.TB, p procfs.Proc) time.Duration {
	stat, err := p.Stat()
	harness.Check(tb, err)
	text, err := os.ReadFile("/proc/uptime")
	harness.Check(tb, err)
	var uptime float64
	_, err = fmt.Sscan(string(text), &uptime)
	harness.Check(tb, err)
	return time.Duration((uptime - float64(stat.Starttime)/100) * float64(time.Second))
}

func cpuSeconds(tb testing.TB, p procfs.Proc) float64 {
	stat, err := p.Stat()
	harness.Check(tb, err)
	return stat.CPUTime()
}
