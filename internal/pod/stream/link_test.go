package stream

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

func TestGroupsLeaveALinkInOrderAndInTime(t *testing.T) {
	link := Link{Delay: 30 * time.Millisecond, Jitter: 5 * time.Millisecond}.Then(Link{Delay: 20 * time.Millisecond, Jitter: 15 * time.Millisecond})
	var l line
	var arrived uint64
	took := map[uint64]bool{}
	for ms := uint64(0); arrived < 1000; ms++ {
		now := time.UnixMilli(int64(ms))
		if ms%5 == 0 {
			l.enter([]journal.Group{{Head: journal.Head{Position: ms / 5}}}, link, now)
		}
		for _, g := range l.leave(nil, now) {
			if spent := ms - 5*arrived; g.Head.Position != arrived || spent < 50 || spent > 70 {
				t.Fatalf("group %d came as number %d, after %d ms", g.Head.Position, arrived, spent)
			}
			took[ms-5*arrived] = true
			arrived++
		}
	}
	if len(took) < 15 {
		t.Errorf("the jitter gave only these delays: %v", took)
	}
}

func TestALineHoldsOnlySoManyBytes(t *testing.T) {
	var l line
	now, link := time.Now(), Link{Delay: time.Minute}
	groups := slices.Repeat([]journal.Group{{Bodies: [][]byte{make([]byte, maxLineBytes/4)}}}, 10)
	for range 2 {
		l.enter(groups, link, now)
		if arrived := l.leave(nil, now.Add(link.Delay)); len(arrived) != 4 {
			t.Errorf("%d groups arrive, want the 4 that fit", len(arrived))
		}
	}
}

func TestAQuietBufferKeepsOnlyItsNewestGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Buffer
		for position := range uint64(3) {
			b.Add(journal.Group{Head: journal.Head{Position: position}})
		}
		for _, want := range []int{3, 1, 1} {
			if groups, cursor := b.since(0, nil); len(groups) != want || groups[want-1].Head.Position != 2 || cursor != 3 {
				t.Errorf("it has %+v, up to %d; want the last %d", groups, cursor, want)
			}
			time.Sleep(2 * maxAge)
		}
	})
}

func TestWithheldGroupsLeaveAtTheReleaseOrWhenTheWithholdingEnds(t *testing.T) {
	var l line
	for _, step := range []struct {
		second, hold   int64
		enter, arrived int
	}{{1, 10, 2, 0}, {9, 10, 1, 0}, {10, 10, 1, 3}, {12, 10, 0, 0}, {13, 0, 0, 1}} {
		now := time.Unix(step.second, 0)
		l.enter(make([]journal.Group, step.enter), Link{Hold: time.Duration(step.hold) * time.Second}, now)
		if got := len(l.leave(nil, now)); got != step.arrived {
			t.Errorf("at %d s, %d arrive", step.second, got)
		}
	}
}
