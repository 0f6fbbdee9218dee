package harness

import (
	"testing"
	"time"
)

// Patience bounds every wait. It is meant for a busy machine, and says nothing about speed.
const Patience = 3 * time.Minute

const pollPeriod = 100 * time.Millisecond

// Eventually waits until check returns nil. The failure reads "waited for WHAT", with the last error.
func Eventually(tb testing.TB, what string, check func() error) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(pollPeriod) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("waited %s for %s: %v", Patience, what, err)
		}
	}
}

// Consistently fails the test if check returns an error at any time in the period.
func Consistently(tb testing.TB, what string, period time.Duration, check func() error) {
	tb.Helper()
	for deadline := time.Now().Add(period); time.Now().Before(deadline); time.Sleep(pollPeriod) {
		if err := check(); err != nil {
			tb.Fatalf("expected %s: %v", what, err)
		}
	}
}

// Check fails the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
