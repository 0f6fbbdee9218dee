package origin

import (
	"context"
	"errors"
	"time"

	"github.com/fusionsim/fusionsim/internal/journal"
	"github.com/fusionsim/fusionsim/internal/pace"
	"github.com/fusionsim/fusionsim/internal/store"
)

// ErrRewound means that MySQL has lost entries that this pod has applied. The pod's state is then false, and it must start again.
var ErrRewound = errors.New("MySQL no longer has what this pod has read from it: it was emptied, or restored from a backup")

// Poll reads the origins' rows once a second until ctx ends, and tells seen of
// each. So an idle active learns that it was fenced, and reads the entries that
// no stream has brought, such as those of a terminal that died as it committed.
func (o *Origin) Poll(ctx context.Context, seen func(store.Origin)) error {
	var stored journal.Positions // as of the poll before, so that streams have had their time
	var epochs journal.Positions
	for ok := true; ok; ok = pace.Sleep(ctx, time.Second) {
		term, applied := o.term.Load(), o.Replica.Positions()
		read, cancel := context.WithTimeout(ctx, appendTimeout)
		origins, err := o.Store.Origins(read)
		cancel()
		if err == nil {
			ends, current := journal.Positions{}, journal.Positions{}
			for _, row := range origins {
				ends[row.Name], current[row.Name] = row.Position, row.Epoch
				if term != nil && row.Name == o.Name && row.Epoch != term.Epoch {
					term.end(store.ErrFenced)
				}
				seen(row)
			}
			if _, joined := ends[o.Name]; !joined || !ends.Covers(applied) || !ends.Covers(stored) || !current.Covers(epochs) {
				return ErrRewound
			}
			if term != nil {
				err = o.Replica.Fetch(term.ctx, stored)
			}
			stored, epochs = ends, current
		}
		if !errors.Is(err, context.Canceled) {
			o.note(&o.readFailure, err)
		}
	}
	return nil
}
