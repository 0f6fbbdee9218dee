// Package generator makes the readings of simulated devices: those of a household
// meter, of a Device's generators, or of a recording. A reading depends only on
// the device's seed, the reading's number and, for a household meter, its register.
package generator

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
)

// series gives the metrics of a device's nth reading, counted from 0. It keeps no
// state, so the readings carry on across a failover, and an experiment can be repeated.
type series func(seed, n uint64) any

func (s series) meter(d ledger.Device, now time.Time, _ int) ledger.Measurement {
	return ledger.Measurement{Payload: payload(d, now.UnixMicro(), s(seedOf(d), d.Sequence-d.SeriesFrom))}
}

func payload(d ledger.Device, capturedAt int64, metrics any) []byte {
	var relay string
	if d.Controls.RelayOpen {
		relay, metrics = "open", withoutLoad(metrics)
	}
	payload, _ := json.Marshal(struct { // holds nothing that JSON can't
		Sequence   uint64  `json:"sequence"`
		DeviceName string  `json:"device_name"`
		CapturedAt float64 `json:"captured_at"`
		Metrics    any     `json:"metrics"`
		Relay      string  `json:"relay,omitempty"`
	}{d.Sequence + 1, d.Profile.Name, float64(capturedAt) / 1e6, metrics, relay})
	return payload
}

func seedOf(d ledger.Device) uint64 {
	if seed := d.Profile.Simulation.Seed; seed != nil {
		return uint64(*seed)
	}
	return hash(d.GUID[:])
}

func hash(data []byte) uint64 {
	h := fnv.New64a()
	h.Write(data)
	return h.Sum64()
}

// Meter returns the meter of a device. The player is that of the recording that its settings name, if they name one.
func Meter(settings *registry.Simulation, player *replay.Player) ledger.Meter {
	switch {
	case settings.Recording != "":
		return replayed(player, settings)
	case settings.Metrics != nil:
		return generated(settings.Metrics, settings.Interval).meter
	}
	return householdMeter
}

func replayed(player *replay.Player, settings *registry.Simulation) ledger.Meter {
	return func(d ledger.Device, now time.Time, _ int) ledger.Measurement {
		if HasEnded(d, player) {
			return ledger.Measurement{}
		}
		metrics, measuredAt := player.Reading(d.Sequence-d.SeriesFrom, settings.Interval)
		if metrics == nil {
			return ledger.Measurement{}
		}
		return ledger.Measurement{Payload: payload(d, cmp.Or(measuredAt, now.UnixMicro()), metrics), MeasuredAt: measuredAt}
	}
}

// HasEnded reports whether a device has played all of its recording, and doesn't begin again.
func HasEnded(d ledger.Device, player *replay.Player) bool {
	return !d.Profile.Simulation.Loop && d.Sequence-d.SeriesFrom >= player.Rows()
}
