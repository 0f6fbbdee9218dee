// Package operatorapi answers the operator's calls on the peer port: about Device
// resources on a terminal, and about log levels on the cloud. It passes each write to the gate, and composes the answer.
package operatorapi

import (
	"context"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/infra/peer"
	"github.com/fusionsim/fusionsim/internal/meters/replay"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

// Serve offers the calls on a pod's peer port.
func Serve(network *peer.Network, g *gate.Gate, a *query.Authority) {
	claim := func(ctx context.Context, c contract.Claim) (contract.ClaimState, error) {
		if err := g.Claim(ctx, c); err != nil {
			return contract.ClaimState{}, err
		}
		return a.Claim(c.Name)
	}
	peer.Handle(network, contract.ClaimDevice, claim)
	peer.Handle(network, contract.ClaimAtLevel2, claim)
	peer.Handle(network, contract.ClaimFleet, g.ClaimFleet)
	peer.Handle(network, contract.ReleaseDevice, func(ctx context.Context, r contract.Release) (struct{}, error) {
		return struct{}{}, g.Release(ctx, r)
	})
	put := func(ctx context.Context, r replay.Recording) (struct{}, error) {
		return struct{}{}, g.PutRecording(ctx, r)
	}
	peer.Handle(network, contract.PutRecording, put)
	peer.Handle(network, contract.PutPackedRecording, put)
	peer.Handle(network, contract.ReportLevels, g.RaiseLevel)
	peer.Handle(network, contract.ListClaims, func(_ context.Context, q contract.ClaimsQuery) (contract.Claims, error) {
		return a.Claims(q)
	})
}
