package mysql

import (
	"bytes"
	"fmt"

	"gorm.io/gorm"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// columns are the parts of an entry that its row repeats, so that SQL can find it, and show it without decoding it.
type columns struct {
	Position    uint64
	Kind        journal.Kind
	TimeUS      int64  `gorm:"column:time_us"`
	CreatedUS   *int64 `gorm:"column:created_us"`
	TxID        []byte
	ReadingOf   []byte
	PayloadSize int64
	DeviceAt    int64
	Parent1At   int64
	Parent2At   int64
	AutoConfirm bool
	Lasting     bool
}

// cutMark is the tx_id of every Cut, so that the index finds them.
var cutMark journal.Hash

func columnsOf(e *journal.Entry) columns {
	c := columns{Position: e.Position, Kind: e.Kind, TimeUS: e.Measured(), PayloadSize: int64(len(e.Payload)), AutoConfirm: e.AutoConfirm, Lasting: e.Lasting()}
	if c.TimeUS != e.Time {
		c.CreatedUS = &e.Time
	}
	switch e.Kind {
	case journal.Confirm:
		c.TxID = e.Subject.ID[:]
	case journal.ConfirmRange: // as withConfirmedAt looks for it
		c.ReadingOf, c.Parent1At, c.Parent2At = blockKey(e.Range.End()), int64(e.Range.First%journal.BlockSize), int64(e.Range.Last.Position%journal.BlockSize)
	case journal.Cut:
		c.TxID = cutMark[:]
	case journal.Reading:
		c.ReadingOf = e.Device[:]
	case journal.Command: // as Commands and Command look for these two
		c.TxID, c.ReadingOf = e.ID[:], commandsOf(e.Device)
	case journal.Result:
		c.TxID, c.Parent1At = e.Subject.ID[:], int64(e.Outcome.Status)
	}
	if e.Kind.IsTransaction() {
		at := func(part []byte) int64 { return int64(bytes.Index(e.Body, part) + 1) }
		c.TxID, c.DeviceAt, c.Parent1At = e.ID[:], at(e.Device[:]), at(e.Parents[0].ID[:])
		if len(e.Parents) > 1 {
			c.Parent2At = at(e.Parents[1].ID[:])
		}
	}
	return c
}

// withConfirmedAt selects some columns of entries, and then confirmed_at: the time of a
// transaction's confirmation, if the cloud's log has one up to a position, and otherwise 0.
//
// A range is found by its block, since MySQL can't search an index for the nearest
// value to one from another row. The view ledger_transactions does the same.
func withConfirmedAt(query *gorm.DB, others string, cloudEnd uint64) *gorm.DB {
	return query.Joins("STRAIGHT_JOIN origins AS o ON o.id = e.origin_id").Select(fmt.Sprintf(`%[1]s, IF(e.kind IN (%[2]d, %[3]d), COALESCE(
		(SELECT time_us FROM entries FORCE INDEX (by_device)
		  WHERE ledger_id = e.ledger_id AND reading_of = UNHEX(LEFT(SHA2(CONCAT(o.name, ':', e.position DIV %[6]d), 256), 36))
		  AND kind = %[5]d AND e.position MOD %[6]d BETWEEN parent1_at AND parent2_at AND position <= %[7]d LIMIT 1),
		(SELECT time_us FROM entries FORCE INDEX (by_tx)
		  WHERE tx_id = e.tx_id AND ledger_id = e.ledger_id AND kind = %[4]d AND position <= %[7]d LIMIT 1),
		0), 0) AS confirmed_at`,
		others, journal.Register, journal.Reading, journal.Confirm, journal.ConfirmRange, journal.BlockSize, cloudEnd))
}
