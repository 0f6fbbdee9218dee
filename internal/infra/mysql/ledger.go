package mysql

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Member says which origin of which ledger a pod belongs to.
type Member struct {
	Namespace         string
	Ledger            string
	RegisterThreshold int
	BusinessThreshold int
	MinTerminals      int // zero means 1
	Origin            string
	PublicKey         ed25519.PublicKey
}

// Ledger is one ledger's data, as one origin uses it: it reads every log, and writes its own.
type Ledger struct {
	db         *DB
	id         uint32
	firstLevel int
	self       originRow
	known      sync.Map     // originRow by name; only its ID and key are used, which never change
	resources  sync.Map     // their numbers, by name
	rowBytes   atomic.Int64 // the mean size of an entry in the last page that was read

	reserving sync.Mutex
	waiting   []*reserveCall // guarded by reserving
	turn      chan struct{}  // held while a batch of reservations runs
}

type ledgerRow struct {
	ID                uint32
	Namespace         string
	Name              string
	RegisterThreshold int
	BusinessThreshold int
	MinTerminals      int
	FirstLevel        int
}

func (ledgerRow) TableName() string { return "ledgers" }

// Join migrates the schema, and finds or makes the member's ledger and origin.
// Data is found by name, so a reinstall resumes it; data that was made with
// other thresholds or another key is a *MismatchError.
func (db *DB) Join(ctx context.Context, m Member) (*Ledger, error) {
	if err := db.migrate(ctx); err != nil {
		return nil, err
	}
	row := ledgerRow{
		Namespace: m.Namespace, Name: m.Ledger, RegisterThreshold: m.RegisterThreshold, BusinessThreshold: m.BusinessThreshold, FirstLevel: journal.TopLevel,
		MinTerminals: max(m.MinTerminals, 1),
	}
	row, err := findOrCreate(db.orm.WithContext(ctx), row, "namespace = ? AND name = ?", m.Namespace, m.Ledger)
	if err != nil {
		return nil, err
	}
	if row.RegisterThreshold != m.RegisterThreshold || row.BusinessThreshold != m.BusinessThreshold || row.MinTerminals != max(m.MinTerminals, 1) {
		return nil, &MismatchError{Reason: "ThresholdMismatch", Message: fmt.Sprintf(
			"ledger %s/%s is stored with registerThreshold %d, businessThreshold %d and minTerminals %d: use those, or empty it with kubectl fusionsim reset",
			m.Namespace, m.Ledger, row.RegisterThreshold, row.BusinessThreshold, row.MinTerminals)}
	}

	self := originRow{LedgerID: row.ID, Name: m.Origin, PublicKey: m.PublicKey, Failovers: []byte("[]")}
	self, err = findOrCreate(db.orm.WithContext(ctx), self, "ledger_id = ? AND name = ?", row.ID, m.Origin)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(self.PublicKey, m.PublicKey) {
		return nil, &MismatchError{Reason: "KeyMismatch", Message: fmt.Sprintf(
			"ledger %s/%s is stored under other keys: restore the Secret ledger-%s that it was made with, or empty it with kubectl fusionsim reset",
			m.Namespace, m.Ledger, m.Ledger)}
	}
	return &Ledger{db: db, id: row.ID, firstLevel: row.FirstLevel, self: self, turn: make(chan struct{}, 1)}, nil
}

// findOrCreate returns the row that matches, which is fresh unless another pod was first.
func findOrCreate[Row any](orm *gorm.DB, fresh Row, where string, args ...any) (Row, error) {
	var found Row
	err := orm.Where(where, args...).Take(&found).Error
	if !errors.Is(err, gorm.ErrRecordNotFound) {
		return found, err
	}
	if err := orm.Create(&fresh).Error; errorNumber(err) != errDuplicateKey {
		return fresh, err
	}
	err = orm.Where(where, args...).Take(&found).Error
	return found, err
}

// Incarnation tells this ledger from one of the same name before or after a reset. It is never zero.
func (l *Ledger) Incarnation() uint32 { return l.id }

// FirstLevel is the highest log level of the version that made the ledger. Its logs may begin that level at once.
func (l *Ledger) FirstLevel() int { return l.firstLevel }

// Explain is DB.Explain.
func (l *Ledger) Explain(err error) (reason, message string) { return l.db.Explain(err) }

func (l *Ledger) orm(ctx context.Context) *gorm.DB { return l.db.orm.WithContext(ctx) }

func (l *Ledger) logORM(ctx context.Context) *gorm.DB { return l.db.logORM.WithContext(ctx) }

// blob is bytes as one argument. GORM spreads a plain slice that follows a parenthesis into a list.
type blob []byte

func (b blob) Value() (driver.Value, error) { return []byte(b), nil }
