package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/infra/outage"
)

func TestAScenariosFaultsEndAtTheirDeadlinesWithNobodysHelp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var redis outage.Switch
		s := &server{config: Config{Ledger: "grid", Origin: contract.Cloud}}
		s.settings.config, s.settings.outages = &s.config, map[string]*outage.Switch{contract.ServiceRedis: &redis}
		in := func(seconds int) time.Time { return time.Now().Add(time.Duration(seconds) * time.Second) }
		text, _ := json.Marshal(contract.Playing{Scenario: "test", Phase: "one", Until: in(40), Faults: []contract.Fault{
			{Terminal: "north", Partitioned: true, Until: in(10)}, {Service: contract.ServiceRedis, Until: in(20)}, {Terminal: "north", Delay: time.Second, Until: in(30)},
			{Terminal: "north", Behavior: "withhold", Until: in(20)},
		}})
		north := v1alpha1.FusionTerminal{ObjectMeta: metav1.ObjectMeta{Name: "north"}}
		north.Spec.LedgerName, north.Spec.Link.Delay.Duration = "grid", 2*time.Second
		north.Spec.Behavior = "lazy"
		s.settings.update(&v1alpha1.Ledger{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{contract.AnnotationScenario: string(text)}}}, []v1alpha1.FusionTerminal{north})

		for _, want := range []string{
			"one {3s 0s true 0s 10s} withhold InjectedOutage true", "one {3s 0s false 0s 10s} withhold InjectedOutage true",
			"one {3s 0s false 0s 0s} lazy  false", "one {2s 0s false 0s 0s} lazy  false", " {2s 0s false 0s 0s} lazy  false",
		} {
			var status contract.Status
			s.describeScenario(&status)
			_, err := redis.Dial(t.Context(), "none", "")
			if got := fmt.Sprintf("%s %v %s %s %v", status.Phase, s.settings.get().link(contract.Cloud, "north"), s.settings.get().rule("north").Behavior, status.Cache.Reason, errors.Is(err, outage.ErrInjected)); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			time.Sleep(10 * time.Second)
			synctest.Wait()
		}
	})
}

func TestOnlyWhatWasMadeDuringAPartitionCanSlipPastIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{config: Config{Ledger: "grid", Origin: contract.Cloud}, infra: Infrastructure{Now: time.Now}}
		s.settings.config = &s.config
		north := v1alpha1.FusionTerminal{ObjectMeta: metav1.ObjectMeta{Name: "north"}, Spec: v1alpha1.FusionTerminalSpec{LedgerName: "grid"}}
		var made []time.Time
		for _, partitioned := range []bool{false, true, true} {
			north.Spec.Link.Partitioned = partitioned
			s.settings.update(new(v1alpha1.Ledger), []v1alpha1.FusionTerminal{north})
			made = append(made, time.Now().Add(time.Second))
			time.Sleep(2 * time.Second)
		}
		for i, at := range made {
			s.countSlipped("north", at, 1<<i)
			s.countSlipped(contract.Cloud, at, 100)
		}
		if got := s.slipped.Load(); got != 2+4 {
			t.Errorf("it counts %d", got)
		}
	})
}
