package faults

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/go-redis/redis/v8"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

// standbyOf returns a client of the terminal's standby, and a selector for it.
func standbyOf(bed *harness.Bed) (api *harness.API, selector string) {
	selector = harness.OfTerminal + terminal + ",fusionsim.dev/role=standby"
	harness.Eventually(bed.T, "a standby", func() error {
		pods := bed.Pods(selector)
		if len(pods) != 1 {
			return fmt.Errorf("there are %d", len(pods))
		}
		api = bed.Pod(pods[0].Name)
		return nil
	})
	return api, selector
}

// inParallel calls do with every number below n.
func inParallel(workers, n int, do func(i int)) {
	var group sync.WaitGroup
	for first := range workers {
		group.Go(func() {
			for i := first; i < n; i += workers {
				do(i)
			}
		})
	}
	group.Wait()
}

func TestQuestionsWithNoAnswerReachNoBackend(t *testing.T) {
	bed := cluster.Bed(t, "terminals.count=1", "terminals.spec.failover.standby=Cold", "ledger.spec.cache.memory=1Mi", "ledger.spec.cache.maxStaleness=1h",
		"ledger.spec.cache.ttl.deviceList=1h")
	api, pod := standbyOf(bed)
	var known struct {
		GUID string `json:"device_id"`
	}
	api.Post("/api/fusions/fusion1/devices/register", `{"type":"PC","identity_info":"a+b","other_info":{"room":7}}`, &known)
	api.Get("/api/devices/"+known.GUID, nil)
	const hot = "/api/devices?keyword=room"
	api.Get(hot, nil)

	before, began := bed.Metrics(pod), time.Now()
	inParallel(8, 100_000, func(i int) {
		guid := fmt.Sprintf("/api/devices/000000000001-%012X-0002-00000000", i)
		c := []struct {
			path, data string
			status     int
		}{
			{guid, `{"status":"NotExist"}`, http.StatusNotFound},
			{guid + "/telemetry", "", http.StatusNotFound},
			{fmt.Sprint("/api/devices?keyword=k", i), "[]", http.StatusOK},
			{fmt.Sprint("/api/version?keyword=k", i), `{"version":null}`, http.StatusOK},
		}[i%4]
		if t.Failed() {
			return
		}
		if r, err := api.Do(t.Context(), http.MethodGet, c.path, nil); err != nil || r.Status != c.status || c.data != "" && string(r.Data) != c.data {
			t.Errorf("%s: %+v, %v", c.path, r, err)
		}
	})
	after, seconds := bed.Metrics(pod), time.Since(began).Seconds()
	// A pod pings Redis and polls MySQL each second, whatever it is asked. Its indexes live for a minute.
	for metric, most := range map[string]float64{
		"cache_loads_total": 4 + seconds/10, "redis_calls_total": 10 + 2*seconds, "mysql_calls_total": 10 + 3*seconds, "cache_evictions_total": 0, "cache_bytes": 2000,
	} {
		if grew := after["fusionsim_"+metric] - before["fusionsim_"+metric]; grew > most {
			t.Errorf("%s grew by %.0f in %.0f s", metric, grew, seconds)
		}
	}
	var devices []struct{ Value int }
	if r := api.Get(hot, &devices); r.Header.Get("X-Cache") != "memory" || len(devices) != 1 || devices[0].Value != 7 {
		t.Errorf("the hot key comes from %s: %s", r.Header.Get("X-Cache"), r.Body)
	}

	t.Log("What is registered then is found at once.")
	api.Post("/api/fusions/fusion1/devices/register", `{"type":"Nervous","identity_info":"c+d","other_info":{"k2":1}}`, &known)
	api.Get("/api/devices/"+known.GUID, nil)
	if api.Get("/api/devices?keyword=k2", &devices); len(devices) != 1 {
		t.Errorf("the new keyword finds %v", devices)
	}
}

func TestRedisFaults(t *testing.T) {
	bed := cluster.Bed(t, "terminals.count=1")
	server := cluster.Sandbox.Redis
	reader, _ := standbyOf(bed)
	writer := bed.Pod(harness.Read[v1alpha1.Ledger](bed.Namespace, harness.Ledger).Status.Cloud.ActivePod)
	guid := writer.Register(terminal, "meter")
	readings := 0
	// exercise writes through one pod and reads through another, and checks what 2,000 more reads cost MySQL.
	exercise := func(state string) {
		t.Log("Redis is", state)
		check := func(headers ...string) error {
			var got []harness.Transaction
			if err := reader.TryGet("/api/devices/"+guid+"/telemetry", &got, headers...); err != nil || len(got) != readings {
				return fmt.Errorf("%s: %d readings of %d: %w", state, len(got), readings, err)
			}
			return nil
		}
		write := func() string {
			readings++
			return writer.Post(harness.TelemetryPath(terminal, guid), nil, nil).Header.Get("X-Ledger-Version")
		}
		harness.Check(t, check("X-Ledger-Version", write()))
		write()
		harness.Eventually(t, "a write to show without its version", func() error { return check() })

		const calls = "fusionsim_mysql_calls_total"
		before, began := bed.Metrics(harness.OfLedger)[calls], time.Now()
		inParallel(50, 2000, func(int) {
			if err := check(); err != nil {
				t.Error(err)
			}
		})
		if grew := bed.Metrics(harness.OfLedger)[calls] - before; grew > 30+20*time.Since(began).Seconds() {
			t.Errorf("%s: 2,000 reads cost %.0f MySQL calls in %s", state, grew, time.Since(began))
		}
	}
	awaitCache := func(status metav1.ConditionStatus) {
		bed.AwaitCondition("Ledger", harness.Ledger, "CacheReady", status)
	}

	client := redis.NewClient(&redis.Options{Addr: server.Address, Password: server.Password})
	defer client.Close()
	exercise("well")
	harness.Check(t, client.FlushAll(t.Context()).Err())
	exercise("flushed")
	for _, f := range []struct {
		name       string
		begin, end func()
	}{
		{"frozen", server.Freeze, server.Thaw},
		{"killed", server.Kill, func() { harness.Check(t, server.Start(context.WithoutCancel(t.Context()))) }},
	} {
		func() {
			f.begin()
			defer f.end()
			exercise(f.name)
			awaitCache(metav1.ConditionFalse)
		}()
		awaitCache(metav1.ConditionTrue)
		exercise("back")
	}
	harness.Eventually(t, "Redis to be filled again", func() error {
		reader.Get("/api/health", nil, "Cache-Control", "no-cache")
		if keys, err := client.DBSize(t.Context()).Result(); keys == 0 {
			return fmt.Errorf("it is empty: %w", err)
		}
		return nil
	})
}
