// Package dlt645 serves a terminal's meters in DL/T 645-2007 over TCP, as a serial server would if they shared its line.
package dlt645

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
)

// Protocol names DL/T 645 in metrics, and as the issuer of its commands.
const Protocol = "dlt645"

// maxGap is the longest pause within a frame. After a longer one, what had seemed to begin a frame was noise.
const maxGap = 500 * time.Millisecond

// Server answers master stations.
type Server struct {
	Meters wire.Meters
	// Password is as contract.ParseRelayPassword gives it. Without one, every relay command is refused.
	Password []byte
	// Count is told what became of each request.
	Count func(result string)
}

// Serve returns when ctx has ended, and has then closed the listener and every connection.
func (s Server) Serve(ctx context.Context, listener net.Listener) {
	var serving sync.WaitGroup
	defer serving.Wait()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for slots := make(chan struct{}, wire.MaxConnections); ctx.Err() == nil; {
		conn, err := listener.Accept()
		if err != nil { // most likely out of files for now
			pace.Sleep(ctx, 100*time.Millisecond)
			continue
		}
		select {
		case slots <- struct{}{}:
			serving.Go(func() { s.serve(ctx, conn); <-slots })
		default:
			s.Count(wire.Dropped)
			_ = conn.Close()
		}
	}
}

// serve answers one connection's requests, in their order. Only a frame keeps it from being idle.
func (s Server) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var received []byte
	chunk, idle := make([]byte, maxFrame), time.Now().Add(wire.IdleTimeout)
	for open := true; open && time.Now().Before(idle); {
		deadline := idle
		if len(received) > 0 {
			deadline = time.Now().Add(maxGap)
		}
		_ = conn.SetReadDeadline(deadline) // fails only if the read will
		n, err := conn.Read(chunk)
		received, open = append(received, chunk[:n]...), err == nil || errors.Is(err, os.ErrDeadlineExceeded)
		for {
			request, rest, noise := split(received, err == nil)
			if received = rest; noise {
				s.Count(wire.Dropped)
			}
			if request == nil {
				break
			}
			reply, result := s.answer(ctx, *request)
			s.Count(result)
			idle = time.Now().Add(wire.IdleTimeout)
			_ = conn.SetWriteDeadline(idle)
			if reply == nil {
				continue
			}
			if _, err := conn.Write(reply); err != nil {
				return
			}
		}
	}
}
