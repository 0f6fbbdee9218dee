package scenario

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/lab/apiclient"
	"github.com/fusionsim/fusionsim/internal/lab/commands"
	"github.com/fusionsim/fusionsim/internal/lab/load"
	"github.com/fusionsim/fusionsim/internal/meters/command"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/operator/undo"
)

const (
	// grace is how long after its phase's planned end an action without a for ends by itself. The runner ends it sooner, once it has taken the figures.
	grace = 15 * time.Second
	// checkPatience bounds the asking of one source of figures, and so how long the page may show a phase after its end.
	checkPatience    = 5 * time.Minute
	handoverPatience = 30 * time.Second
	// The API server has undoPatience to end a phase's actions, but only lastUndoPatience once the run is ending, which is within the pod's grace.
	undoPatience     = 2 * time.Minute
	lastUndoPatience = 10 * time.Second
)

// actor carries out one phase's actions, and undoes them.
type actor struct {
	*runner
	end time.Time // the phase's planned one

	mu        sync.Mutex
	playing   contract.Playing
	changed   []client.Object
	sent, ran int64 // commands, and those of them that succeeded
}

func (r *runner) newActor(p *phase, end time.Time) *actor {
	return &actor{runner: r, end: end, playing: contract.Playing{Scenario: r.scenario.Name, UID: string(r.scenario.UID), Phase: p.Name, Until: end.Add(checkPatience)}}
}

// act returns when the action is over. One that lasts until the phase ends is then still in force.
func (a *actor) act(ctx context.Context, s step) (err error) {
	until := a.end.Add(grace)
	if s.For.Duration > 0 {
		until = time.Now().Add(s.For.Duration)
	}
	var changed client.Object
	switch {
	case s.Crash != nil, s.Freeze != nil, s.Switchover != nil:
		return a.failActive(ctx, s)
	case s.Releases != nil:
		return a.release(ctx, s.Releases)
	case s.Command != nil:
		return a.command(ctx, s.Command)
	case s.Incident != nil:
		return a.incident(ctx, s.Incident)
	case s.Partition != nil:
		err = a.announce(ctx, contract.Fault{Terminal: s.Partition.Terminal, Partitioned: true, Until: until})
	case s.Delay != nil:
		err = a.announce(ctx, contract.Fault{Terminal: s.Delay.Terminal, Delay: s.Delay.By.Duration, Until: until})
	case s.Behavior != nil:
		err = a.announce(ctx, contract.Fault{Terminal: s.Behavior.Terminal, Behavior: string(s.Behavior.As), Until: until})
	case s.Outage != nil:
		err = a.announce(ctx, contract.Fault{Service: s.Outage.Service, Silent: s.Outage.Silent, Until: until})
	default:
		changed, err = a.change(ctx, s, until)
	}
	switch late := time.Since(until); {
	case err != nil:
		return err
	case late > 0: // A phase must not pass on a fault that it never had.
		return fmt.Errorf("the runner could not keep up: the API server answered %s after the action should have ended", late.Round(time.Millisecond))
	case s.For.Duration == 0 || !pace.Sleep(ctx, -late) || changed == nil:
		return nil
	}
	return undo.Apply(ctx, a.bed.Kube, a.bed.Kube, changed, func(r undo.Record) bool { return r.UID == a.playing.UID && r.Action == s.id })
}

func (a *actor) failActive(ctx context.Context, s step) error {
	o, err := a.bed.Origin(ctx, cmp.Or(s.Crash, s.Freeze, s.Switchover).Terminal)
	if err != nil {
		return err
	}
	if s.Switchover != nil {
		_, err := o.Promote(ctx, contract.AnyPod, handoverPatience)
		return err
	}
	active, err := o.AwaitActive(ctx)
	if err != nil {
		return err
	}
	return o.Halt(ctx, active.Pod, contract.HaltOrder{Freeze: s.For.Duration})
}

// announce tells the pods of the phase, and of any new faults, through the Ledger's annotation.
func (a *actor) announce(ctx context.Context, faults ...contract.Fault) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.playing.Faults = append(slices.DeleteFunc(a.playing.Faults, func(f contract.Fault) bool { return time.Now().After(f.Until) }), faults...)
	text, _ := json.Marshal(a.playing) // it holds nothing that JSON can't
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]string{contract.AnnotationScenario: string(text)}}})
	return a.bed.Kube.Patch(ctx, &v1alpha1.Ledger{ObjectMeta: metav1.ObjectMeta{Name: a.bed.LedgerName}}, client.RawPatch(types.MergePatchType, patch))
}

