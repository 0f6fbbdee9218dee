package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/contract/pinned"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
)

// Hold is how long a call waits for an origin to have an active. It covers a
// takeover on missed renewals, at the default settings.
const Hold = 6 * time.Second

const maxCall = 2 * replay.MaxRecording // the largest thing that is sent

// idleConnections is how many connections to one pod are kept for later calls.
const idleConnections = 128

// Network is one pod's end of the peer port.
type Network struct {
	Directory

	Origin  string // this pod's
	Address string // of this pod's peer port

	credentials Credentials
	dial        pinned.Dial
	clients     sync.Map // of *http.Client, by origin: a connection that was checked for one must not serve another
	mux         http.ServeMux

	incarnation atomic.Pointer[string]
	firstLevel  atomic.Int32
}

// NewNetwork returns the network of the pod at an address. dial must give up within about a second.
func NewNetwork(origin, address string, credentials Credentials, dial pinned.Dial) *Network {
	n := &Network{Origin: origin, Address: address, credentials: credentials, dial: dial}
	n.incarnation.Store(new(string))
	return n
}

func (n *Network) client(origin string) *http.Client {
	client, ok := n.clients.Load(origin)
	if !ok {
		client, _ = n.clients.LoadOrStore(origin, contract.NewClient(n.dial, idleConnections))
	}
	return client.(*http.Client)
}

// Close closes the connections that are not in use.
func (n *Network) Close() {
	for _, client := range n.clients.Range {
		client.(*http.Client).CloseIdleConnections()
	}
}

// Join says which incarnation of the ledger this pod holds, and at which log level that was made. Until then it answers no other pod.
func (n *Network) Join(incarnation uint32, firstLevel int) {
	n.firstLevel.Store(int32(firstLevel))
	n.incarnation.Store(new(fmt.Sprint(incarnation)))
}

// Post sends a request to a pod of an origin, as contract.Target.Post does.
func (n *Network) Post(ctx context.Context, origin, address, path string, in any) (*http.Response, error) {
	target, err := n.target(origin, address)
	if err != nil {
		return nil, err
	}
	return target.Post(ctx, n.client(origin), path, in)
}

// Call makes one call to a pod of an origin.
func Call[In, Out any](ctx context.Context, n *Network, origin, address string, method contract.Method[In, Out], in In) (out Out, _ error) {
	target, err := n.target(origin, address)
	if err != nil {
		return out, err
	}
	return method.Call(ctx, n.client(origin), target, in)
}

// ServeHTTP serves the peer port.
func (n *Network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch theirs, err := r.Header.Get(contract.HeaderIncarnation), n.admit(r); {
	case err != nil:
		refuse(w, err)
	case r.Header.Get(contract.HeaderOrigin) != n.Origin:
		refuse(w, problem.New(problem.Misdirected, "wrong_origin", "%s is a pod of %s", n.Address, n.Origin))
	case theirs != "" && theirs != *n.incarnation.Load():
		refuse(w, problem.New(problem.Misdirected, "wrong_incarnation", "%s is starting, or a reset has come between it and this pod", n.Address))
	default:
		n.mux.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, err error) {
	f := problem.From(err)
	w.WriteHeader(int(f.Class))
	_ = json.NewEncoder(w).Encode(f) // fails only if the caller has gone
}

// Admit returns once the pod has room for a call whose body has this size. leave gives the room back.
type Admit func(ctx context.Context, size int64) (leave func(), err error)

// Stream serves a path whose handler writes the response itself. It may return
// an error only before it has written anything. A call's body is read only once it has been admitted.
func Stream[In any](n *Network, path string, serve func(context.Context, In, http.ResponseWriter) error, admissions ...Admit) {
	n.mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		for _, admit := range admissions {
			leave, err := admit(r.Context(), r.ContentLength)
			if err != nil {
				refuse(w, err)
				return
			}
			defer leave()
		}
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCall)).Decode(&in); err != nil {
			refuse(w, problem.New(problem.Invalid, "invalid_call", "%s: %v", path, err))
		} else if err := serve(r.Context(), in, w); err != nil {
			refuse(w, err)
		}
	})
}

// Remote runs a method on an origin's active, wherever that is. It repeats the
// call until an active answers, so the method must be safe to repeat.
type Remote[In, Out any] func(ctx context.Context, origin string, in In) (Out, error)

// Handle serves a method, and returns the way to call it on any origin. The admissions are only for calls from other pods.
func Handle[In, Out any](n *Network, method contract.Method[In, Out], serve func(context.Context, In) (Out, error), admissions ...Admit) Remote[In, Out] {
	Stream(n, string(method), func(ctx context.Context, in In, w http.ResponseWriter) error {
		out, err := serve(ctx, in)
		if err == nil {
			_ = json.NewEncoder(w).Encode(out) // fails only if the caller has gone
		}
		return err
	}, admissions...)

	once := func(ctx context.Context, origin string, in In) (Out, error) {
		active, during, release := n.Find(ctx, origin)
		defer release()
		switch active.Address {
		case "":
			var none Out
			return none, errors.New("none has been elected")
		case n.Address:
			if origin == n.Origin {
				return serve(during, in)
			}
		}
		return Call(during, n, origin, active.Address, method, in)
	}
	return func(ctx context.Context, origin string, in In) (Out, error) {
		ctx, cancel := context.WithTimeout(ctx, Hold)
		defer cancel()
		// The pause grows slowly, since each is added to the gap of a failover.
		for pause := 2 * time.Millisecond; ; pause = min(pause+pause/8, 25*time.Millisecond) {
			out, err := once(ctx, origin, in)
			if answered(err) {
				return out, err
			}
			if !pace.Sleep(ctx, pause) {
				return out, problem.New(problem.Unavailable, "no_active_pod", "no active pod of %s answers: %v", origin, err)
			}
		}
	}
}

// answered reports whether a call reached the active. An address that refuses
// the token has passed to a pod of another ledger.
func answered(err error) bool {
	f, refused := errors.AsType[*problem.Error](err)
	return err == nil || refused && f.Class != problem.Misdirected && f.Class != problem.Unauthorized
}
