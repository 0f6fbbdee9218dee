// Package relay passes TCP connections on, and can fall silent as a broken network does.
package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
)

// Relay listens on one address and connects each caller to a target.
type Relay struct {
	listener net.Listener
	target   func() (address string, ok bool)
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu     sync.Mutex
	healed chan struct{} // open while the relay is cut, and nil otherwise
}

// Listen starts a relay that runs until Close. It asks target once for each
// connection, and resets the connection if there is none or it refuses.
func Listen(ctx context.Context, address string, target func() (string, bool)) (*Relay, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &Relay{listener: listener, target: target, cancel: cancel}
	r.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if caller, ok := conn.(*net.TCPConn); ok {
				r.running.Go(func() { r.serve(ctx, caller) })
			}
		}
	})
	return r, nil
}

// To is the target of a relay that always connects to the same address.
func To(address string) func() (string, bool) {
	return func() (string, bool) { return address, true }
}

// Address returns the host and port that the relay listens on.
func (r *Relay) Address() string { return r.listener.Addr().String() }

// Cut holds back everything in both directions, on open connections and on
// new ones. Nobody is told: callers find out by their own timeouts.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.healed == nil {
		r.healed = make(chan struct{})
	}
}

// Heal delivers what Cut has held back, as retransmission would.
func (r *Relay) Heal() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.healed != nil {
		close(r.healed)
		r.healed = nil
	}
}

// Close stops listening and ends every connection.
func (r *Relay) Close() {
	r.cancel()
	_ = r.listener.Close() // It fails only if it is closed already.
	r.running.Wait()
}

// await returns true once the relay isn't cut, and false if it closes first.
func (r *Relay) await(ctx context.Context) bool {
	r.mu.Lock()
	healed := r.healed
	r.mu.Unlock()
	if healed == nil {
		return true
	}
	select {
	case <-healed:
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *Relay) serve(ctx context.Context, caller *net.TCPConn) {
	defer caller.Close()
	if !r.await(ctx) {
		return
	}
	address, ok := r.target()
	if !ok || Forward(ctx, gated{caller, func() bool { return r.await(ctx) }}, address) != nil {
		_ = caller.SetLinger(0) // Makes Close a reset, the nearest thing to a refusal.
	}
}

// gated is a connection whose traffic, its end included, waits for a gate to open.
type gated struct {
	conn net.Conn
	pass func() bool
}

func (g gated) Read(p []byte) (int, error) {
	n, err := g.conn.Read(p)
	if !g.pass() {
		return 0, net.ErrClosed
	}
	return n, err
}

func (g gated) Write(p []byte) (int, error) {
	if !g.pass() {
		return 0, net.ErrClosed
	}
	return g.conn.Write(p)
}

func (g gated) Close() error {
	g.pass()
	return g.conn.Close()
}

// Forward connects a stream to an address until the server there hangs up or
// the context ends, and then closes the stream. It fails only if it can't connect.
func Forward(ctx context.Context, stream io.ReadWriteCloser, address string) error {
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	stop := context.AfterFunc(ctx, func() { _ = server.Close() })
	defer stop()

	var upstream sync.WaitGroup
	defer upstream.Wait()
	defer stream.Close()
	upstream.Go(func() {
		// A caller that has only finished sending still waits for its answer.
		_, err := io.Copy(server, stream)
		if tcp, ok := server.(*net.TCPConn); !ok || err != nil || tcp.CloseWrite() != nil {
			_ = server.Close()
		}
	})
	_, _ = io.Copy(stream, server) // However it ends, the caller sees the stream close.
	return nil
}
