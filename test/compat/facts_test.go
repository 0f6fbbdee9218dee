package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// facts is what a version sees in a stored ledger. It has names of its own, so
// that renaming something in the product changes no fixture.
type facts struct {
	State agreed `json:"state"`
	// Verified is what the audit counts.
	Verified map[string]uint64 `json:"verified"`

	Transactions []map[string]*string `json:"ledger_transactions"`
	Sessions     []map[string]*string `json:"device_sessions"`
}

// agreed is what all who have read the same entries agree on.
type agreed struct {
	Heads   map[string]string `json:"heads"`
	Cuts    map[string]uint64 `json:"cuts,omitempty"`
	Levels  map[string]int    `json:"levels,omitempty"` // of the logs that are past level 1
	Counts  map[string]uint64 `json:"counts"`
	Weights map[string]int    `json:"weights"` // of the transactions in memory, and the recently pruned
	Devices map[string]device `json:"devices"`
}

type device struct {
	Name         string `json:"name"`
	Identity     string `json:"identity"`
	Info         string `json:"info,omitempty"`
	Registration string `json:"registration"`
	Generation   uint64 `json:"generation"`
	Key          []byte `json:"key"`
	Flags        string `json:"flags"`
	Sequence     uint64 `json:"sequence"`
	SeriesFrom   uint64 `json:"seriesFrom,omitempty"`
	Messages     uint64 `json:"messages,omitempty"`
	Controls     uint64 `json:"controls,omitempty"`
	State        int64  `json:"state,omitempty"`

	Resources map[string]string `json:"resources,omitempty"`
	District  string            `json:"district,omitempty"`
}

// The columns are named, since a later version may add to them.
const (
	selectTransactions = `SELECT terminal_id, position, tx_id, tx_type, device_id, parent1_id, parent2_id, payload, created_at, confirmed_at
		FROM ledger_transactions WHERE namespace = ? AND ledger = ? ORDER BY terminal_id, position`
	selectSessions = `SELECT device_id, device_name, terminal_id, type, identity_info, other_info, sign_pubkey, register_tx, state
		FROM device_sessions WHERE namespace = ? AND ledger = ? ORDER BY device_id`
)

func (r rig) facts() facts {
	r.Helper()
	return facts{
		State: r.restore(contract.Cloud), Verified: r.verified(r.export()),
		Transactions: r.query(selectTransactions, namespace, r.ledger), Sessions: r.query(selectSessions, namespace, r.ledger),
	}
}

func (r rig) verified(export []byte) map[string]uint64 {
	r.Helper()
	report := r.verify(export)
	counts := map[string]uint64{"transactions": report.Transactions, "confirmations": report.Confirmations}
	for name, n := range report.Entries {
		counts["entries of "+name] = n
	}
	return counts
}

// restore returns the state with which a pod of an origin starts.
func (r rig) restore(name string) (found agreed) {
	r.Helper()
	copied := r.join(name)
	copied.Read(func(s *ledger.State) { found = stateOf(s) })
	return found
}

func stateOf(s *ledger.State) agreed {
	c := s.Counts()
	found := agreed{
		Heads: map[string]string{}, Cuts: map[string]uint64{}, Levels: map[string]int{}, Weights: map[string]int{}, Devices: map[string]device{},
		Counts: map[string]uint64{
			"pending": c.Pending, "registered": c.Registered, "settling": c.Settling, "pruned": c.Pruned,
			"tips": uint64(s.Tips()), "storedBytes": s.StoredBytes(),
		},
	}
	for name, position := range s.Positions() {
		found.Heads[name] = fmt.Sprint(position, " ", s.Head(name).Hash)
		if level := s.LevelOf(name); level > 1 {
			found.Levels[name] = level
		}
	}
	for name, removal := range s.Removals() {
		found.Cuts[name] = removal.Head.Position
	}
	for tx, weight := range s.Transactions() {
		found.Weights[fmt.Sprintf("%s %.8s", tx.Record.Ref, tx.ID)] = weight
	}
	for _, d := range slices.AppendSeq(slices.Collect(s.AllDevices()), maps.Values(maps.Collect(s.LongForgotten(0)))) {
		p := d.Profile
		found.Devices[d.GUID.String()] = device{
			Name: p.Name, Identity: p.Identity.String(), Info: p.Info, Resources: p.ResourceGUIDs(d.GUID),
			Registration: d.Registration.String(), Generation: d.Generation, Key: d.PublicKey, Flags: flagsOf(s, d), District: districtOf(s, d),
			Sequence: d.Sequence, SeriesFrom: d.SeriesFrom, Messages: d.Counters.Messages, Controls: d.Counters.Controls, State: d.Counters.State,
		}
	}
	return found
}

func districtOf(s *ledger.State, d ledger.Device) string {
	of := s.DistrictOf(d)
	if of == nil {
		return ""
	}
	tally := of.Meters[d.Profile.Simulation.Member.Place].Tally
	return fmt.Sprintf("at step %d of %d, with %d incidents; %d J by step %d", of.Clock.Step, of.Plan.Clock.End, len(of.Incidents), tally.Import, tally.Step)
}

func flagsOf(s *ledger.State, d ledger.Device) string {
	var set []string
	for _, flag := range []struct {
		name string
		set  bool
	}{
		{"confirmed", s.Confirmed(d)}, {"online", d.Online}, {"awaited", d.Awaited}, {"retired", d.Retired}, {"forgotten", d.Forgotten},
		{"claimed", d.Profile.Claimed()}, {"external", d.Profile.External()}, {"bootstrap", d.Profile.Bootstrap},
		{"firmware", d.FirmwareVersion() == "1.0"}, {"relay-open", d.Controls.RelayOpen}, {"commanded", len(s.PendingCommandsOf(d.Terminal(), d.GUID)) > 0}, {"terminal-lost", s.Lost(d.Terminal())},
		{"compact", d.Profile.Simulation.Fleet != ""}, {"unreachable", d.Unreachable}, {"replay-ended", d.ReplayEnded}, {"wired", d.Profile.Simulation.Wire != registry.Wire{}},
	} {
		if flag.set {
			set = append(set, flag.name)
		}
	}
	return strings.Join(set, " ")
}

func (f facts) encode() ([]byte, error) {
	text, err := json.MarshalIndent(f, "", " ")
	return append(text, '\n'), err
}
