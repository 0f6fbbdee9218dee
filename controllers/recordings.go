package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
)

const (
	// byConfigMap indexes Devices by the ConfigMap that they replay.
	byConfigMap = "spec.telemetry.replay.configMapKeyRef.name"
	// recordingPoll is how soon a changed ConfigMap is noticed.
	recordingPoll = 2 * time.Second
)

func configMapOf(obj client.Object) []string {
	if spec := like(&v1alpha1.Device{}, obj).Spec.Telemetry.Replay; spec != nil {
		return []string{spec.ConfigMapKeyRef.Name}
	}
	return nil
}

// recordings holds the files that Devices replay, read once however many play them. It polls
// the version of each ConfigMap that is in use. A watch would need the right to list
// every ConfigMap of the cluster, and the memory to hold them.
type recordings struct {
	*cluster
	enqueue func(context.Context, ctrl.Request)

	mu         sync.Mutex
	configMaps map[client.ObjectKey]*parsedConfigMap

	// parsing lets one file be unpacked at a time, since each may take replay.MaxFile of memory.
	parsing sync.Mutex
}

// parsedConfigMap is one version of a ConfigMap, and the files of it that have been parsed.
type parsedConfigMap struct {
	mu     sync.Mutex
	source *corev1.ConfigMap      // nil until it is read; without a version if it doesn't exist
	files  map[string]*parsedFile // by key and options
	asked  time.Time
}

// askedLately covers the files of compact fleets, which have no Devices, and ask again at each pass.
func (p *parsedConfigMap) askedLately() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Since(p.asked) < 3*counterInterval
}

// parsedFile is a file as a recording, or the reason why it isn't one.
type parsedFile struct {
	recording replay.Recording
	digest    string
	status    *v1alpha1.ReplayStatus
	err       error
	uploads   singleflight.Group // by the pod's address
}

func newRecordings(c *cluster, enqueue func(context.Context, ctrl.Request)) *recordings {
	return &recordings{cluster: c, enqueue: enqueue, configMaps: map[client.ObjectKey]*parsedConfigMap{}}
}

// of returns a Device's file, which is empty if it replays nothing. The Device is named
// again when its ConfigMap changes, so a blockedError needs no retry.
func (r *recordings) of(ctx context.Context, device *v1alpha1.Device) (*parsedFile, error) {
	spec := device.Spec.Telemetry.Replay
	if spec == nil {
		return new(parsedFile), nil
	}
	key := client.ObjectKey{Namespace: device.Namespace, Name: spec.ConfigMapKeyRef.Name}
	r.mu.Lock()
	parsed := r.configMaps[key]
	if parsed == nil {
		parsed = &parsedConfigMap{files: map[string]*parsedFile{}}
		r.configMaps[key] = parsed
	}
	r.mu.Unlock()

	parsed.mu.Lock()
	defer parsed.mu.Unlock()
	if parsed.asked = time.Now(); parsed.source == nil {
		ctx, cancel := context.WithTimeout(ctx, claimTimeout)
		defer cancel()
		source := new(corev1.ConfigMap)
		if err := r.live.Get(ctx, key, source); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading ConfigMap %s: %w", key.Name, err)
		}
		parsed.source = source
	}
	options := optionsOf(spec)
	id := fmt.Sprintf("%q %#v", spec.ConfigMapKeyRef.Key, options)
	if parsed.files[id] == nil {
		r.parsing.Lock()
		defer r.parsing.Unlock()
		parsed.files[id] = parseFile(parsed.source, spec.ConfigMapKeyRef, options)
	}
	return parsed.files[id], parsed.files[id].err
}

func optionsOf(spec *v1alpha1.ReplaySpec) replay.Options {
	options := replay.Options{
		Encoding: spec.Encoding, Separator: spec.Separator, Decimal: spec.Decimal,
		SkipLines: int(spec.SkipLines), SkipLastLines: int(spec.SkipLastLines), Missing: spec.Missing, TextColumns: spec.TextColumns,
	}
	if spec.Time != nil {
		options.Time = replay.TimeOptions(*spec.Time)
	}
	return options
}

