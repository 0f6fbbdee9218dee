package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fusionsim/fusionsim/test/harness"
)

// registryAnswer holds the fields of all the registry's answers.
type registryAnswer struct {
	Status    string            `json:"status"`
	GUID      string            `json:"device_id"`
	Resources map[string]string `json:"resources"`
	State     int               `json:"state"`
	Messages  int               `json:"message_count"`
	Controls  int               `json:"control_count"`
}

func registerAt(terminal string) string { return "/api/fusions/" + terminal + "/devices/register" }

func versionOf(r *harness.Response) []string {
	return []string{"X-Ledger-Version", r.Header.Get("X-Ledger-Version")}
}

// expectRefusal checks a response's HTTP status, and that its body holds each of the texts.
func expectRefusal(t *testing.T, api *harness.API, method, path string, body any, status int, texts ...string) {
	t.Helper()
	r, err := api.Do(t.Context(), method, path, body)
	harness.Check(t, err)
	for _, text := range texts {
		if r.Status != status || !strings.Contains(string(r.Body), text) {
			t.Errorf("%s %s: got %d %s; want %d, with %s", method, path, r.Status, r.Body, status, text)
		}
	}
}

func TestTheRegistry(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t)
	identities(t, bed.Service())
	resourcesAndPayloads(t, bed.Service())
	heartbeats(t, bed)
	silentDevice(t, bed)
	signing(t, bed)
	thousandRegistrations(t, bed)
	noPrivateKeyShows(t, bed)
}

func identities(t *testing.T, api *harness.API) {
	car := func(mac string) map[string]any {
		return map[string]any{"type": "Car", "identity_info": mac + "+P-1", "other_info": `{"site": "<north>"}`}
	}
	var first, again, reborn registryAnswer
	api.Post(registerAt("fusion1"), car("aa:bb:cc:00:11:22"), &first)
	written := api.Post(registerAt("fusion1"), car("AA-BB-CC-00-11-22"), &again)
	if first.Status != "Success" || first.GUID != "000000000002-000000000001-0002-00000000" || again.GUID != first.GUID {
		t.Fatalf("registered as %+v, and then as %+v", first, again)
	}
	expectRefusal(t, api, http.MethodPost, registerAt("fusion2"), car("aabbcc001122"), http.StatusConflict, `"IDAlreadyExist"`, "fusion1")

	for query, want := range map[string]int{"type=Car": 1, "type=PC": 0, "keyword=site": 1, "keyword=floor": 0, "type=Car&terminal=fusion2": 0} {
		var found []any
		r := api.Get("/api/devices?"+query, &found, versionOf(written)...)
		if len(found) != want || query == "keyword=site" && !strings.Contains(string(r.Body), `"value":"<north>"`) {
			t.Errorf("%s finds %s", query, r.Body)
		}
	}

	var waiting, confirmed registryAnswer
	api.Post(registerAt("fusion1"), map[string]any{"deviceName": "patient", "autoConfirm": false}, &waiting)
	expectRefusal(t, api, http.MethodPost, harness.TelemetryPath("fusion1", waiting.GUID), nil, http.StatusConflict, "registration_pending", "of 30")
	if api.Post(registerAt("fusion1"), map[string]any{"deviceName": "patient"}, &confirmed); confirmed.GUID != waiting.GUID {
		t.Errorf("with autoConfirm, %s became %s", waiting.GUID, confirmed.GUID)
	}
	api.Post(harness.TelemetryPath("fusion1", waiting.GUID), nil, nil)

	path := "/api/devices/" + first.GUID
	deleted, err := api.Do(t.Context(), http.MethodDelete, path, nil)
	harness.Check(t, err)
	harness.Check(t, deleted.Decode(nil))
	if r, err := api.Do(t.Context(), http.MethodGet, path, nil, versionOf(deleted)...); err != nil || !strings.Contains(string(r.Data), "NotExist") {
		t.Errorf("after its deletion: %+v, %v", r, err)
	}
	expectRefusal(t, api, http.MethodDelete, path, nil, http.StatusNotFound, `"IDNotFound"`)
	expectRefusal(t, api, http.MethodPost, path+"/heartbeat", nil, http.StatusNotFound, `"IDNotFound"`)
	if api.Post(registerAt("fusion2"), car("aa:bb:cc:00:11:22"), &reborn); reborn.GUID <= first.GUID {
		t.Errorf("the forgotten %s came back as %s", first.GUID, reborn.GUID)
	}
}

func resourcesAndPayloads(t *testing.T, api *harness.API) {
	var drone, crane registryAnswer
	api.Post(registerAt("fusion1"), map[string]any{"deviceName": "drone", "resources": []string{"camera", "motor"}}, &drone)
	api.Post(registerAt("fusion2"), map[string]any{"deviceName": "crane", "resources": []string{"motor"}}, &crane)
	motor, camera := drone.Resources["motor"], drone.Resources["camera"]
	if motor[:31] != drone.GUID[:31] || motor == camera || motor[31:] != crane.Resources["motor"][31:] {
		t.Fatalf("the drone is %+v, and the crane %+v", drone, crane)
	}

	const data = `{"z":230.10,"big":12345678901234567890123,"e":1E400,"text":"电表 <b>&'\u00e9\"; DROP"}`
	written := api.Post(harness.TelemetryPath("fusion1", motor), `{"dataPayload": `+data+`}`, nil)
	for guid, want := range map[string]int{motor: 1, camera: 0, drone.GUID: 0} {
		if r := api.Get("/api/devices/"+guid+"/telemetry", nil, versionOf(written)...); strings.Count(string(r.Body), data) != want {
			t.Errorf("the readings of %s are %s", guid, r.Body)
		}
	}

	expectRefusal(t, api, http.MethodPost, harness.TelemetryPath("fusion2", crane.GUID[:31]+camera[31:]), nil, http.StatusNotFound, "resource_not_found")
	path := harness.TelemetryPath("fusion1", drone.GUID)
	expectRefusal(t, api, http.MethodPost, path, `{"dataPayload":{"a":`+strings.Repeat("[", 32)+strings.Repeat("]", 32)+`}}`, http.StatusBadRequest, "nested")
	expectRefusal(t, api, http.MethodPost, path, `{"dataPayload":{"a":"`+strings.Repeat("x", 64<<10)+`"}}`, http.StatusRequestEntityTooLarge, "65536")
	expectRefusal(t, api, http.MethodPost, registerAt("fusion1"), map[string]any{"deviceName": strings.Repeat("x", 256)}, http.StatusBadRequest, "255")
}

