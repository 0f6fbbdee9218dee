//go:build cluster

package cluster

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/test/harness"
)

const (
	// auditLog has a line for each write that a service account has attempted.
	auditLog     = "/var/log/audit.log"
	operatorUser = "system:serviceaccount:" + harness.OperatorNamespace + ":" + harness.OperatorRelease
)

// write is a line of the audit log.
type write struct {
	Time   time.Time                                               `json:"requestReceivedTimestamp"`
	Verb   string                                                  `json:"verb"`
	User   struct{ Username string }                               `json:"user"`
	Object struct{ Namespace, Resource, Name, Subresource string } `json:"objectRef"`
}

func (w write) String() string {
	return w.Verb + " " + path.Join(w.Object.Resource, w.Object.Name, w.Object.Subresource)
}

// operatorWrites returns the operator's writes to a namespace, those that
// failed or changed nothing included.
func operatorWrites(t *testing.T, namespace string, since time.Time) []write {
	t.Helper()
	log, err := os.ReadFile(auditLog)
	harness.Check(t, err)
	var writes []write
	for line := range bytes.Lines(log) {
		// The last line may be half written.
		if !bytes.HasSuffix(line, []byte("\n")) || !bytes.Contains(line, []byte(operatorUser)) {
			continue
		}
		var w write
		harness.Check(t, json.Unmarshal(line, &w))
		if w.User.Username == operatorUser && w.Object.Namespace == namespace && w.Time.After(since) {
			writes = append(writes, w)
		}
	}
	return writes
}
