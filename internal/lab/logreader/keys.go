package logreader

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/lab/audit"
	"github.com/fusionsim/fusionsim/internal/lab/testbed"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// Keys returns the keys of all origins, also of terminals that have left. It derives them from
// the seed, or for a user who may not read that, takes those that the operator has derived.
func Keys(ctx context.Context, bed *testbed.Bed, ledger string, scope audit.Scope) (map[string]ed25519.PublicKey, error) {
	origins := slices.Sorted(maps.Keys(scope.Origins))
	root, err := bed.RootSecret(ctx, ledger)
	if err == nil {
		return workload.PublicKeys(root.Data[contract.SecretSeed], ledger, origins...)
	} else if !apierrors.IsForbidden(err) {
		return nil, err
	}
	reader, err := bed.ReaderSecret(ctx, ledger)
	if err != nil {
		return nil, err
	}
	derived, keys := workload.KeysIn(reader), map[string]ed25519.PublicKey{}
	for _, origin := range origins {
		if derived[origin] != nil {
			keys[origin] = derived[origin]
		} else if scope.Origins[origin].End > 0 {
			return nil, fmt.Errorf("the Secret %s has no key for %s: the operator adds it once the cloud has read that log", reader.Name, origin)
		}
	}
	return keys, nil
}

// ReadToVerify returns the arguments of audit.Verify for the test bed's Ledger. The
// thresholds come from its spec and the keys from its Secret, never from the data that is checked.
func ReadToVerify(ctx context.Context, bed *testbed.Bed, progress Progress) (audit.Scope, audit.Stream, map[string]ed25519.PublicKey, error) {
	ledger, err := bed.Ledger(ctx)
	if err != nil {
		return audit.Scope{}, nil, nil, err
	}
	scope, items, err := Read(ctx, bed, ledger.Name, contract.Filter{}, progress)
	if err != nil {
		return audit.Scope{}, nil, nil, err
	}
	scope.RegisterThreshold, scope.BusinessThreshold = int(ledger.Spec.Consensus.RegisterThreshold), int(ledger.Spec.Consensus.BusinessThreshold)
	scope.MinTerminals = int(ledger.Spec.Consensus.MinTerminals)
	keys, err := Keys(ctx, bed, ledger.Name, scope)
	return scope, items, keys, err
}
