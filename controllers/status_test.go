package controllers

import (
	"fmt"
	"testing"

	"github.com/fusionsim/fusionsim/internal/fault"
)

// An error that a reconciler returns is logged as one.
func TestACallThatMeetsAHandoverIsRetriedQuietly(t *testing.T) {
	for class, quiet := range map[fault.Class]bool{fault.Misdirected: true, fault.Internal: false} {
		next, err := result(0, fmt.Errorf("retiring a device: %w", fault.New(class, "refused", "the pod refused")))
		if (err == nil) != quiet || (next.RequeueAfter > 0) != quiet {
			t.Errorf("a %d gives %+v and %v", class, next, err)
		}
	}
}
