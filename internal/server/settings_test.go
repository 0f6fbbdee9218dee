package server

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/dag"
	"github.com/fusionsim/fusionsim/internal/httpapi"
	"github.com/fusionsim/fusionsim/internal/replication"
	"github.com/fusionsim/fusionsim/internal/view"
)

func TestASpecReachesThePartsThatUseIt(t *testing.T) {
	of := func(spec string) *settings {
		var ledger v1alpha1.Ledger
		if err := yaml.UnmarshalStrict([]byte(spec), &ledger.Spec); err != nil {
			t.Fatal(err)
		}
		return newSettings(&ledger, v1alpha1.FailoverSpec{}, map[string]replication.Link{"near": {Delay: time.Second}, "far": {Delay: 2 * time.Second}})
	}
	for name, c := range map[string]struct{ got, want any }{
		"a walk": {
			of(`consensus: {tipSelection: Weighted, alpha: 0.7, identityBias: 2, rescue: false}`).rule("near"),
			dag.Rule{Selection: dag.Weighted, Alpha: 0.7, Bias: 2},
		},
		"overdue, by the way to the farthest terminal": {of(`{}`).rule("near"), dag.Rule{Overdue: 31 * time.Second}},
		"lifetimes": {
			of(`cache: {ttl: {health: 1s, topology: 2s, cloudLedger: 3s, fusionList: 4s, fusionLedger: 5s, deviceList: 6s}}`).views.TTL,
			map[view.Kind]time.Duration{
				view.HealthView: time.Second, view.TopologyView: 2 * time.Second, view.CloudLedgerView: 3 * time.Second,
				view.FusionsView: 4 * time.Second, view.TerminalLedgerView: 5 * time.Second, view.DevicesView: 6 * time.Second,
			},
		},
		"closed":     {of(`api: {anonymous: None}`).anonymous, httpapi.Access{}},
		"by default": {of(`{}`).anonymous, httpapi.Access{Read: true}},
		"open":       {of(`api: {anonymous: ReadWrite}`).anonymous, httpapi.Access{Read: true, Write: true}},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
