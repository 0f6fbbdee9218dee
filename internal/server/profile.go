package server

import (
	"bytes"
	"context"
	"runtime/pprof"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
)

func profile(ctx context.Context, order contract.ProfileOrder) ([]byte, error) {
	var data bytes.Buffer
	switch {
	case order.Period < 0 || order.Period > contract.MaxProfile:
		return nil, problem.New(problem.Invalid, "invalid_call", "a profile takes %s at most", contract.MaxProfile)
	case order.Period == 0:
		err := pprof.WriteHeapProfile(&data)
		return data.Bytes(), err
	}
	if err := pprof.StartCPUProfile(&data); err != nil {
		return nil, problem.New(problem.Conflict, "invalid_call", "%v", err)
	}
	pace.Sleep(ctx, order.Period)
	pprof.StopCPUProfile()
	return data.Bytes(), nil
}
