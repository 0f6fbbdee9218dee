package httpapi

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/receipt"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

// route is one operation: how it is served, and how it is described.
type route struct {
	method, path string
	summary      string
	query        []string     // the names of its query parameters
	request      reflect.Type // nil if it takes no body
	response     reflect.Type
	alsoAs       string // a media type in which it answers beside JSON
	serve        handler
	// missing is the registry's status for a device that isn't there. Only the registry's routes have one.
	missing query.RegistryStatus
	// ownAdmission means that serve itself waits for room, as only the routes of readings do.
	ownAdmission bool
	// admin and subject say which tokens may use it, beyond what its method says.
	admin   bool
	subject subjectOf
}

// strict makes a route refuse the query parameters that it doesn't list.
func (r route) strict() route {
	serve := r.serve
	r.serve = func(w http.ResponseWriter, request *http.Request) error {
		params, err := url.ParseQuery(request.URL.RawQuery)
		if err != nil {
			return problem.New(problem.Invalid, "invalid_query", "the query string can't be read: %v", err)
		}
		for _, name := range slices.Sorted(maps.Keys(params)) {
			if !slices.Contains(r.query, name) {
				return problem.New(problem.Invalid, "invalid_query", "%s has no parameter %.40q; it takes %s", r.path, name, cmp.Or(strings.Join(r.query, ", "), "none"))
			}
			if len(params[name]) > 1 {
				return problem.New(problem.Invalid, "invalid_query", "the parameter %s is there %d times", name, len(params[name]))
			}
		}
		return serve(w, request)
	}
	return r
}

func (r route) inRegistry(missing query.RegistryStatus) route {
	r.missing = missing
	return r
}

func (r route) by(method string) route {
	r.method = method
	return r
}

// failure returns the data of an error's response.
func (r route) failure(f *problem.Error) any {
	switch {
	case r.missing == "":
	case f.Class == problem.NotFound:
		return query.Outcome{Status: r.missing}
	case f.Reason == contract.RefusalIdentityTaken:
		return query.Outcome{Status: query.IDAlreadyExist}
	case f.Class >= problem.Internal:
		return query.Outcome{Status: query.Unknown}
	}
	return nil
}

