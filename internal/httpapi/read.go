package httpapi

import (
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/fusionsim/fusionsim/internal/fault"
	"github.com/fusionsim/fusionsim/internal/journal"
	"github.com/fusionsim/fusionsim/internal/view"
)

const headerVersion = "X-Ledger-Version"

// queryParser fills in a query from a request.
type queryParser func(*view.Query, *http.Request, url.Values) error

// get makes the route of a view whose data is a Data.
func get[Data any](a *API, path, summary string, kind view.Kind, parse queryParser, query ...string) route {
	return route{
		method: http.MethodGet, path: path, summary: summary, query: query, response: reflect.TypeFor[view.Envelope[Data]](),
		serve: func(w http.ResponseWriter, r *http.Request) error {
			q := view.Query{Kind: kind}
			if parse != nil {
				params, err := url.ParseQuery(r.URL.RawQuery)
				if err != nil {
					return fault.New(fault.Invalid, "invalid_query", "the query string can't be read: %v", err)
				}
				if err := parse(&q, r, params); err != nil {
					return err
				}
			}
			return a.read(w, r, q)
		},
	}
}

func (a *API) read(w http.ResponseWriter, r *http.Request, q view.Query) (err error) {
	var version journal.Ref
	if text := r.Header.Get(headerVersion); text != "" {
		if version, err = view.ParseVersion(text); err != nil {
			return err
		}
	}
	v, level, err := a.Views.Get(r.Context(), q, version, strings.Contains(r.Header.Get("Cache-Control"), "no-cache"))
	if err != nil {
		return err
	}
	a.Answered(level)

	h := w.Header()
	h["Etag"], h["X-Cache"] = []string{v.ETag}, []string{string(level)}
	if v.Stale {
		h.Set("X-Stale", "true")
	}
	if v.Next != "" {
		params := r.URL.Query()
		params.Set("cursor", v.Next)
		h.Set("Link", "<"+r.URL.EscapedPath()+"?"+params.Encode()+`>; rel="next"`)
	}
	if held := r.Header.Get("If-None-Match"); held == "*" || strings.Contains(held, v.ETag) {
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	respond(w, http.StatusOK, v.Body)
	return nil
}
