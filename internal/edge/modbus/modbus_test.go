package modbus

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

var readings = map[int]string{
	1: `{"metrics": {"voltage_v": 230.2, "current_a": 2, "active_power_kw": -0.5, "import_kwh": 12.5}}`,
	2: `{"voltage_v": 221, "voltage_a_v": 220, "voltage_b_v": 221, "voltage_c_v": 222, "reactive_power_c_kvar": 1.5, "power_factor": 0.5, "frequency_hz": 50, "export_kwh": 3, "relay": "open"}`,
	3: `{"voltage_v": 1e39}`,
	4: "",
}

type gateway struct {
	address string
	mu      sync.Mutex
	seen    []string // what was counted and switched
}

func (g *gateway) note(text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.seen = append(g.seen[max(0, len(g.seen)-100):], text)
}

func (g *gateway) notes() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Join(g.seen, " ")
}

func find(_ context.Context, w registry.Wire) (query.Polled, error) {
	switch text, known := readings[w.ModbusUnit]; {
	case w.ModbusUnit == 1:
		return query.Polled{Values: []byte(text), RelayOpen: new(false)}, nil
	case known && text == "":
		return query.Polled{}, nil
	case known:
		return query.Polled{Values: []byte(text)}, nil
	}
	return query.Polled{}, map[int]error{
		5: problem.New(problem.Conflict, query.ReasonOffline, "offline"), 6: problem.New(problem.Conflict, query.ReasonSharedAddress, "shared"),
		7: problem.New(problem.Unavailable, "no_active_pod", "away"), 8: problem.New(problem.NotFound, query.ReasonNoSuchAddress, "none"),
	}[5+(w.ModbusUnit-5)%4]
}

func start(tb testing.TB, writes bool) *gateway {
	tb.Helper()
	g := new(gateway)
	s := Server{AllowWrites: writes, Count: g.note, Log: slog.New(slog.DiscardHandler), Meters: wire.Meters{
		Find: find, Switch: func(_ context.Context, _ registry.GUID, open bool, by string) error {
			g.note(fmt.Sprint(by, "-opens-", open))
			return nil
		},
	}}
	for err := errors.New("untried"); err != nil; { // The library can't say which port it has got, and another test may take a free one first.
		free, listenErr := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
		if listenErr != nil {
			tb.Fatal(listenErr)
		}
		g.address = free.Addr().String()
		err = errors.Join(free.Close(), s.Start(tb.Context(), g.address))
	}
	return g
}

func (g *gateway) dial(t *testing.T) *net.TCPConn {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", g.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn.(*net.TCPConn)
}

// ask sends a unit and a request, in hex, and returns the reply without its header and unit.
func ask(conn net.Conn, request string) (string, error) {
	body, _ := hex.DecodeString(strings.ReplaceAll(request, " ", ""))
	header := make([]byte, 7)
	if _, err := conn.Write(append([]byte{1, 2, 0, 0, 0, byte(len(body))}, body...)); err != nil {
		return "", err
	} else if _, err := io.ReadFull(conn, header); err != nil {
		return "", err
	}
	reply := make([]byte, binary.BigEndian.Uint16(header[4:])-1)
	_, err := io.ReadFull(conn, reply)
	return hex.EncodeToString(reply), err
}

