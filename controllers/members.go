package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	kubewait "k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/meters/district"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// Fleets and Districts make Devices, which are their members.
const (
	// byOwnerName indexes Devices by the fleet or District that their name belongs to, whoever made them.
	byOwnerName = "metadata.name.owner"

	// A pass reads all members, so their changes are gathered for this long.
	memberDelay = 500 * time.Millisecond
	// memberBatch bounds the writes of one pass, so that a new spec is seen soon and the status keeps up.
	memberBatch = 500
	// memberWriters is how many of them are in flight.
	memberWriters = 8
)

func ownerName(device client.Object) []string {
	if name, _ := district.ParseDeviceName(device.GetName()); name != "" {
		return []string{name}
	}
	return nil
}

// ownerLater turns a Device's change into a pass of the owner that its name belongs to.
var ownerLater = func() handler.Funcs {
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	later := func(device client.Object, q queue) {
		for _, name := range ownerName(device) {
			q.AddAfter(request(device.GetNamespace(), name), memberDelay)
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { later(e.Object, q) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { later(e.ObjectNew, q) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { later(e.Object, q) },
	}
}()

// devicesNamedFor returns the cache's own objects, which must not be changed.
func (c *cluster) devicesNamedFor(ctx context.Context, owner client.Object) ([]v1alpha1.Device, error) {
	var devices v1alpha1.DeviceList
	err := c.List(ctx, &devices, client.InNamespace(owner.GetNamespace()), client.MatchingFields{byOwnerName: owner.GetName()}, client.UnsafeDisableDeepCopy)
	return devices.Items, err
}

// carryOut stops at the first failure, since the rest would most likely fail too. It returns once
// the cache shows what was written: the next plan would otherwise repeat it, and misplace new Devices.
func (c *cluster) carryOut(ctx context.Context, plan workload.DevicePlan) error {
	devices := slices.Concat(plan.Delete, plan.Update, plan.Create)
	written := make([]bool, len(devices))
	writers, failed := errgroup.WithContext(ctx)
	writers.SetLimit(memberWriters)
	for i, device := range devices {
		writers.Go(func() (err error) {
			switch {
			case failed.Err() != nil:
				return nil
			case i < len(plan.Delete):
				err = c.Delete(ctx, device, client.Preconditions{UID: &device.UID})
			case i < len(plan.Delete)+len(plan.Update):
				err = c.Update(ctx, clone(device))
			default:
				err = c.Create(ctx, clone(device))
			}
			written[i] = err == nil
			return writeFailure(device, err)
		})
	}
	err := writers.Wait()

	ctx, cancel := context.WithTimeout(ctx, maxRetry)
	defer cancel()
	for i, device := range devices {
		// A write that never shows, as when its Device was deleted at once, costs only this wait.
		_ = kubewait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			var cached v1alpha1.Device
			err := c.Get(ctx, client.ObjectKeyFromObject(device), &cached, client.UnsafeDisableDeepCopy)
			return !written[i] || cached.ResourceVersion != device.ResourceVersion, client.IgnoreNotFound(err)
		})
	}
	return err
}

func writeFailure(device *v1alpha1.Device, err error) error {
	switch {
	case err == nil, isLostRace(err):
		return nil // the winner's change brings another pass
	case isRefusal(err):
		return blocked(v1alpha1.ReasonApplyFailed, "%v", err)
	}
	return fmt.Errorf("writing Device %s: %w", device.Name, err)
}
