package controllers

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
)

// scriptedPod is a Pod whose peer port says what the test tells it to, so that
// a test can hold a state that a real pod only passes through. The end-to-end
// tests run the operator against real pods.
type scriptedPod struct {
	lab                   *lab
	name, object, address string

	mu        sync.Mutex
	status    contract.Status
	claims    map[string]contract.ClaimState
	refusal   *problem.Error // the answer to any claim
	slowCloud bool           // leaves new claims unconfirmed
	asked     map[string]int // by path
	released  []contract.Release
	reports   []contract.LevelReport
}

// startPod does what a ReplicaSet and a kubelet would do with the template of the named Deployment.
func (l *lab) startPod(deployment, name string) *scriptedPod {
	l.Helper()
	template := await[appsv1.Deployment](l, deployment).Spec.Template
	token := string(await[corev1.Secret](l, deployment).Data[contract.EnvPeerToken])
	ip := fmt.Sprintf("127.3.%d.%d", rand.IntN(256), 1+rand.IntN(254))
	fine := contract.Check{OK: true, Reason: "Connected", Message: "it answers"}
	p := &scriptedPod{
		lab: l, name: name, object: deployment, address: net.JoinHostPort(ip, strconv.Itoa(contract.PeerPort)),
		status: contract.Status{Pod: name, Storage: fine, Cache: fine, PublicKey: "key"},
		claims: map[string]contract.ClaimState{}, asked: map[string]int{},
	}
	listener, err := new(net.ListenConfig).Listen(l.Context(), "tcp", p.address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return l.startPod(deployment, name)
	}
	l.must(err)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var answer any = problem.New(problem.Unauthorized, "unauthorized", "wrong token or origin")
		if req.Header.Get("Authorization") == "Bearer "+token && req.Header.Get(contract.HeaderOrigin) == template.Labels[contract.LabelOrigin] {
			answer = p.answer(req)
		}
		if refusal, refused := answer.(*problem.Error); refused {
			w.WriteHeader(int(refusal.Class))
		}
		_ = json.NewEncoder(w).Encode(answer)
	})}
	var wg sync.WaitGroup
	wg.Go(func() { _ = server.Serve(listener) })
	l.Cleanup(func() { _ = server.Close(); wg.Wait() })

	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = l.namespace, name
	l.must(admin.Create(l.Context(), pod))
	running := clone(pod)
	running.Status.Phase, running.Status.PodIP = corev1.PodRunning, ip
	running.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	l.must(admin.Status().Patch(l.Context(), running, client.MergeFrom(pod)))
	return p
}

func (p *scriptedPod) answer(req *http.Request) any {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked[req.URL.Path]++
	if req.URL.Path == string(contract.GetStatus) {
		return p.status
	}
	if !p.status.Active {
		return problem.New(problem.Misdirected, "not_active", "this pod is a standby")
	}
	var in struct {
		contract.Claim
		contract.ClaimsQuery
		contract.LevelReport
		GUID string `json:"guid"`
	}
	if err := json.NewDecoder(req.Body).Decode(&in); err != nil {
		return problem.From(err)
	}
	switch req.URL.Path {
	case string(contract.ClaimDevice), string(contract.ClaimAtLevel2):
		if p.refusal != nil {
			return p.refusal
		}
		p.claims[in.Name] = contract.ClaimState{
			Name: in.Name, Revision: in.Revision, GUID: "guid-of-" + in.Identity, RegistrationTx: "tx",
			Confirmed: in.AutoConfirm && !p.slowCloud, Weight: 1, Threshold: 30, Online: !in.Suspend,
		}
		return p.claims[in.Name]
	case string(contract.ReportLevels):
		p.reports = append(p.reports, in.LevelReport)
		p.status.Level = max(p.status.Level, slices.Min(slices.Collect(maps.Values(in.Reads))))
		return p.status.Level
	case string(contract.ReleaseDevice):
		p.released = append(p.released, contract.Release{Name: in.Name, GUID: in.GUID})
		delete(p.claims, in.Name)
		return struct{}{}
	}
	if version := fmt.Sprint(p.claims); version != in.Version {
		return contract.Claims{Version: version, Devices: slices.Collect(maps.Values(p.claims))}
	}
	return contract.Claims{Version: in.Version, Unchanged: true}
}

// with reads or changes the script.
func (p *scriptedPod) with(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *scriptedPod) changeClaim(name string, change func(*contract.ClaimState)) {
	p.with(func() {
		state := p.claims[name]
		change(&state)
		p.claims[name] = state
	})
}

func (p *scriptedPod) promote(epoch uint64) *scriptedPod {
	p.lab.Helper()
	p.with(func() { p.status.Active, p.status.Epoch = true, epoch })
	lease := await[coordinationv1.Lease](p.lab, p.object)
	held := clone(lease)
	held.Spec.HolderIdentity = &p.name
	metav1.SetMetaDataAnnotation(&held.ObjectMeta, contract.AnnotationAddress, p.address)
	metav1.SetMetaDataAnnotation(&held.ObjectMeta, contract.AnnotationEpoch, strconv.FormatUint(epoch, 10))
	p.lab.must(admin.Patch(p.lab.Context(), held, client.MergeFrom(lease)))
	return p
}

func (p *scriptedPod) calls(path string) (n int) {
	p.with(func() { n = p.asked[path] })
	return n
}

// awaitCalls lets the operator go round n more times, which is how a test sees that nothing else happens.
func (p *scriptedPod) awaitCalls(path string, n int) {
	p.lab.Helper()
	want := p.calls(path) + n
	p.lab.eventually(func() error {
		if got := p.calls(path); got < want {
			return fmt.Errorf("%s has had %d calls of %s, want %d", p.name, got, path, want)
		}
		return nil
	})
}
