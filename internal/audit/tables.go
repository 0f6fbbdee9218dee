package audit

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"

	"github.com/fusionsim/fusionsim/internal/journal"
)

// eachTransaction is for the formats that have no way to show damage.
func eachTransaction(items Stream, write func(Item) error) error {
	for item, err := range items {
		if err == nil && item.Entry == nil {
			err = fmt.Errorf("entry %s is damaged; kubectl fusionsim verify says more", item.ref())
		}
		if err == nil && item.Entry.Kind.IsTransaction() {
			err = write(item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteCSV writes one row for each transaction. Users' text is only in the payload,
// which is a JSON object, so no cell can begin a spreadsheet's formula.
func WriteCSV(w io.Writer, _ Scope, items Stream) error {
	rows := csv.NewWriter(w)
	err := rows.Write([]string{"terminal_id", "position", "tx_id", "tx_type", "device_id", "sequence", "parent1_id", "parent2_id", "created_at", "confirmed_at", "payload"})
	if err != nil {
		return err
	}
	err = eachTransaction(items, func(item Item) error {
		r := readableOf(item.Entry)
		var confirmed string
		if at := item.confirmedAt(); at != 0 {
			confirmed = timeText(at)
		}
		var parents [2]string
		copy(parents[:], r.Parents)
		return rows.Write([]string{
			item.Origin, strconv.FormatUint(item.Position, 10), r.ID, r.Kind, r.Device, strconv.FormatUint(r.Sequence, 10),
			parents[0], parents[1], r.CreatedAt, confirmed, string(r.Payload),
		})
	})
	rows.Flush()
	return cmp.Or(err, rows.Error())
}

// WriteDOT writes the DAG for Graphviz. An edge leads to a parent, and a dotted one to the identity anchor.
func WriteDOT(w io.Writer, scope Scope, items Stream) error {
	name := func(ref journal.Ref) string {
		return fmt.Sprintf("%q", fmt.Sprint(cmp.Or(ref.Origin, "(genesis)"), ":", ref.Position))
	}
	if _, err := fmt.Fprintf(w, "digraph %q {\n  rankdir=RL\n  node [style=filled, fillcolor=white]\n", scope.Ledger); err != nil {
		return err
	}
	err := eachTransaction(items, func(item Item) error {
		e, shape, fill := item.Entry, "box", "khaki"
		if e.Kind == journal.Register {
			shape = "hexagon"
		}
		if item.confirmedAt() != 0 {
			fill = "palegreen"
		}
		text := fmt.Appendf(nil, "  %s [shape=%s, fillcolor=%s, tooltip=\"%s\"]\n", name(e.Ref), shape, fill, e.ID)
		for _, parent := range e.Parents {
			text = fmt.Appendf(text, "  %s -> %s\n", name(e.Ref), name(parent.Ref))
		}
		if e.Kind == journal.Reading {
			text = fmt.Appendf(text, "  %s -> %s [style=dotted, color=gray]\n", name(e.Ref), name(e.Subject.Ref))
		}
		_, err := w.Write(text)
		return err
	})
	if err == nil {
		_, err = io.WriteString(w, "}\n")
	}
	return err
}