func heartbeats(t *testing.T, bed *harness.Bed) {
	api := bed.Service()
	path := "/api/devices/" + api.Register("fusion3", "beating")
	beat := func(body any) (answer registryAnswer) {
		api.Post(path+"/heartbeat", body, &answer)
		return answer
	}
	counts := map[string]int{"state": 7, "message_count": 3, "control_count": 1}
	beat(counts)
	if got := beat(counts); got.Status != "Success" || got.Messages != 6 || got.Controls != 2 || got.State != 7 {
		t.Fatalf("the second heartbeat is answered %+v", got)
	}

	harness.Eventually(t, "the silent device to lapse", func() error {
		var device registryAnswer
		if err := api.TryGet(path, &device); err != nil || device.Status != "Inactivate" {
			return fmt.Errorf("it is %+v (%w)", device, err)
		}
		return nil
	})
	before := bed.Terminal("fusion3").Status
	bed.Signal(before.ActivePod, syscall.SIGKILL)
	harness.Eventually(t, "a new active", func() error {
		if now := bed.Terminal("fusion3").Status; now.Epoch == before.Epoch {
			return fmt.Errorf("it is still %s", now.ActivePod)
		}
		return nil
	})
	bed.AwaitReady()
	if got := beat(counts); got.Status != "Inactivate" || got.Messages != 6 {
		t.Errorf("after a crash, a lapsed device's heartbeat is answered %+v", got)
	}
	var device registryAnswer
	api.Get(path, &device, versionOf(api.Post(path+"/reconnect", nil, nil))...)
	if got := beat(counts); device.Status != "Activate" || got.Status != "Success" || got.Messages != 9 || got.Controls != 3 {
		t.Errorf("after the failover and a reconnect it is %s, and its heartbeat is answered %+v", device.Status, got)
	}
}

// A terminal that the machine holds up for a second gives a new TTL, as it should. So no try may be early, and one must be in time.
func silentDevice(t *testing.T, bed *harness.Bed) {
	const ttl = 5 * time.Second
	api := bed.Service()
	harness.Eventually(t, "a device to lapse within its TTL plus a second", func() error {
		path := "/api/devices/" + api.Register("fusion1", "silent")
		began := time.Now()
		version := versionOf(api.Post(path+"/reconnect", nil, nil))
		heard := time.Now()
		for device := (registryAnswer{}); device.Status != "Inactivate" && time.Since(heard) < 2*ttl; time.Sleep(50 * time.Millisecond) {
			api.Get(path, &device, append(version, "Cache-Control", "no-cache")...)
		}
		if early := time.Since(began); early < ttl {
			t.Fatalf("it lapsed after only %v", early)
		}
		if late := time.Since(heard); late > ttl+time.Second {
			return fmt.Errorf("it took %v", late)
		}
		return nil
	})
}

func thousandRegistrations(t *testing.T, bed *harness.Bed) {
	const devices = 1000
	api, victim := bed.Service(), bed.Terminal("fusion2").Status.ActivePod
	epoch := bed.Terminal("fusion2").Status.Epoch
	registerAll := func(halfway func()) []string {
		guids := make([]string, devices)
		var done atomic.Int32
		var clients sync.WaitGroup
		half := make(chan struct{})
		for i := range guids {
			clients.Go(func() {
				body := map[string]any{"type": "Nervous", "identity_info": fmt.Sprint("batch+", i)}
				var answer registryAnswer
				for deadline := time.Now().Add(2 * time.Minute); answer.GUID == "" && time.Now().Before(deadline); {
					if r, err := api.Do(t.Context(), http.MethodPost, registerAt(fmt.Sprint("fusion", 1+i%3)), body); err != nil || r.Status >= 500 {
						time.Sleep(100 * time.Millisecond)
					} else if err := r.Decode(&answer); err != nil {
						t.Error(err)
						break
					}
				}
				if guids[i] = answer.GUID; done.Add(1) == devices/10 {
					close(half)
				}
			})
		}
		<-half
		halfway()
		clients.Wait()
		return guids
	}

	first := registerAll(func() { bed.Signal(victim, syscall.SIGKILL) })
	again := registerAll(func() {})
	distinct := map[string]bool{}
	for i, guid := range first {
		if distinct[guid] = true; guid == "" || again[i] != guid {
			t.Fatalf("device %d got %q, and then %q", i, guid, again[i])
		}
	}
	if len(distinct) != devices {
		t.Errorf("%d devices got %d GUIDs", devices, len(distinct))
	}
	harness.Eventually(t, "the failover to show, and each device to be listed once", func() error {
		var listed []any
		if err := api.TryGet("/api/devices?type=Nervous", &listed); err != nil || len(listed) != devices || bed.Terminal("fusion2").Status.Epoch == epoch {
			return fmt.Errorf("%d are listed (%w)", len(listed), err)
		}
		return nil
	})
}
