package bench

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/infra/cputime"
	"github.com/fusionsim/fusionsim/test/harness"
)

// SaveProfiles has every pod of a bed profile itself, as contract.ProfileOrder says, and writes bin/profiles/NAME/POD.pprof.
func SaveProfiles(bed *harness.Bed, name string, period time.Duration) {
	dir := filepath.Join(bed.Cluster.Root, "bin", "profiles", name)
	harness.Check(bed.T, os.RemoveAll(dir))
	harness.Check(bed.T, os.MkdirAll(dir, 0o750))
	token := string(harness.Read[corev1.Secret](bed.Namespace, contract.LedgerObject(harness.Ledger)).Data[contract.SecretPeerToken])
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	var pods errgroup.Group
	for _, pod := range bed.Pods(harness.OfLedger) {
		pods.Go(func() error {
			origin := pod.Labels[contract.LabelOrigin]
			target := contract.Target{Address: net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(contract.PeerPort)), Origin: origin, Token: token}
			data, err := contract.GetProfile.Call(bed.T.Context(), client, target, contract.ProfileOrder{Period: period})
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(dir, pod.Labels[contract.LabelRole]+"-"+pod.Name+".pprof"), data, 0o600)
		})
	}
	harness.Check(bed.T, pods.Wait())
}

// Parts are what the machine's processor time is divided among, in the order in which a reading passes them.
var Parts = []string{"the terminals' actives", "MySQL", "the cloud's active", "the four standbys", "all else"}

// CPUByPart returns the processor time so far of each of the Parts, in seconds.
func CPUByPart(bed *harness.Bed) []float64 {
	times := make([]float64, len(Parts))
	for _, pod := range bed.Pods(harness.OfLedger) {
		part := 0
		if pod.Labels[contract.LabelRole] != contract.RoleActive {
			part = 3
		} else if pod.Labels[contract.LabelOrigin] == contract.Cloud {
			part = 2
		}
		times[part] += cpuSeconds(bed.T, processOf(bed.Namespace, pod.Name))
	}
	mysql, err := procfs.NewProc(bed.Cluster.Sandbox.MySQL.PID())
	harness.Check(bed.T, err)
	times[1] = cpuSeconds(bed.T, mysql)
	times[4] = cputime.Read().MachineBusy - times[0] - times[1] - times[2] - times[3]
	return times
}
