package query

import (
	"math"
	"regexp"
	"time"
	_ "time/tzdata" // the image has no files of time zones

	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/series"
)

// Options are the parts of a query that a pod of the first release would silently ignore.
type Options struct {
	Name     string   `json:"name,omitempty"`
	Liveness Liveness `json:"liveness,omitempty"`
	Fleet    string   `json:"fleet,omitempty"`
	Search   string   `json:"search,omitempty"`
	ByName   bool     `json:"byName,omitempty"`

	// From is included and To is not. They are microseconds since 1970, or noStart and noEnd.
	From        int64 `json:"from,omitempty"`
	To          int64 `json:"to,omitempty"`
	NewestFirst bool  `json:"newestFirst,omitempty"`

	Metric   string          `json:"metric,omitempty"`
	Function series.Function `json:"function,omitempty"`
	Step     series.Step     `json:"step,omitzero"`
	Zone     string          `json:"zone,omitempty"`

	CSV bool `json:"csv,omitempty"`
}

// The ends of a range that is open.
const (
	noStart = math.MinInt64
	noEnd   = math.MaxInt64
)

// ParseRange sets the times of a query about readings. Either may be empty.
func (o *Options) ParseRange(from, to string) (err error) {
	if o.From, err = parseTime("from", from, noStart); err != nil {
		return err
	}
	if o.To, err = parseTime("to", to, noEnd); err == nil && o.From > o.To {
		return problem.New(problem.Invalid, "invalid_time", "from %q is later than to %q", from, to)
	}
	return err
}

// spacedOffset matches the offset of a time whose plus sign was not escaped in its URL.
var spacedOffset = regexp.MustCompile(` (\d\d:\d\d)$`)

func parseTime(name, text string, otherwise int64) (int64, error) {
	if text == "" {
		return otherwise, nil
	}
	t, err := time.Parse(time.RFC3339, spacedOffset.ReplaceAllString(text, "+$1"))
	if err != nil {
		return 0, problem.New(problem.Invalid, "invalid_time", "%s %.60q is not an RFC 3339 time with a zone, such as 2026-03-01T00:00:00Z", name, text)
	}
	return t.Add(time.Microsecond - 1).UnixMicro(), nil // rounded up, since readings' times are whole microseconds
}

// ParseOrder sets the order of a list of readings.
func (o *Options) ParseOrder(order string) error {
	if o.NewestFirst = order == "desc"; !o.NewestFirst && order != "" && order != "asc" {
		return problem.New(problem.Invalid, "invalid_query", "order %.20q is not asc or desc", order)
	}
	return nil
}

// ParseSeries sets what a series shows. Only the metric is required.
func (o *Options) ParseSeries(metric, function, step, zone string) (err error) {
	if o.Metric, o.Zone = metric, zone; metric == "" || len(metric) > series.MaxName {
		return problem.New(problem.Invalid, "invalid_query", "a series needs a metric of 1 to %d bytes, such as metric=voltage_v", series.MaxName)
	}
	if o.Function, err = series.ParseFunction(function); err != nil {
		return err
	}
	if o.Step, err = series.ParseStep(step); err != nil {
		return err
	}
	_, err = o.location()
	return err
}

func (o *Options) location() (*time.Location, error) {
	zone, err := time.LoadLocation(o.Zone)
	if err != nil || zone == time.Local { // which would be the pod's, and not the client's
		return nil, problem.New(problem.Invalid, "invalid_time_zone", "tz %.60q is not the name of a time zone, such as Europe/Berlin or UTC", o.Zone)
	}
	return zone, nil
}

// ParseOnline sets which devices are listed. The text is empty for all.
func (o *Options) ParseOnline(text string) error {
	var ok bool
	if o.Liveness, ok = map[string]Liveness{"": "", "true": Online, "false": Offline, "unknown": Unheard}[text]; !ok {
		return problem.New(problem.Invalid, "invalid_query", "online %.20q is not true, false or unknown", text)
	}
	return nil
}

// maxSearch bounds the work that a search makes for each device.
const maxSearch = 256

// ParseSearch sets the words that a listed device must have, and the order of the list.
func (o *Options) ParseSearch(words, order string) error {
	if o.Search, o.ByName = words, order == "name"; len(words) > maxSearch {
		return problem.New(problem.Invalid, "invalid_query", "search has more than %d bytes", maxSearch)
	} else if !o.ByName && order != "" && order != "guid" {
		return problem.New(problem.Invalid, "invalid_query", "order %.20q is not guid or name", order)
	}
	return nil
}
