package store

// Connections returns how many connections are open.
func (db *DB) Connections() int {
	return db.appends.Stats().OpenConnections + db.logs.Stats().OpenConnections + db.shared.Stats().OpenConnections
}
