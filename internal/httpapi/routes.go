package httpapi

import (
	"net/http"
	"net/url"
	"reflect"

	"github.com/fusionsim/fusionsim/internal/control"
	"github.com/fusionsim/fusionsim/internal/fault"
	"github.com/fusionsim/fusionsim/internal/intake"
	"github.com/fusionsim/fusionsim/internal/registry"
	"github.com/fusionsim/fusionsim/internal/release"
	"github.com/fusionsim/fusionsim/internal/view"
)

// route is one operation: how it is served, and how it is described.
type route struct {
	method, path string
	summary      string
	query        []string     // the names of its query parameters
	request      reflect.Type // nil if it takes no body
	response     reflect.Type
	serve        handler
	// missing is the registry's status for a device that isn't there. Only the registry's routes have one.
	missing view.RegistryStatus
}

func (r route) inRegistry(missing view.RegistryStatus) route {
	r.missing = missing
	return r
}

func (r route) by(method string) route {
	r.method = method
	return r
}

// failure returns the data of an error's response.
func (r route) failure(f *fault.Fault) any {
	switch {
	case r.missing == "":
	case f.Class == fault.NotFound:
		return view.Outcome{Status: r.missing}
	case f.Reason == control.FaultIdentityTaken:
		return view.Outcome{Status: view.IDAlreadyExist}
	case f.Class >= fault.Internal:
		return view.Outcome{Status: view.Unknown}
	}
	return nil
}

func (a *API) routes() []route {
	return []route{
		get[view.Health](a, "/api/health", "Every origin in numbers", view.HealthView, nil),
		get[view.Topology](a, "/api/topology", "Every origin, and the devices", view.TopologyView, page, "limit", "cursor"),
		get[view.Origins](a, "/api/origins", "Every origin's pods, epoch and failovers, as they are now", view.OriginsView, nil),
		get[view.CloudLedger](a, "/api/cloud/ledger", "The cloud's newest transactions", view.CloudLedgerView, page, "limit", "cursor"),
		get[[]view.Fusion](a, "/api/fusions", "The terminals, by name", view.FusionsView, nil),
		get[view.TerminalLedger](a, "/api/fusions/{terminal}/ledger", "A terminal's newest transactions", view.TerminalLedgerView,
			func(q *view.Query, r *http.Request, params url.Values) error {
				q.Terminal = r.PathValue("terminal")
				return page(q, r, params)
			}, "limit", "cursor"),
		get[[]view.Device](a, "/api/devices", "The devices, by GUID", view.DevicesView, deviceFilter, "type", "keyword", "terminal", "limit", "cursor"),
		get[view.DeviceDetail](a, "/api/devices/{guid}", "All that is known of a device", view.DeviceView, subject).inRegistry(view.NotExist),
		get[[]view.Transaction](a, "/api/devices/{guid}/telemetry", "A device's readings, from the archive", view.ReadingsView,
			func(q *view.Query, r *http.Request, params url.Values) error {
				if err := subject(q, r, params); err != nil {
					return err
				}
				return page(q, r, params)
			}, "limit", "cursor"),
		get[view.Transaction](a, "/api/transactions/{tx_id}", "A transaction with its payload, pruned or not", view.TransactionView,
			func(q *view.Query, r *http.Request, _ url.Values) error {
				id, err := view.ParseID(r.PathValue("tx_id"))
				q.Subject = id.String()
				return err
			}),
		get[release.List](a, "/api/releases", "The firmware releases, in the order in which they are tried", view.ReleasesView, nil),
		read[view.Version](a, "/api/version", "The version that a device should run", a.version,
			"group", "version", "category", "keyword", "number", "features"),

		post[release.List]("/api/releases", "Replace the firmware releases",
			func(r *http.Request, key string, body release.List) (intake.Answer, error) {
				return a.Writes.PutReleases(r.Context(), key, body)
			}).by(http.MethodPut),
		post[view.Registered]("/api/fusions/{terminal}/devices/register", "Register a device",
			func(r *http.Request, key string, body intake.RegisterRequest) (intake.Answer, error) {
				return a.Writes.Register(r.Context(), r.PathValue("terminal"), key, body)
			}).inRegistry(view.IDNotFound),
		post[view.Recorded]("/api/fusions/{terminal}/devices/{guid}/telemetry", "Record a reading",
			func(r *http.Request, key string, body intake.ReadingRequest) (intake.Answer, error) {
				return a.Writes.Record(r.Context(), r.PathValue("terminal"), r.PathValue("guid"), key, body)
			}),
		post[view.Heartbeat]("/api/devices/{guid}/heartbeat", "Say that a device lives",
			func(r *http.Request, key string, body intake.HeartbeatRequest) (intake.Answer, error) {
				return a.Writes.Heartbeat(r.Context(), r.PathValue("guid"), key, body)
			}).inRegistry(view.IDNotFound),
		command(http.MethodPost, "/api/devices/{guid}/reconnect", "Bring a lapsed device back online", a.Writes.Reconnect),
		command(http.MethodDelete, "/api/devices/{guid}", "Forget a device and its identity", a.Writes.Forget),
	}
}

func subject(q *view.Query, r *http.Request, _ url.Values) error {
	guid, err := registry.ParseGUID(r.PathValue("guid"))
	q.Subject = guid.String()
	return err
}

func page(q *view.Query, _ *http.Request, params url.Values) error {
	return q.ParsePage(params.Get("limit"), params.Get("cursor"))
}

func deviceFilter(q *view.Query, r *http.Request, params url.Values) (err error) {
	q.Terminal, q.Keyword = params.Get("terminal"), params.Get("keyword")
	if name := params.Get("type"); name != "" {
		if q.Type, err = registry.ParseType(name); err != nil {
			return err
		}
	}
	return page(q, r, params)
}
