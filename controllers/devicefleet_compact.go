package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// The pause between two passes of a compact fleet, while its terminals have steps left, and while it waits for anything else.
const (
	nextStep = 10 * time.Millisecond
	nextLook = time.Second
)

// wantsShareOn reports whether a fleet, which is empty if it doesn't exist, should have compact devices on a terminal.
func wantsShareOn(fleet *v1alpha1.DeviceFleet, terminal string) bool {
	return fleet.DeletionTimestamp == nil && fleet.Spec.Mode == v1alpha1.FleetCompact && slices.Contains(fleet.Spec.TerminalNames, terminal)
}

// retireStrays retires the next of a fleet's compact devices on terminals where it should have none. Its pass counts those that are left,
// and names a terminal that can't be asked.
func (r *fleetReconciler) retireStrays(ctx context.Context, key client.ObjectKey, fleet *v1alpha1.DeviceFleet) (left fleetPass, _ error) {
	for terminal, cached := range r.claimsIn(key.Namespace) {
		if wantsShareOn(fleet, terminal) || !slices.Contains(cached.compactFleets(), key.Name) {
			continue
		}
		reach := cached.reach()
		if reach == lost {
			left.ready = no(v1alpha1.ReasonTerminalUnavailable, "FusionTerminal %s still has devices of this fleet, and is not available; start it or delete it", terminal)
		}
		if reach != answering {
			continue
		}
		// The cache may be behind, and a retirement is written to the ledger for good.
		current := new(v1alpha1.DeviceFleet)
		if err := r.live.Get(ctx, key, current); client.IgnoreNotFound(err) != nil {
			return left, err
		} else if wantsShareOn(current, terminal) {
			continue
		}
		state, err := callWithFile(ctx, r.pods, cached.target(), contract.ClaimFleet, contract.FleetClaim{Fleet: key.Name}, nil)
		if err != nil {
			return left, fmt.Errorf("retiring the devices of %s on %s: %w", key.Name, terminal, err)
		}
		if left.replicas += int32(state.Devices); state.Left > 0 {
			left.again = nextStep
		}
	}
	return left, nil
}

// share is what has come of asking one terminal for its share.
type share struct {
	contract.FleetState
	obstacle conditionState // why it has not answered, if it hasn't
	brief    bool           // that is as short as a failover
}

// claimCompact has each terminal of a compact fleet take a step, and sums up their answers.
func (r *fleetReconciler) claimCompact(ctx context.Context, fleet *v1alpha1.DeviceFleet, strays fleetPass) (fleetPass, error) {
	known := fleetPass{replicas: fleet.Status.Replicas, online: fleet.Status.Online, versions: fleet.Status.Versions, again: nextLook}
	file, err := r.recordings.of(ctx, workload.FirstOf(fleet))
	if obstacle, isBlocked := blockedState(err); isBlocked {
		known.ready = obstacle
		return known, nil
	} else if err != nil {
		return fleetPass{}, err
	}
	claims, shares := workload.FleetClaims(fleet, file.digest), make([]share, len(fleet.Spec.TerminalNames))
	var asking sync.WaitGroup
	for i, terminal := range fleet.Spec.TerminalNames {
		asking.Go(func() {
			shares[i] = r.claimShare(ctx, client.ObjectKey{Namespace: fleet.Namespace, Name: terminal}, claims[terminal], file)
		})
	}
	asking.Wait()
	pass := sumShares(fleet, shares, strays)
	if slices.ContainsFunc(shares, func(s share) bool { return s.brief }) && fleet.Status.ObservedGeneration == fleet.Generation {
		known.ready, known.again = stateOf(fleet.Status.Conditions, v1alpha1.ConditionReady), min(pass.again, nextLook)
		return known, nil
	}
	return pass, nil
}

func (r *fleetReconciler) claimShare(ctx context.Context, terminal client.ObjectKey, claim contract.FleetClaim, file *parsedFile) (s share) {
	var at v1alpha1.FusionTerminal
	if err := r.Get(ctx, terminal, &at); apierrors.IsNotFound(err) {
		return share{obstacle: no(v1alpha1.ReasonTerminalNotFound, "FusionTerminal %s does not exist", terminal.Name)}
	}
	cached := r.claimsOf(terminal)
	unavailable := share{obstacle: no(v1alpha1.ReasonTerminalUnavailable, "FusionTerminal %s is not available; its conditions say why", terminal.Name).idleIf(isScaledToZero(&at))}
	if reach := cached.reach(); reach != answering {
		if unavailable.brief = reach != lost; unavailable.brief {
			unavailable.obstacle.reason = v1alpha1.ReasonAwaitingTerminal
		}
		return unavailable
	}
	state, err := callWithFile(ctx, r.pods, cached.target(), contract.ClaimFleet, claim, file)
	if err == nil {
		return share{FleetState: state}
	}
	ctrl.LoggerFrom(ctx).V(1).Info("The claim failed, and will be made again", "terminal", terminal.Name, "error", err)
	if why, refused := refusalOf(err); refused {
		return share{obstacle: why}
	}
	return share{obstacle: no(v1alpha1.ReasonProgressing, "%s has not finished its last step: %v", terminal.Name, err), brief: true}
}

// sumShares names, of several causes, the one that most needs a user.
func sumShares(fleet *v1alpha1.DeviceFleet, shares []share, strays fleetPass) fleetPass {
	pass := fleetPass{replicas: strays.replicas, versions: map[string]int32{}, again: nextLook}
	obstacle := strays.ready
	var left, unconfirmed int
	var conflict string
	for _, s := range shares {
		pass.replicas, pass.online, left, unconfirmed = pass.replicas+int32(s.Devices), pass.online+int32(s.Online), left+s.Left, unconfirmed+s.Unconfirmed
		for version, n := range s.Versions {
			pass.versions[version] += int32(n)
		}
		if obstacle, conflict = cmp.Or(obstacle, s.obstacle), cmp.Or(conflict, s.Conflict); s.Left > 0 && s.Advanced {
			pass.again = nextStep
		}
	}
	desired, template := *fleet.Spec.Replicas, &fleet.Spec.Template.Spec
	count := fmt.Sprintf("%d of %d devices are online", min(pass.online, desired), desired)
	switch {
	case obstacle != conditionState{}:
		pass.ready = obstacle
	case conflict != "" && pass.again != nextStep:
		pass.ready = no(v1alpha1.ReasonIdentityTaken, "%s; %s", count, conflict)
	case left > 0 || strays.replicas > 0:
		pass.ready = no(v1alpha1.ReasonProgressing, "devices are being registered, changed or retired; %s", count)
	case pass.online == desired:
		pass.ready, pass.again = yes(v1alpha1.ReasonDevicesOnline, "%s", count), counterInterval
	case template.Suspend:
		pass.ready, pass.again = no(v1alpha1.ReasonSuspended, "the devices are suspended; %s", count).idleIf(true), counterInterval
	case unconfirmed > 0:
		pass.ready = no(v1alpha1.ReasonAwaitingConfirmation, "%d registrations lack weight; %s", unconfirmed, count)
	default:
		pass.ready = no(v1alpha1.ReasonAwaitingHeartbeat, "%s", count).idleIf(template.External != nil)
	}
	return pass
}
