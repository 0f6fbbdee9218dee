package page

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

type object = map[string]any

// answer is what a route of the API says.
type answer struct {
	data  any
	stale bool
	next  string // the cursor of the next page

	status          int // of an error, which has a message and a detail
	message, detail string
}

// given serves the page's own files with given answers, for states that real pods only pass through.
type given struct {
	mu     sync.Mutex
	routes map[string]func(url.Values) answer
}

// newGiven begins as a healthy ledger with one terminal, north, and nothing in it.
func newGiven() *given {
	g := &given{routes: map[string]func(url.Values) answer{}}
	g.origins(1, origin("cloud"), origin("north"))
	g.devices(false)
	g.set("devices/G1/commands", answer{data: []object{}})
	g.set("cloud/ledger", listing())
	g.set("districts", answer{data: []object{}})
	return g
}

func (g *given) open(t *testing.T) *tab {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("../../internal/edge/page")))
	mux.Handle("/api/", g)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return open(t, server.URL+"/")
}

// handle sets what answers a path under /api.
func (g *given) handle(path string, route func(url.Values) answer) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.routes[path] = route
}

func (g *given) set(path string, a answer) { g.handle(path, func(url.Values) answer { return a }) }

// devices gives the list of devices, whatever is asked, and their counts.
func (g *given) devices(stale bool, all ...object) {
	counts := map[any]map[any]int{}
	terminals := object{}
	for _, d := range all {
		if counts[d["terminal_id"]] == nil {
			counts[d["terminal_id"]] = map[any]int{}
		}
		counts[d["terminal_id"]][d["liveness"]]++
	}
	for terminal, states := range counts {
		terminals[terminal.(string)] = object{"online": states["online"], "offline": states["offline"], "unknown": states["unknown"]}
	}
	g.set("devices", answer{data: append([]object{}, all...), stale: stale})
	g.set("device-counts", answer{data: object{"terminals": terminals, "versions": []object{}}, stale: stale})
}

func (g *given) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	a := answer{status: http.StatusNotFound, message: "not_found", detail: "there is no " + r.URL.Path}
	query := r.URL.Query()
	if route, ok := g.routes[strings.TrimPrefix(r.URL.Path, "/api/")]; ok {
		a = route(query)
	}
	if a.stale {
		w.Header().Set("X-Stale", "true")
	}
	if a.next != "" {
		query.Set("cursor", a.next)
		w.Header().Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, r.URL.Path, query.Encode()))
	}
	w.WriteHeader(max(a.status, http.StatusOK))
	_ = json.NewEncoder(w).Encode(object{"message": a.message, "detail": a.detail, "data": a.data}) // fails only if the page has gone
}

func (g *given) origins(incarnation int, origins ...object) {
	g.handle("origins", func(url.Values) answer {
		return answer{data: object{"namespace": "lab", "ledger": "grid", "time": float64(time.Now().UnixMilli()) / 1000, "incarnation": incarnation, "origins": origins}}
	})
}

// with sets keys of an object, given as key, value, key, value.
func with(o object, pairs ...any) object {
	for i := 0; i < len(pairs); i += 2 {
		o[pairs[i].(string)] = pairs[i+1]
	}
	return o
}

func pod(pairs ...any) object {
	return with(object{"name": "a", "role": "active", "problems": []any{}, "reads": object{}, "readings": 0, "confirmations": 0, "confirmation_seconds": 0}, pairs...)
}

func origin(name string, pairs ...any) object {
	return with(object{
		"name": name, "pods": []object{pod("name", name+"-a")}, "failovers": []any{},
		"epoch": 1, "transactions": 0, "pending": 0, "tips": 0, "devices": 0, "unread": 0,
	}, pairs...)
}

// silent is an origin whose active doesn't answer.
func silent(name string, pairs ...any) object { return with(origin(name, "pods", []any{}), pairs...) }

func device(guid, name string, pairs ...any) object {
	return with(object{"device_id": guid, "device_name": name, "terminal_id": "north", "liveness": "online"}, pairs...)
}

// transaction is a pending reading whose ID is "tx" and its number, which is also its time.
func transaction(number int, pairs ...any) object {
	return with(object{
		"tx_id": fmt.Sprint("tx", number), "timestamp": number, "created_round": number, "tx_type": "business", "status": "pending", "cumulative_weight": 1,
		"source_terminal_id": "north", "device_id": "G1", "parent_ids": []string{}, "payload": object{"data_payload": object{"volts": 231}},
	}, pairs...)
}

// listing is an origin's ledger. Its transactions are newest first.
func listing(transactions ...object) answer {
	return answer{data: object{"transactions": append([]object{}, transactions...)}}
}

// readingsAt lists a device's readings, newest first, that have the same values at each of these minutes.
func readingsAt(name string, values object, minutes ...int) answer {
	var all []object
	for _, minute := range minutes {
		all = append([]object{{"device_name": name, "measured_at": time.Date(2024, 3, 1, 0, minute, 0, 0, time.UTC), "values": values}}, all...)
	}
	return answer{data: all}
}
