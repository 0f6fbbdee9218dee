package memory

import (
	"math"
	"testing"
)

func TestTheLimitFollowsTheLiveHeapWithinTheContainers(t *testing.T) {
	const mib, none = 1 << 20, math.MaxInt64
	for _, c := range []struct{ live, container, want int64 }{
		{10 * mib, none, 128 * mib},
		{200 * mib, none, 324 * mib},
		{10 * mib, 100 * mib, 85 * mib},
		{200 * mib, 300 * mib, 255 * mib},
	} {
		if got := softLimit(c.live, c.container); got != c.want {
			t.Errorf("with %d MiB live and a limit of %d: %d MiB, want %d", c.live/mib, c.container/mib, got/mib, c.want/mib)
		}
	}
}
