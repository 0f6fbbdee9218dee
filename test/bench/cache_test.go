package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/fusionsim/fusionsim/test/harness"
)

// envBareBody makes the test binary a bare server of that body, so that it has a process of its own, as a pod does.
const envBareBody = "FUSIONSIM_BENCH_BARE_BODY"

func TestMain(m *testing.M) {
	body := []byte(os.Getenv(envBareBody))
	if len(body) == 0 {
		os.Exit(m.Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0") //nolint:noctx // It ends when it is killed.
	if err == nil {
		fmt.Println(listener.Addr())
		length := strconv.Itoa(len(body))
		err = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", length)
			_, _ = w.Write(body)
		}))
	}
	panic(err)
}

func startBare(b *testing.B, body []byte) (address string, process procfs.Proc) {
	cmd := exec.CommandContext(b.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), envBareBody+"="+string(body))
	out, err := cmd.StdoutPipe()
	harness.Check(b, err)
	harness.Check(b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() })
	address, err = bufio.NewReader(out).ReadString('\n')
	harness.Check(b, err)
	process, err = procfs.NewProc(cmd.Process.Pid)
	harness.Check(b, err)
	return strings.TrimSpace(address), process
}

// run is one row of `kubectl fusionsim load`.
type run struct {
	Mode                                     string
	Replicas                                 int
	RequestsPerSecond, P99Seconds            float64
	RedisCallsPerSecond, MySQLCallsPerSecond float64
	MachineBusy                              float64
	Hits                                     map[string]float64
}

func load(bed *harness.Bed, args ...string) []run {
	var report struct{ Runs []run }
	out, err := bed.Cluster.Run(bed.T.Context(), "", "kubectl", append([]string{"fusionsim", "load", "--output=json", "--namespace=" + bed.Name}, args...)...)
	harness.Check(bed.T, err)
	harness.Check(bed.T, json.Unmarshal([]byte(out), &report))
	return report.Runs
}

func BenchmarkCache(b *testing.B) {
	card := new(Scorecard)
	b.Cleanup(func() {
		card.Print(b, "Three terminals and a cloud of two pods each, and 12 devices that report each second.")
	})
	bed := startSandbox(b).Bed(b, "devices.perTerminal=4")
	pod := bed.Pods(harness.OfTerminal + "fusion1")[0].Name
	memoryHit(b, bed, card, pod)
	backendLoad(bed, card)

	crowd := hammer{address: strings.TrimPrefix(bed.Pod(pod).URL, "http://"), path: "/api/health", connections: 10_000, pause: 2 * time.Second}
	rate := crowd.run(b, 20*time.Second) // It fails at the first error.
	card.Judge("10,000 connections to one pod, each asking every 2 s", "no errors", true, "no errors, %.0f/s, %.0f MiB", rate, PeakMemory(bed, bed.Name, harness.OfLedger))

	for _, terminal := range []string{"fusion1", "fusion2", "fusion3"} {
		bed.Kubectl("scale", "fusionterminal", terminal, "--replicas=13")
	}
	bed.AwaitReady()
	var peak int
	for _, terminal := range []string{"fusion1", "fusion2", "fusion3", "cloud"} {
		bed.Kubectl("fusionsim", "promote", terminal)
		peak = max(peak, int(bed.Metrics(harness.OfLedger)["fusionsim_mysql_connections"]))
	}
	card.Judge("MySQL connections of 41 pods, just after they start and every origin fails over", "151", peak <= 151, "%d", peak)
}

// memoryHit takes the three servers in turn, so that all meet the same noise.
func memoryHit(b *testing.B, bed *harness.Bed, card *Scorecard, pod string) {
	const path, rounds = "/api/health", 9
	api, process := bed.Pod(pod), processOf(bed.Namespace, pod)
	bareAddress, bareProcess := startBare(b, api.Get(path, nil).Body)
	rates, costs := map[string][]float64{}, map[string][]float64{}
	measure := func(name, address string, p procfs.Proc) {
		const period = 2 * time.Second
		before := cpuSeconds(b, p)
		rate := hammer{address: address, path: path, connections: 64}.run(b, period)
		rates[name], costs[name] = append(rates[name], rate), append(costs[name], (cpuSeconds(b, p)-before)/rate/period.Seconds())
	}
	for range rounds {
		measure("bare", bareAddress, bareProcess)
		for _, mode := range [][2]string{{"Redis", "redis"}, {"TwoLevel", "memory"}} {
			bed.Kubectl("patch", "ledger", harness.Ledger, "--type=merge", "--patch=spec: {cache: {mode: "+mode[0]+"}}")
			harness.Eventually(b, "the mode", func() error {
				if level := api.Get(path, nil).Header.Get("X-Cache"); level != mode[1] {
					return fmt.Errorf("the answer is from %s", level)
				}
				return nil
			})
			measure(mode[0], strings.TrimPrefix(api.URL, "http://"), process)
		}
	}
	median := func(of []float64) float64 { return slices.Sorted(slices.Values(of))[rounds/2] }
	for _, name := range []string{"bare", "TwoLevel", "Redis"} {
		card.Note("`"+path+"` from one process, "+name, "%.0f/s, %.1f µs of its CPU each", median(rates[name]), 1e6*median(costs[name]))
	}
	over := func(name string) float64 {
		ratios := slices.Clone(rates["TwoLevel"])
		for round := range ratios {
			ratios[round] /= rates[name][round]
		}
		return median(ratios)
	}
	overBare, overRedis := over("bare"), over("Redis")
	card.Judge("A memory hit beside a bare `net/http` handler", "0.8×", overBare >= 0.8, "%.2f×", overBare)
	card.Judge("A memory hit beside `Redis` mode", "1.6×", overRedis >= 1.6, "%.2f×", overRedis)
}

func backendLoad(bed *harness.Bed, card *Scorecard) {
	at := func(rate int, writes float64) run {
		r := load(bed, fmt.Sprint("--rate=", rate), fmt.Sprint("--writes=", writes))[0]
		card.Note(fmt.Sprintf("%d requests/s, %g%% writes", rate, 100*writes), "%.0f/s answered, %.1f%% of reads from memory, %.0f Redis and %.0f MySQL calls/s",
			r.RequestsPerSecond, 100*r.Hits["memory"], r.RedisCallsPerSecond, r.MySQLCallsPerSecond)
		return r
	}
	slow, fast := at(500, 0), at(5000, 0)
	redis, mysql := fast.RedisCallsPerSecond/slow.RedisCallsPerSecond, fast.MySQLCallsPerSecond/slow.MySQLCallsPerSecond
	card.Judge("Calls at ten times the rate", "within 20%", max(math.Abs(redis-1), math.Abs(mysql-1)) <= 0.2, "Redis %.2f×, MySQL %.2f×", redis, mysql)
	card.Judge("Memory hits at that rate", "99%", fast.Hits["memory"] >= 0.99, "%.2f%%", 100*fast.Hits["memory"])
	for _, writes := range []float64{0.001, 0.01, 0.1} {
		if r := at(5000, writes); writes == 0.01 {
			card.Judge("Memory hits with 1% writes", "95%", r.Hits["memory"] >= 0.95, "%.1f%%", 100*r.Hits["memory"])
		}
	}
}
