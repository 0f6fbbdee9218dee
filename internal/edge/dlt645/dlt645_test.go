package dlt645

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

var readings = map[string]string{
	"000000000161": `{"metrics": {"import_kwh": 0.26, "current_a": 4.999}}`,
	"201000000012": `{"voltage_v": 225.6}`,
	"000000000003": `{"voltage_a_v": 220, "voltage_b_v": 1000, "current_a_a": 799.999, "current_b_a": 800, "active_power_kw": -79.9999, "active_power_a_kw": -0.00001,
		"active_power_b_kw": 1.23456, "reactive_power_kvar": 79.99996, "power_factor": -0.5, "frequency_hz": 50.01, "import_kwh": -1, "export_kwh": 1e999}`,
}

func bytesOf(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

// server notes what it counts and switches.
func server(notes *[]string) Server {
	password, _ := contract.ParseRelayPassword("123456\n")
	return Server{Password: password, Count: func(result string) { *notes = append(*notes, result) }, Meters: wire.Meters{
		Find: func(_ context.Context, w registry.Wire) (query.Polled, error) {
			for address, values := range readings {
				if w.Address != "" && strings.HasSuffix(address, w.Address) || w.Address == "" && address == "000000000161" {
					return query.Polled{Address: address, Values: []byte(values), Time: time.Date(2026, 6, 15, 10, 45, 7, 0, time.FixedZone("", 8*3600))}, nil
				}
			}
			return query.Polled{}, problem.New(problem.NotFound, query.ReasonNoSuchAddress, "none")
		},
		Switch: func(_ context.Context, _ registry.GUID, open bool, by string) error {
			*notes = append(*notes, fmt.Sprint(by, " opens ", open))
			return nil
		},
	}}
}

var published = [][2]string{
	{"68 61 01 00 00 00 00 68 11 04 33 33 34 33 14 16", "68 61 01 00 00 00 00 68 91 08 33 33 34 33 59 33 33 33 8A 16"},
	{"68 61 01 00 00 00 00 68 11 04 33 34 35 35 18 16", "68 61 01 00 00 00 00 68 91 07 33 34 35 35 CC 7C 33 16 16"},
	{"68 12 00 00 00 10 20 68 11 04 33 32 34 35 F5 16", "68 12 00 00 00 10 20 68 91 0A 33 32 34 35 89 55 32 32 32 32 21 16"},
}

// converse sends some pieces, with a pause after each, and returns all that comes back before the server closes the connection.
func converse(t *testing.T, pause time.Duration, pieces ...[]byte) (replies []byte, notes []string) {
	synctest.Test(t, func(t *testing.T) {
		client, conn := net.Pipe()
		go server(&notes).serve(t.Context(), conn)
		go func() {
			for _, piece := range pieces {
				_, _ = client.Write(piece)
				time.Sleep(pause)
			}
		}()
		replies, _ = io.ReadAll(client)
		time.Sleep(time.Duration(len(pieces)) * pause)
	})
	return replies, notes
}

func TestThePublishedRequestsGetThePublishedRepliesHoweverTheyArrive(t *testing.T) {
	var requests, want []byte
	for _, pair := range published {
		requests, want = slices.Concat(requests, bytesOf("FE FE FE FE"+pair[0])), append(want, bytesOf(pair[1])...)
	}
	for name, pieces := range map[string][][]byte{
		"joined": {requests}, "byte by byte": slices.Collect(slices.Chunk(requests, 1)), "in sevens": slices.Collect(slices.Chunk(requests, 7)),
		"after noise":                    {bytesOf("00 68 16 68"), requests},
		"after a wrong checksum":         {bytesOf("68 61 01 00 00 00 00 68 11 04 33 33 34 33 15 16"), requests},
		"after the head of a long frame": {bytesOf("68 01 02 03 04 05 06 68 11 C8"), requests},
	} {
		if got, notes := converse(t, 400*time.Millisecond, pieces...); !bytes.Equal(got, want) || strings.HasPrefix(name, "after") != slices.Contains(notes, wire.Dropped) {
			t.Errorf("%s: got %X, and counted %v", name, got, notes)
		}
	}
	if got, _ := converse(t, 600*time.Millisecond, requests[:10], requests[10:20]); len(got) > 0 {
		t.Errorf("a frame with too long a pause gets %X", got)
	}
}

func TestNoiseDoesntKeepAConnectionOpen(t *testing.T) {
	pieces := append(slices.Repeat([][]byte{{0xFE}}, 3), bytesOf(published[0][0]))
	if got, _ := converse(t, wire.IdleTimeout/2, pieces...); len(got) > 0 {
		t.Errorf("got %X", got)
	}
}

func TestRequestsAndReplies(t *testing.T) {
	const third, relay = "030000000000", "02 563412 01020304 "
	for _, c := range []struct{ address, request, reply, note string }{ // a control byte and the data, without its offset
		{third, "11 00010102", "91 00010102 0022", ""},
		{third, "11 00020102", "d1 01", ""}, {third, "11 00ff0102", "d1 01", ""}, // 1000 V doesn't fit
		{third, "11 00030102", "d1 02", ""}, {third, "11 00000102", "d1 02", ""}, {third, "11 00040102", "d1 02", ""},
		{third, "11 00010202", "91 00010202 999979", ""}, {third, "11 00020202", "d1 01", ""},
		{third, "11 00ff0302", "91 00ff0302 9999f9 000000 462301 ffffff", ""},
		{third, "11 00000402", "d1 01", ""}, // it would round to 80
		{third, "11 00000602", "91 00000602 0085", ""}, {third, "11 02008002", "91 02008002 0150", ""},
		{third, "11 00000100", "d1 01", ""}, {third, "11 00000200", "d1 01", ""}, {third, "11 00010100", "d1 02", ""}, {third, "11 78563412", "d1 02", ""},
		{"610100000000", "11 00ff0100", "91 00ff0100 26000000", ""}, {"610100000000", "11 00ff0102", "d1 02", ""},
		{third, "11 01010004", "91 01010004 01150626", ""}, {third, "11 02010004", "91 02010004 074510", ""}, {third, "11 01040004", "91 01040004 " + third, ""},
		{"aaaaaaaaaaaa", "13", "93 610100000000", ""}, {"6101aaaaaaaa", "11 00000100", "91 00000100 26000000", ""},
		{third, "12 00000100 01", "d2 02", ""}, {third, "11 0000", "d1 01", ""}, {third, "14 00000100", "d4 01", ""},
		{"040000000000", "11 00000100", "", query.ReasonNoSuchAddress}, {"aa0100000000", "11 00000100", "", query.ReasonNoSuchAddress},
		{"999999999999", "08 000000010126", "", ignored}, {third, "91 00000100", "", ignored},
		{third, "1c " + relay + "1a00 000011150626", "9c", "dlt645 opens true"}, {third, "1c " + relay + "1c00 595923311299", "9c", "dlt645 opens false"},
		{third, "1c " + relay + "1a00 000010150626", "dc 01", wire.Refused}, {third, "1c " + relay + "1a00 000011151326", "dc 01", wire.Refused},
		{third, "1c " + relay + "2a00 000011150626", "dc 01", wire.Refused}, {"03aaaaaaaaaa", "1c " + relay + "1a00 000011150626", "dc 01", wire.Refused},
		{third, "1c 02 563413 01020304 1a00 000011150626", "dc 04", wire.Refused}, {third, "1c 04 563412 01020304 1a00 000011150626", "dc 04", wire.Refused},
	} {
		var notes []string
		request := bytesOf(c.request)
		reply, result := server(&notes).answer(t.Context(), frame{[6]byte(bytesOf(c.address)), request[0], request[1:]})
		var got []byte
		if f, _, _ := split(reply, false); f != nil {
			if got = append([]byte{f.control}, f.data...); readings[f.digits()] == "" {
				t.Errorf("the reply to %s is from %s", c.address, f.digits())
			}
		}
		if notes = append(notes, result); !bytes.Equal(got, bytesOf(c.reply)) || c.note != "" && notes[0] != c.note {
			t.Errorf("%s to %s gets %x and %q, want %s and %q", c.request, c.address, got, notes, c.reply, c.note)
		}
	}
	s := server(new([]string))
	s.Password = nil
	if failed := s.switchRelay(t.Context(), query.Polled{}, make([]byte, 16)); failed != unauthorised {
		t.Errorf("without a password, a relay command gets %d", failed)
	}
}

func TestAConnectionTooManyIsClosed(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := server(nil)
	s.Count = func(string) {}
	go s.Serve(t.Context(), listener)
	for i := range wire.MaxConnections + 1 {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = conn.Write(bytesOf(published[0][0]))
		if _, err := conn.Read(make([]byte, 1)); (err == nil) != (i < wire.MaxConnections) {
			t.Fatalf("connection %d gets %v", i+1, err)
		}
	}
}

// FuzzFrames checks that the parser finds only frames that are there, holds little back, and that each gets a whole reply or none.
func FuzzFrames(f *testing.F) {
	for _, pair := range published {
		f.Add(bytesOf("68 FE"+pair[0]+pair[1]), pair[0] < pair[1])
	}
	f.Add(bytesOf("1c 02563412 01020304 1a00 000011150626"), false)
	f.Fuzz(func(t *testing.T, data []byte, moreMayCome bool) {
		received := data
		if len(data) > 0 && len(data) < 200 { // so that the requests behind the checksum are reached too
			received = slices.Concat(data, frame{[6]byte{3}, data[0], data[1:]}.encode())
		}
		for {
			request, rest, _ := split(received, moreMayCome)
			if request == nil {
				if len(rest) >= maxFrame || !moreMayCome && len(rest) > 0 {
					t.Fatalf("%x is held back", rest)
				}
				return
			}
			if !bytes.HasSuffix(received[:len(received)-len(rest)], request.encode()) {
				t.Fatalf("%x has no frame %x", received, request.encode())
			}
			reply, _ := server(new([]string)).answer(t.Context(), *request)
			if f, left, noise := split(reply, false); reply != nil && (f == nil || len(left) > 0 || noise || f.control&replyBit == 0) {
				t.Fatalf("%x gets %x", request.encode(), reply)
			}
			received = rest
		}
	})
}