func (a *API) routes() []route {
	return append(slices.Concat(a.queryRoutes(), a.commandRoutes(), a.releaseRoutes()),
		a.feedRoute(),
		get[query.Health](a, "/api/health", "Every origin in numbers", query.HealthView, nil),
		get[query.Topology](a, "/api/topology", "Every origin, and the devices", query.TopologyView, page, "limit", "cursor"),
		get[query.Origins](a, "/api/origins", "Every origin's pods, epoch and failovers, as they are now", query.OriginsView, nil),
		get[query.CloudLedger](a, "/api/cloud/ledger", "The cloud's newest transactions", query.CloudLedgerView, page, "limit", "cursor"),
		get[[]query.Fusion](a, "/api/fusions", "The terminals, by name", query.FusionsView, nil),
		get[query.TerminalLedger](a, "/api/fusions/{terminal}/ledger", "A terminal's newest transactions", query.TerminalLedgerView,
			func(q *query.Query, r *http.Request, params url.Values) error {
				q.Terminal = r.PathValue("terminal")
				return page(q, r, params)
			}, "limit", "cursor"),
		get[[]query.Device](a, "/api/devices", "The devices, by GUID or by name", query.DevicesView, deviceList,
			"type", "keyword", "terminal", "name", "online", "compact_fleet", "search", "order", "limit", "cursor"),
		get[query.DeviceCounts](a, "/api/device-counts", "How many devices are online, and how many run each firmware", query.DeviceCountsView, deviceFilter,
			"type", "keyword", "terminal", "name", "online", "compact_fleet", "search").strict(),
		get[query.DeviceDetail](a, "/api/devices/{guid}", "All that is known of a device", query.DeviceView, subject).inRegistry(query.NotExist).forDevices(inPath),
		get[[]query.Transaction](a, "/api/devices/{guid}/telemetry", "A device's readings, from the archive", query.ReadingsView,
			func(q *query.Query, r *http.Request, params url.Values) error {
				if err := subject(q, r, params); err != nil {
					return err
				}
				return page(q, r, params)
			}, "limit", "cursor").forDevices(inPath),
		get[query.Transaction](a, "/api/transactions/{tx_id}", "A transaction with its payload, pruned or not", query.TransactionView, ofTransaction),
		get[receipt.Receipt](a, "/api/transactions/{tx_id}/receipt", "The proof of a confirmed reading", query.ReceiptView, ofTransaction).strict(),
		get[[]query.District](a, "/api/districts", "The districts and their clocks, by name", query.DistrictsView, nil).strict(),
		get[query.Truth](a, "/api/districts/{name}/truth", "What a district's meters can't know", query.TruthView,
			func(q *query.Query, r *http.Request, _ url.Values) error {
				q.Subject = r.PathValue("name")
				return nil
			}).strict(),

		post[query.Registered]("/api/fusions/{terminal}/devices/register", "Register a device",
			func(r *http.Request, key string, body gate.RegisterRequest) (Answer, error) {
				return a.Writes.Register(r.Context(), r.PathValue("terminal"), key, body)
			}).inRegistry(query.IDNotFound),
		a.Writes.admitToTerminal(postBytes[query.Recorded, Wrapper]("/api/fusions/{terminal}/devices/{guid}/telemetry", "Record a reading: a plain object, or a wrapper",
			func(r *http.Request, key string, body []byte) (Answer, error) {
				return a.Writes.Record(r.Context(), r.PathValue("terminal"), r.PathValue("guid"), key, body)
			})).forDevices(inPath),
		batchRoute("/api/devices/{device}/readings", "Record one reading of a device, or a batch", a.postOfDevice).forDevices(inPath),
		batchRoute("/api/readings", "Record a batch of readings, of any devices", a.postOfAny),
		post[query.Heartbeat]("/api/devices/{guid}/heartbeat", "Say that a device lives",
			func(r *http.Request, key string, body gate.HeartbeatRequest) (Answer, error) {
				return a.Writes.Heartbeat(r.Context(), r.PathValue("guid"), key, body)
			}).inRegistry(query.IDNotFound).forDevices(inPath),
		byGUID(http.MethodPost, "/api/devices/{guid}/reconnect", "Bring a lapsed device back online", a.Writes.Reconnect).forDevices(inPath),
		byGUID(http.MethodDelete, "/api/devices/{guid}", "Forget a device and its identity", a.Writes.Forget).forAdmins(),
	)
}

func subject(q *query.Query, r *http.Request, _ url.Values) error {
	guid, err := registry.ParseGUID(r.PathValue("guid"))
	q.Subject = guid.String()
	return err
}

func page(q *query.Query, _ *http.Request, params url.Values) error {
	return q.ParsePage(params.Get("limit"), params.Get("cursor"))
}

func deviceList(q *query.Query, r *http.Request, params url.Values) error {
	return cmp.Or(deviceFilter(q, r, params), page(q, r, params))
}

func deviceFilter(q *query.Query, _ *http.Request, params url.Values) (err error) {
	q.Options.Fleet = params.Get("compact_fleet")
	q.Terminal, q.Keyword, q.Options.Name = params.Get("terminal"), params.Get("keyword"), params.Get("name")
	if err := cmp.Or(q.Options.ParseOnline(params.Get("online")), q.Options.ParseSearch(params.Get("search"), params.Get("order"))); err != nil {
		return err
	}
	if name := params.Get("type"); name != "" {
		q.Type, err = registry.ParseType(name)
	}
	return err
}

func ofTransaction(q *query.Query, r *http.Request, _ url.Values) error {
	id, err := query.ParseID(r.PathValue("tx_id"))
	q.Subject = id.String()
	return err
}