func parseFile(source *corev1.ConfigMap, ref v1alpha1.ConfigMapKeyRef, options replay.Options) *parsedFile {
	content, found := source.BinaryData[ref.Key] // where kubectl puts a file that isn't UTF-8
	if text, isText := source.Data[ref.Key]; isText {
		content, found = []byte(text), true
	}
	switch {
	case source.ResourceVersion == "":
		return &parsedFile{err: blocked(v1alpha1.ReasonRecordingNotFound, "ConfigMap %s does not exist", ref.Name)}
	case !found:
		return &parsedFile{err: blocked(v1alpha1.ReasonRecordingNotFound, "ConfigMap %s has no key %s", ref.Name, ref.Key)}
	}
	file, err := replay.Parse(content, options)
	if err != nil {
		return &parsedFile{err: blocked(v1alpha1.ReasonInvalidRecording, "%s in ConfigMap %s: %v", ref.Key, ref.Name, err)}
	}
	digest, err := file.Recording.Digest()
	return &parsedFile{recording: file.Recording, digest: digest, status: &v1alpha1.ReplayStatus{Rows: int32(file.Rows), Notes: file.Notes}, err: err}
}

// callWithFile makes a claim. It sends the recording only to a ledger that asks for it.
func callWithFile[In, Out any](ctx context.Context, pods *http.Client, to contract.Target, method contract.Method[In, Out], claim In, file *parsedFile) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	state, err := method.Call(ctx, pods, to, claim)
	if refusal, refused := errors.AsType[*problem.Error](err); !refused || file == nil || refusal.Reason != contract.RefusalRecordingNeeded {
		return state, err
	}
	// All the Devices of a fleet are asked at the same moment.
	if _, err, _ := file.uploads.Do(to.Address, func() (any, error) {
		return contract.RecordingMethod(file.recording).Call(ctx, pods, to, file.recording)
	}); err != nil {
		return state, err
	}
	return method.Call(ctx, pods, to, claim)
}

// Start keeps the parsed files current until ctx ends.
func (r *recordings) Start(ctx context.Context) error {
	for ticks := time.Tick(recordingPoll); ctx.Err() == nil; wait(ctx, ticks) {
		r.mu.Lock()
		configMaps := maps.Clone(r.configMaps)
		r.mu.Unlock()
		for key, parsed := range configMaps {
			if err := r.check(ctx, key, parsed); err != nil && ctx.Err() == nil {
				ctrl.LoggerFrom(ctx).Error(err, "Checking a recording", "configMap", key)
			}
		}
	}
	return nil
}

// check drops a ConfigMap that is out of use or out of date, and names the Devices that replay it.
func (r *recordings) check(ctx context.Context, key client.ObjectKey, parsed *parsedConfigMap) error {
	var devices v1alpha1.DeviceList
	list := func(limit client.Limit) error {
		return r.List(ctx, &devices, client.InNamespace(key.Namespace), client.MatchingFields{byConfigMap: key.Name}, client.UnsafeDisableDeepCopy, limit)
	}
	if err := list(1); err != nil {
		return err
	}
	if len(devices.Items) > 0 || parsed.askedLately() {
		if changed, err := r.hasChanged(ctx, key, parsed); err != nil || !changed {
			return err
		}
	}
	r.mu.Lock()
	delete(r.configMaps, key)
	r.mu.Unlock()
	// Listed after the drop, so that no Device can take the old file and be left out.
	err := list(0)
	for i := range devices.Items {
		r.enqueue(ctx, request(key.Namespace, devices.Items[i].Name))
	}
	return err
}

func (r *recordings) hasChanged(ctx context.Context, key client.ObjectKey, parsed *parsedConfigMap) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	now := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
	if err := r.live.Get(ctx, key, now); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	parsed.mu.Lock()
	defer parsed.mu.Unlock()
	return parsed.source != nil && parsed.source.ResourceVersion != now.ResourceVersion, nil
}
