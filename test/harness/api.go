package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"
	"time"
)

// API is a client of the HTTP API, with connections of its own.
type API struct {
	URL   string
	Token string // sent with every request, unless empty
	HTTP  *http.Client

	t testing.TB
}

// NewAPI returns a client that keeps its connections until the test ends.
func NewAPI(tb testing.TB, url, token string) *API {
	tb.Helper()
	transport := &http.Transport{MaxIdleConnsPerHost: 100}
	tb.Cleanup(transport.CloseIdleConnections)
	return &API{URL: url, Token: token, HTTP: &http.Client{Transport: transport, Timeout: time.Minute}, t: tb}
}

// Response is an answer, with its envelope decoded if it has one.
type Response struct {
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`

	Code    int             `json:"code"`
	Message string          `json:"message"`
	Detail  string          `json:"detail"`
	Data    json.RawMessage `json:"data"`
}

// Decode fails unless the response is a success, and then decodes its data, unless into is nil.
func (r *Response) Decode(into any) error {
	if r.Status/100 != 2 {
		return fmt.Errorf("pod %q answered %d: %s", r.Header.Get("X-Pod"), r.Status, bytes.TrimSpace(r.Body))
	}
	if into == nil {
		return nil
	}
	return json.Unmarshal(r.Data, into)
}

// Do sends one request, and fails only if no answer comes. A string body is sent
// as it is, and any other as JSON. Headers are pairs of a name and a value.
func (a *API) Do(ctx context.Context, method, path string, body any, headers ...string) (*Response, error) {
	var payload []byte
	switch body := body.(type) {
	case nil:
	case string:
		payload = []byte(body)
	default:
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, a.URL+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if a.Token != "" {
		req.Header.Set("Authorization", "Bearer "+a.Token)
	}
	for i := 0; i+1 < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := a.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	r := &Response{Status: resp.StatusCode, Header: resp.Header}
	if r.Body, err = io.ReadAll(resp.Body); err != nil {
		return nil, err
	}
	_ = json.Unmarshal(r.Body, r) // Probes and metrics have no envelope.
	return r, nil
}

func (a *API) call(method, path string, body, into any, headers ...string) (*Response, error) {
	r, err := a.Do(a.t.Context(), method, path, body, headers...)
	if err == nil {
		err = r.Decode(into)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	}
	return r, nil
}

// TryGet is Get for use in a wait.
func (a *API) TryGet(path string, into any, headers ...string) error {
	_, err := a.call(http.MethodGet, path, nil, into, headers...)
	return err
}

// Get must succeed, and decodes the data unless into is nil.
func (a *API) Get(path string, into any, headers ...string) *Response {
	a.t.Helper()
	r, err := a.call(http.MethodGet, path, nil, into, headers...)
	Check(a.t, err)
	return r
}

// Post must succeed, and decodes the data unless into is nil.
func (a *API) Post(path string, body, into any, headers ...string) *Response {
	a.t.Helper()
	r, err := a.call(http.MethodPost, path, body, into, headers...)
	Check(a.t, err)
	return r
}

// Transaction is the part of a transaction that tests look at.
type Transaction struct {
	ID       string   `json:"tx_id"`
	Type     string   `json:"tx_type"`
	Terminal string   `json:"source_terminal_id"`
	Device   string   `json:"device_id"`
	Parents  []string `json:"parent_ids"`
	Weight   int      `json:"cumulative_weight"`
	Status   string   `json:"status"`
	Payload  struct {
		Data map[string]any `json:"data_payload"`
	} `json:"payload"`
}

// Register registers a device by its name, and returns its GUID.
func (a *API) Register(terminal, name string) string {
	a.t.Helper()
	var registered struct {
		GUID string `json:"device_id"`
	}
	a.Post("/api/fusions/"+terminal+"/devices/register", map[string]any{"deviceName": name}, &registered)
	return registered.GUID
}

// TelemetryPath is where a device's readings are posted.
func TelemetryPath(terminal, guid string) string {
	return "/api/fusions/" + terminal + "/devices/" + guid + "/telemetry"
}

var nextPage = regexp.MustCompile(`<([^>]+)>; *rel="?next`)

// TryReadings returns all of a device's readings, from the archive.
func (a *API) TryReadings(guid string) ([]Transaction, error) {
	var all []Transaction
	for path := "/api/devices/" + guid + "/telemetry?limit=1000"; ; {
		var page []Transaction
		r, err := a.call(http.MethodGet, path, nil, &page)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		next := nextPage.FindStringSubmatch(r.Header.Get("Link"))
		if next == nil {
			return all, nil
		}
		path = next[1]
	}
}
