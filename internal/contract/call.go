package contract

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract/pinned"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
)

// HeaderOrigin names the origin that a call is meant for. Pod addresses are
// reused, so the pod that answers checks it.
const HeaderOrigin = "X-Origin"

// HeaderIncarnation keeps the pods from before a reset apart from those after it, which have the same keys.
const HeaderIncarnation = "X-Incarnation"

// Target is one pod's peer port.
type Target struct {
	Address string // host:port
	Origin  string
	Token   string // the ledger's peer token
	// Pin is what a client from NewClient expects of the pod.
	Pin pinned.Pin
	// Incarnation is set by a pod, and empty from those who hold no state of the ledger.
	Incarnation string
}

type pinKey struct{}

// NewClient returns a client that checks each new connection by the Pin of the Target that needs it. Later calls
// to the same address share that connection, so one client must not be given two origins for an address that may be forged.
func NewClient(dial pinned.Dial, idlePerPod int) *http.Client {
	return &http.Client{Transport: &http.Transport{ // with no proxy: pods are dialled by address
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			pin, _ := ctx.Value(pinKey{}).(pinned.Pin)
			return pin.Over(dial)(ctx, network, address)
		},
		MaxIdleConnsPerHost: idlePerPod, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
	}}
}

// Method is a call to a peer port, named by its path, with the types that it takes and gives.
//
// A pod of the first release ignores fields that it doesn't know. So what it must not misread goes
// by a path that has the element 2, for the log level. That pod has no such path, which gives problem.ErrUpgrading.
type Method[In, Out any] string

// The operator's calls. GetStatus is for any pod; the others are for a
// terminal's active, and a standby answers them with a Misdirected error.
const (
	GetStatus     Method[struct{}, Status]           = "/control/status"
	ClaimDevice   Method[Claim, ClaimState]          = "/control/claim"
	ClaimAtLevel2 Method[Claim, ClaimState]          = "/control/2/claim" // for a Claim that the first release would misread
	ReleaseDevice Method[Release, struct{}]          = "/control/release"
	PutRecording  Method[replay.Recording, struct{}] = "/control/recording"
	ListClaims    Method[ClaimsQuery, Claims]        = "/control/claims"
)

// PutPackedRecording is PutRecording for a recording that needs log level 2.
const PutPackedRecording Method[replay.Recording, struct{}] = "/control/2/recording"

// RecordingMethod returns the call that stores a recording.
func RecordingMethod(r replay.Recording) Method[replay.Recording, struct{}] {
	if r.Packed != nil {
		return PutPackedRecording
	}
	return PutRecording
}

// Call makes the call. A refusal by the pod is a *problem.Error; any other error
// leaves the outcome unknown.
func (m Method[In, Out]) Call(ctx context.Context, client *http.Client, to Target, in In) (Out, error) {
	var out Out
	resp, err := to.Post(ctx, client, string(m), in)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&out); err != nil {
		return out, fmt.Errorf("reading the answer of %s: %w", to.Address, err)
	}
	return out, nil
}

// Post sends in as JSON. It returns the response, to be closed by the caller, only if it is a success.
func (t Target) Post(ctx context.Context, client *http.Client, path string, in any) (*http.Response, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(context.WithValue(ctx, pinKey{}, t.Pin), http.MethodPost, "http://"+t.Address+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+t.Token)
	req.Header.Set(HeaderOrigin, t.Origin)
	req.Header.Set(HeaderIncarnation, t.Incarnation)
	resp, err := client.Do(req)
	if err != nil || resp.StatusCode == http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	refusal := new(problem.Error)
	if err := json.NewDecoder(resp.Body).Decode(refusal); err != nil || refusal.Class == 0 {
		if resp.StatusCode == http.StatusNotFound && strings.Contains(path, "/2/") {
			return nil, problem.ErrUpgrading
		}
		return nil, fmt.Errorf("%s answered %s, and is not a fusionsim pod", t.Address, resp.Status)
	}
	return nil, refusal
}
