package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/core/dag"
	"github.com/fusionsim/fusionsim/internal/lab/overview"
)

// statusReport shows an overview on one screen.
type statusReport struct{ *overview.Report }

func (o statusReport) table() (rows [][]any) {
	say := func(format string, args ...any) { rows = append(rows, []any{fmt.Sprintf(format, args...)}) }
	c := o.Counters
	say("Ledger %s in namespace %s is %s.", o.Ledger, o.Namespace, map[bool]string{true: "Ready", false: "not Ready"}[o.Ready])
	say("")
	say("Transactions:   %d, of which %d confirmed and %d pending; tips: %d", c.Transactions, c.Confirmed, c.Pending, c.Tips)
	o.sayConsensus(say)
	if len(c.TurnedAway) > 0 {
		say("Turned away:    %s", turnedAway(c.TurnedAway))
	}
	snapshot := "no snapshot yet"
	if c.LastSnapshotTime != nil {
		snapshot = "last snapshot " + ago(c.LastSnapshotTime.Time)
	}
	say("Stored:         %s; %s", humanize.IBytes(uint64(c.StoredBytes)), snapshot)
	say("Devices:        %d of %d are Online", o.Devices.Online, o.Devices.Desired)
	for _, version := range slices.Sorted(maps.Keys(o.Versions)) {
		say("Firmware:       %d run %q", o.Versions[version], version)
	}
	for _, d := range o.Districts {
		clock := "is at " + d.SimulatedTime
		switch {
		case d.SimulatedTime == "":
			clock = "has yet to begin"
		case d.Finished:
			clock = "has finished at " + d.SimulatedTime
		case d.Paused:
			clock = "is paused at " + d.SimulatedTime
		}
		say("District:       %s has %d meters, and %s", d.Name, d.Meters, clock)
	}
	for _, u := range o.Uplinks {
		say("Uplink:         %s has delivered %d to %s, and is %d behind", u.Name, u.Delivered, u.Target, u.Behind)
	}
	for _, s := range o.Scenarios {
		if s.Phase == "" {
			say("Scenario:       %s has yet to begin", s.Name)
		} else {
			say("Scenario:       %s is in its phase %s", s.Name, s.Phase)
		}
	}
	say("Reads:          %s", hitRatios(c.Cache))
	if line := o.lastFailover(); line != "" {
		say("Last failover:  %s", line)
	}
	say("")
	rows = append(rows, []any{"ORIGIN", "EPOCH", "DEVICES", "LAG IN/OUT", "ACTIVE", "STANDBYS"})
	for _, origin := range o.Origins {
		rows = append(rows, []any{origin.Name, origin.Epoch, origin.Devices, o.lag(origin.Name), cmp.Or(origin.Active, "none"), firstOf(origin.Standbys)})
	}
	say("")
	messages := o.messageLines()
	for _, line := range messages {
		say("%s", line)
	}
	switch {
	case len(o.Problems) > 0:
		say("What is wrong:")
	case len(messages) > 0:
		say("Nothing else is wrong.")
	default:
		say("Nothing is wrong.")
	}
	for _, p := range o.Problems {
		say("- %s", problemLine(p))
	}
	return rows
}

// sayConsensus tells of what only an experiment brings about.
func (o statusReport) sayConsensus(say func(format string, args ...any)) {
	c := o.Counters
	if slices.ContainsFunc(o.Problems, func(p overview.Problem) bool { return p.Reason == v1alpha1.ReasonRescueForced }) {
		say("Lacking weight: %d of those pending", c.LackingWeight)
	}
	if c.AwaitingTerminals > 0 {
		say("Waiting:        %d of those pending need the approval of more terminals", c.AwaitingTerminals)
	}
	if c.Slipped > 0 {
		say("Slipped:        %d entries have passed a simulated partition or a withholding terminal, through MySQL", c.Slipped)
	}
	for _, origin := range o.Origins {
		if !dag.Behavior(origin.Behavior).Honest() {
			say("Misbehaving:    %s, as %s", origin.Name, origin.Behavior)
		}
	}
}

// shownRefusals is how many of a terminal's refused messages the table has. The JSON has them all.
const shownRefusals = 5

// messageLines tells of the MQTT messages that terminals have not recorded.
func (o statusReport) messageLines() (lines []string) {
	for _, origin := range o.Origins {
		m := origin.MQTT
		if m == nil {
			continue
		}
		lines = append(lines, "MQTT at "+origin.Name+":")
		if m.SessionLostTime != nil {
			lines = append(lines, fmt.Sprintf("- %s, the broker had lost the session, and any messages in it", ago(m.SessionLostTime.Time)))
		}
		if m.WaitingMessages > 0 {
			lines = append(lines, fmt.Sprintf("- messages that wait for a registration's weight or for an upgrade: %d", m.WaitingMessages))
		}
		for _, r := range m.RefusedMessages[max(0, len(m.RefusedMessages)-shownRefusals):] {
			lines = append(lines, fmt.Sprintf("- %s, refused a message on %s: %s (%s)", ago(r.Time.Time), r.Topic, r.Detail, r.Reason))
		}
		lines = append(lines, "")
	}
	return lines
}

func (o statusReport) lag(origin string) string {
	for _, lag := range o.Counters.Lag {
		if lag.Terminal == origin {
			return fmt.Sprintf("%d/%d", lag.Inbound, lag.Outbound)
		}
	}
	return "-"
}

func (o statusReport) lastFailover() (line string) {
	var latest time.Time
	for _, origin := range o.Origins {
		if f := origin.LastFailover; f != nil && f.Time.After(latest) {
			latest, line = f.Time.Time, fmt.Sprintf("%s, %s (%s)", origin.Name, ago(f.Time.Time), f.Reason)
		}
	}
	return line
}

func problemLine(p overview.Problem) string {
	subject := p.Kind
	if len(p.Names) > 0 {
		subject += " " + firstOf(p.Names)
	}
	return fmt.Sprintf("%s: %s (%s)", subject, strings.TrimSuffix(p.Message, "."), p.Reason)
}

// turnedAway lists the causes, the most frequent first.
func turnedAway(counts map[string]int64) string {
	causes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	var total int64
	parts := make([]string, len(causes))
	for i, cause := range causes {
		total += counts[cause]
		parts[i] = fmt.Sprintf("%d %s", counts[cause], cause)
	}
	return fmt.Sprintf("%d since the running pods started (%s)", total, strings.Join(parts, ", "))
}

func hitRatios(c v1alpha1.CacheStatus) string {
	reads := c.Memory.Reads + c.Redis.Reads + c.Source.Reads
	if reads == 0 {
		return "none yet"
	}
	return fmt.Sprintf("%d, of which %.1f%% from memory, %.1f%% from Redis and %.1f%% from the source", reads, 100*c.Memory.Ratio, 100*c.Redis.Ratio, 100*c.Source.Ratio)
}

func ago(t time.Time) string { return duration.HumanDuration(max(0, time.Since(t))) + " ago" }

// firstOf keeps a list of any length to one line.
func firstOf(names []string) string {
	switch len(names) {
	case 0:
		return "none"
	case 1:
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}
