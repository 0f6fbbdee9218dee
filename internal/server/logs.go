package server

import (
	"context"

	"github.com/fusionsim/fusionsim/internal/control"
	"github.com/fusionsim/fusionsim/internal/fault"
	"github.com/fusionsim/fusionsim/internal/peer"
)

// serveLogs lets the plugin read the stored logs. It needs MySQL, and nothing else of the pod.
func (s *server) serveLogs() {
	explain := func(err error) error {
		if err == nil {
			return nil
		}
		_, message := s.db.Explain(err)
		return fault.New(fault.Unavailable, "storage_unavailable", "%s", message)
	}
	peer.Handle(s.network, control.ListLogs, func(ctx context.Context, _ struct{}) (control.Logs, error) {
		logs, err := s.db.ListLogs(ctx, s.config.Namespace, s.config.Ledger)
		return logs, explain(err)
	})
	peer.Handle(s.network, control.ReadLog, func(ctx context.Context, q control.LogQuery) (control.LogPage, error) {
		page, err := s.db.ReadLog(ctx, s.config.Namespace, s.config.Ledger, q)
		return page, explain(err)
	})
}
