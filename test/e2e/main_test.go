// Package e2e tests fusionsim from outside, as its users meet it. The same tests
// run in the sandbox (make test) and on a real kubelet (make test-cluster).
package e2e

import (
	"testing"

	"github.com/fusionsim/fusionsim/test/harness"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) { harness.Main(m, &cluster, harness.Options{}) }

// ledgerView is what an origin shows of the ledger.
type ledgerView struct {
	Summary struct {
		Total  int            `json:"tx_total"`
		Tips   int            `json:"tip_count"`
		Counts map[string]int `json:"counts"`
	} `json:"summary"`
	Transactions []harness.Transaction `json:"transactions"`
}

const cloudLedger = "/api/cloud/ledger"

func terminalLedger(terminal string) string { return "/api/fusions/" + terminal + "/ledger" }
