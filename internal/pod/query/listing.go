package query

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// matching yields the listed devices that pass a query's filters, with the value of its keyword.
func (a *Authority) matching(q Query, silent []string) iter.Seq2[ledger.Device, json.RawMessage] {
	o, values := &q.Options, map[string]json.RawMessage{} // by other_info, which many devices share
	words := strings.Fields(strings.ToLower(o.Search))
	var all iter.Seq[ledger.Device]
	a.State.Read(func(s *ledger.State) {
		if all = slices.Values(s.DevicesNamed(o.Name)); o.Name == "" {
			all = s.Devices()
		}
	})
	return func(yield func(ledger.Device, json.RawMessage) bool) {
		for d := range all {
			if q.Terminal != "" && d.Terminal() != q.Terminal || q.Type != 0 && d.Profile.Identity.Type != q.Type || o.Fleet != "" && d.Profile.Simulation.Fleet != o.Fleet ||
				o.Liveness != "" && a.liveness(d, silent) != o.Liveness || !hasWords(&d, words) || a.Left(d.Terminal()) {
				continue
			}
			value, known := values[d.Profile.Info]
			if q.Keyword != "" && !known {
				value = infoOf(d.Profile.Info)[q.Keyword]
				values[d.Profile.Info] = value
			}
			if (q.Keyword == "" || value != nil) && !yield(d, value) {
				return
			}
		}
	}
}

// hasWords reports whether each word, in lower case, is in the device's name, terminal or GUID.
func hasWords(d *ledger.Device, words []string) bool {
	for _, word := range words {
		if !strings.Contains(strings.ToLower(d.Profile.Name), word) && !strings.Contains(d.Terminal(), word) &&
			(strings.Trim(word, "-0123456789abcdef") != "" || !strings.Contains(d.GUID.String(), strings.ToUpper(word))) {
			return false
		}
	}
	return true
}

// splitNumber cuts off the digits that end a name.
func splitNumber(name string) (stem, digits string) {
	end := len(name)
	for end > 0 && '0' <= name[end-1] && name[end-1] <= '9' {
		end--
	}
	return name[:end], name[end:]
}

// compareNames puts meter-9 before meter-10.
func compareNames(a, b string) int {
	stemA, digitsA := splitNumber(a)
	stemB, digitsB := splitNumber(b)
	return cmp.Or(strings.Compare(stemA, stemB), len(digitsA)-len(digitsB), strings.Compare(digitsA, digitsB))
}

// devices lists the registry, by GUID or by name. It holds two pages at most, however many devices there are.
func (a *Authority) devices(q Query) (page []Device, next string, _ error) {
	type found struct {
		ledger.Device
		value json.RawMessage
	}
	order := func(x, y *ledger.Device) int {
		if q.Options.ByName {
			return cmp.Or(compareNames(x.Profile.Name, y.Profile.Name), x.GUID.Compare(y.GUID))
		}
		return x.GUID.Compare(y.GUID)
	}
	var first []found
	var more bool // and so first has been cut, after a page
	cut := func() {
		slices.SortFunc(first, func(x, y found) int { return order(&x.Device, &y.Device) })
		if len(first) > q.Limit {
			first, more = first[:q.Limit], true
		}
	}
	silent := a.Silent()
	cursor, _ := registry.ParseGUID(q.Cursor) // the zero GUID, before all others, for the first page
	after := ledger.Device{GUID: cursor, Profile: new(registry.Profile)}
	var gone bool
	a.State.Read(func(s *ledger.State) {
		d, known := s.Device(cursor)
		after.Profile.Name = s.NameOf(cursor)
		gone = !known || d.Forgotten && after.Profile.Name == ""
	})
	if gone && q.Cursor != "" && q.Options.ByName {
		return nil, "", problem.New(problem.Invalid, "invalid_cursor", "the device at which the last page ended is no longer known, and so neither is its name: begin again")
	}
	for d, value := range a.matching(q, silent) {
		if order(&d, &after) <= 0 || more && order(&d, &first[q.Limit-1].Device) > 0 {
			continue
		}
		if first = append(first, found{d, value}); len(first) > 2*q.Limit {
			cut()
		}
	}
	cut()
	page = make([]Device, len(first))
	for i, f := range first {
		page[i] = a.listed(f.Device, silent)
		page[i].Value = f.value
	}
	if more {
		next = page[len(page)-1].DeviceID
	}
	return page, next, nil
}

// DeviceCounts sums up the devices that a list would have.
type DeviceCounts struct {
	Terminals map[string]map[Liveness]int `json:"terminals" doc:"by terminal, and then by liveness"`
	Versions  []VersionCount              `json:"versions" doc:"the first 1000, by fleet and version"`
}

// VersionCount is how many devices of a fleet run a version of their firmware.
type VersionCount struct {
	Fleet   string `json:"fleet" doc:"the devices' name, without a number at its end"`
	Version string `json:"version"`
	Devices int    `json:"devices"`
}

func (a *Authority) deviceCounts(q Query) DeviceCounts {
	counts, versions := DeviceCounts{Terminals: map[string]map[Liveness]int{}, Versions: []VersionCount{}}, map[VersionCount]int{}
	silent := a.Silent()
	for d := range a.matching(q, silent) {
		if counts.Terminals[d.Terminal()] == nil {
			counts.Terminals[d.Terminal()] = map[Liveness]int{Online: 0, Offline: 0, Unheard: 0}
		}
		counts.Terminals[d.Terminal()][a.liveness(d, silent)]++
		if version := d.FirmwareVersion(); version != "" {
			stem, digits := splitNumber(d.Profile.Name)
			fleet, numbered := strings.CutSuffix(stem, "-")
			if !numbered || digits == "" {
				fleet = d.Profile.Name
			}
			versions[VersionCount{Fleet: fleet, Version: version}]++
		}
	}
	for _, v := range slices.SortedFunc(maps.Keys(versions), func(x, y VersionCount) int {
		return cmp.Or(compareNames(x.Fleet, y.Fleet), compareNames(x.Version, y.Version))
	}) {
		if v.Devices = versions[v]; len(counts.Versions) < MaxLimit {
			counts.Versions = append(counts.Versions, v)
		}
	}
	return counts
}