func (a *actor) change(ctx context.Context, s step, until time.Time) (client.Object, error) {
	var target client.Object = &v1alpha1.Ledger{ObjectMeta: metav1.ObjectMeta{Name: a.bed.LedgerName}}
	to := string(s.CacheMode)
	if scale := s.Scale; scale != nil {
		to, target = strconv.Itoa(int(scale.Replicas)), &v1alpha1.FusionTerminal{ObjectMeta: metav1.ObjectMeta{Name: scale.Terminal}}
		if scale.Fleet != "" {
			target = &v1alpha1.DeviceFleet{ObjectMeta: metav1.ObjectMeta{Name: scale.Fleet}}
		}
	}
	a.mu.Lock()
	a.changed = append(a.changed, target.DeepCopyObject().(client.Object)) // first, since a write that fails may yet have happened
	a.mu.Unlock()
	return target, undo.Change(ctx, a.bed.Kube, target, undo.Record{Scenario: a.scenario.Name, UID: a.playing.UID, Action: s.id, To: to, Until: until})
}

func (a *actor) release(ctx context.Context, given []v1alpha1.ScenarioRelease) error {
	list, err := releasesOf(given)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, load.Patience)
		defer cancel()
		_, err = a.api.Do(ctx, apiclient.Request{Method: http.MethodPut, Path: "/api/releases", Header: http.Header{"Idempotency-Key": {rand.Text()}}, Body: list, Timeout: load.Timeout}, nil)
	}
	return err
}

func (a *actor) command(ctx context.Context, c *v1alpha1.CommandAction) error {
	order, selector, err := orderOf(c)
	if err != nil {
		return err
	}
	targets, err := commands.Targets(ctx, a.bed, a.bed.LedgerName, c.Device, selector)
	if err != nil {
		return err
	}
	all := commands.Send(ctx, a.api, order, targets, true)
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, sent := range all {
		if sent.Error != "" {
			return fmt.Errorf("device %s: %s", sent.DeviceName, sent.Error)
		}
		if a.sent++; sent.Status == journal.Succeeded.String() {
			a.ran++
		}
	}
	return nil
}

// incident goes to the district's transformer as a command, so the District's spec stays as its owner wrote it.
func (a *actor) incident(ctx context.Context, i *v1alpha1.IncidentAction) error {
	order := commands.Order{Name: command.Incident, Timeout: 30 * time.Second}
	text, err := json.Marshal(i.Incident)
	if err := cmp.Or(err, json.Unmarshal(text, &order.Params)); err != nil {
		return err
	}
	targets, err := commands.Targets(ctx, a.bed, a.bed.LedgerName, district.DeviceName(i.District, registry.TransformerPlace), nil)
	if err != nil {
		return err
	}
	if sent := commands.Send(ctx, a.api, order, targets, true)[0]; sent.Status != journal.Succeeded.String() {
		return fmt.Errorf("district %s has not taken the incident: %s", i.District, cmp.Or(sent.Error, sent.Status+" "+string(sent.Result)))
	}
	return nil
}

func (a *actor) addFigures(v values) {
	a.mu.Lock()
	defer a.mu.Unlock()
	none := unless(a.sent, "no command was sent in this phase")
	v.set("commands.sent", a.sent, none)
	v.set("commands.succeeded", a.ran, none)
	v.set("commands.failed", a.sent-a.ran, none)
}

// undoAll ends what is still in force. It outlasts an interrupt, and what it can't do, the operator will.
func (a *actor) undoAll(running context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(running), undoPatience)
	defer cancel()
	defer context.AfterFunc(running, func() { time.AfterFunc(lastUndoPatience, cancel) })()

	// A fault that is past its deadline has ended by itself.
	inForce := slices.ContainsFunc(a.playing.Faults, func(f contract.Fault) bool { return time.Now().Before(f.Until) })
	changed := a.changed
	a.playing.Faults, a.changed = nil, nil
	return retry.OnError(tries, func(error) bool { return ctx.Err() == nil }, func() (err error) {
		if inForce {
			err = a.announce(ctx)
		}
		for _, target := range changed {
			err = errors.Join(err, undo.Apply(ctx, a.bed.Kube, a.bed.Kube, target, func(r undo.Record) bool { return r.UID == a.playing.UID }))
		}
		if err != nil {
			return fmt.Errorf("ending its actions: %w", err)
		}
		return nil
	})
}
