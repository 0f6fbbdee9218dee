package httpapi

import (
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/fusionsim/fusionsim/internal/cache"
	"github.com/fusionsim/fusionsim/internal/fault"
	"github.com/fusionsim/fusionsim/internal/view"
)

const headerVersion = "X-Ledger-Version"

// queryParser fills in a query from a request.
type queryParser func(*view.Query, *http.Request, url.Values) error

// get makes the route of a view whose data is a Data.
func get[Data any](a *API, path, summary string, kind view.Kind, parse queryParser, query ...string) route {
	return read[Data](a, path, summary, func(r *http.Request, params url.Values, want view.Freshness) (*cache.Value, cache.Level, error) {
		q := view.Query{Kind: kind}
		if parse != nil {
			if err := parse(&q, r, params); err != nil {
				return nil, "", err
			}
		}
		return a.Views.Get(r.Context(), q, want)
	}, query...)
}

// reader finds the answer to a request.
type reader func(*http.Request, url.Values, view.Freshness) (*cache.Value, cache.Level, error)

// read makes the route of any read whose data is a Data.
func read[Data any](a *API, path, summary string, find reader, query ...string) route {
	return route{
		method: http.MethodGet, path: path, summary: summary, query: query, response: reflect.TypeFor[view.Envelope[Data]](),
		serve: func(w http.ResponseWriter, r *http.Request) (err error) {
			var params url.Values
			if len(query) > 0 {
				if params, err = url.ParseQuery(r.URL.RawQuery); err != nil {
					return fault.New(fault.Invalid, "invalid_query", "the query string can't be read: %v", err)
				}
			}
			return a.answer(w, r, params, find)
		},
	}
}

func (a *API) answer(w http.ResponseWriter, r *http.Request, params url.Values, find reader) (err error) {
	want := view.Freshness{Reload: strings.Contains(r.Header.Get("Cache-Control"), "no-cache")}
	if text := r.Header.Get(headerVersion); text != "" {
		if want.Version, err = view.ParseVersion(text); err != nil {
			return err
		}
	}
	v, level, err := find(r, params, want)
	if err != nil {
		return err
	}
	a.Answered(level)

	h, values := w.Header(), []string{v.ETag, string(level)} // one allocation for both
	h["Etag"], h["X-Cache"] = values[:1:1], values[1:]
	if v.Stale {
		h.Set("X-Stale", "true")
	}
	if v.Next != "" {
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