func TestRequestsGetValuesOrTheExceptionThatNamesTheCause(t *testing.T) {
	g := start(t, false)
	conn := g.dial(t)
	for request, want := range map[string]string{
		"01 04 0000 0006": "040c" + "43663333" + "00000000" + "00000000",     // 230.2 V, and two absent phases
		"01 04 000c 0002": "0404c3fa0000", "01 04 0034 0002": "0404c3fa0000", // -500 W
		"01 01 0000 0001": "010101", "02 01 0000 0001": "010100", "03 01 0000 0001": "8102", "01 01 0001 0001": "8102", "01 01 0000 0002": "8102",
		"01 04 0001 0002": "8402", "01 04 0000 0003": "8403", "01 04 0000 0052": "8403", "01 04 004e 0004": "8402",
		"01 03 0000 0002": "8301", "01 02 0000 0001": "8201", "01 05 0000 0000": "8501", "01 2b 0e01 00": "ab01",
		"03 04 0000 0002": "8404", "04 04 0000 0002": "8406", "07 04 0000 0002": "8406",
		"05 04 0000 0002": "840b", "06 04 0000 0002": "840a", "08 04 0000 0002": "840a", "00 04 0000 0002": "840a",
	} {
		if got, err := ask(conn, request); got != want {
			t.Errorf("%s gets %s and %v, want %s", request, got, err, want)
		}
	}
	for result, want := range map[string]int{"answered": 5, query.ReasonOffline: 1, query.ReasonSharedAddress: 1, query.ReasonNoSuchAddress: 2, "refused": 13, "opens": 0} {
		if got := strings.Count(g.notes(), result); got != want {
			t.Errorf("%s is counted %d times, want %d", result, got, want)
		}
	}
}

func TestEachValueHasItsRegisterAndAllOthersAreNaN(t *testing.T) {
	words, err := registers([]byte(readings[2]), 0, registerCount)
	if err != nil {
		t.Fatal(err)
	}
	want := map[int]float32{0: 220, 2: 221, 4: 222, 0x1C: 1500, 0x3E: 0.5, 0x46: 50, 0x4A: 3}
	for address := 0; address < registerCount; address += 2 {
		got := math.Float32frombits(uint32(words[address])<<16 | uint32(words[address+1]))
		if value, has := want[address]; has && got != value || !has && !math.IsNaN(float64(got)) {
			t.Errorf("register %02X has %v", address, got)
		}
	}
}

func TestACoilSwitchesTheRelayIfWritesAreAllowed(t *testing.T) {
	g := start(t, true)
	conn := g.dial(t)
	for _, c := range [][2]string{{"01 05 0000 0000", "0500000000"}, {"01 0f 0000 0001 01 01", "0f00000001"}, {"01 05 0001 0000", "8502"}} {
		if got, err := ask(conn, c[0]); got != c[1] {
			t.Errorf("%s gets %s and %v, want %s", c[0], got, err, c[1])
		}
	}
	if want := "modbus-opens-true answered modbus-opens-false answered refused"; g.notes() != want {
		t.Errorf("got %q", g.notes())
	}
}

func TestAConnectionTooManyIsClosedAndCounted(t *testing.T) {
	g := start(t, false)
	for i := range wire.MaxConnections + 1 {
		if _, err := ask(g.dial(t), "01 04 0000 0002"); (err == nil) != (i < wire.MaxConnections) {
			t.Fatalf("connection %d gets %v", i+1, err)
		}
	}
	if !strings.HasSuffix(g.notes(), "answered dropped") {
		t.Errorf("got %q", g.notes())
	}
}

// FuzzServer sends any bytes. What comes back must be whole replies.
func FuzzServer(f *testing.F) {
	for _, seed := range []string{"000100000006010400000050", "00010000000601050000ff00000200000008010f000000010101", "000100000002010f", "0001ffff0006", "00010000ffff01", "000100000006010400000000"} {
		data, _ := hex.DecodeString(seed)
		f.Add(data)
	}
	g := start(f, true)
	f.Fuzz(func(t *testing.T, data []byte) {
		conn := g.dial(t)
		_ = conn.SetLinger(0) // or a long run would use up the ports
		_, _ = conn.Write(data)
		_ = conn.CloseWrite()
		replies, err := io.ReadAll(conn)
		for err == nil && len(replies) > 0 {
			if len(replies) < 9 || replies[2]|replies[3]|replies[4] != 0 || len(replies) < 6+int(replies[5]) {
				t.Fatalf("%x gets %x", data, replies)
			}
			replies = replies[6+int(replies[5]):]
		}
		if timeout, is := errors.AsType[net.Error](err); is && timeout.Timeout() {
			t.Fatalf("after %x the connection stays open", data)
		}
	})
}
