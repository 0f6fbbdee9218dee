package harness

import (
	"database/sql"
	"net"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/fusionsim/fusionsim/hack/services"
)

// Dump returns the raw bytes of every row in the bed's database.
func (b *Bed) Dump() string {
	b.T.Helper()
	db := b.Database
	if b.Cluster.Sandbox == nil {
		db = services.Database{
			Address: net.JoinHostPort(Read[corev1.Service](b.Namespace, "mysql-"+Ledger).Spec.ClusterIP, "3306"),
			Name:    "fusionsim", User: "fusionsim",
			Password: string(Read[corev1.Secret](b.Namespace, "ledger-"+Ledger).Data["mysql-password"]),
		}
	}
	pool, err := sql.Open("mysql", db.DSN())
	Check(b.T, err)
	defer pool.Close()
	var dump strings.Builder
	for _, table := range b.cells(pool, "SHOW TABLES") {
		dump.WriteString(strings.Join(b.cells(pool, "SELECT * FROM `"+table+"`"), ""))
	}
	return dump.String()
}

func (b *Bed) cells(pool *sql.DB, query string) (cells []string) {
	b.T.Helper()
	rows, err := pool.QueryContext(b.T.Context(), query)
	Check(b.T, err)
	defer rows.Close()
	columns, err := rows.Columns()
	Check(b.T, err)
	row := make([]any, len(columns))
	for i := range row {
		row[i] = new(sql.NullString)
	}
	for rows.Next() {
		Check(b.T, rows.Scan(row...))
		for _, cell := range row {
			cells = append(cells, cell.(*sql.NullString).String)
		}
	}
	Check(b.T, rows.Err())
	return cells
}
