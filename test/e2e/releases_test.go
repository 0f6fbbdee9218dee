package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/test/harness"
)

func TestTheVersionCheckFollowsTheReleases(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=1")
	writer := bed.Pod(bed.Terminal("fusion1").Status.ActivePod)
	put := func(body string, headers ...string) *harness.Response {
		r, err := writer.Do(t.Context(), http.MethodPut, "/api/releases", body, headers...)
		harness.Check(t, err)
		return r
	}
	check := func(api *harness.API, query, want string, headers ...string) error {
		if r := api.Get("/api/version?"+query, nil, headers...); string(r.Data) != `{"version":`+want+`}` {
			return fmt.Errorf("%s gets %s, want %s", query, r.Data, want)
		}
		return nil
	}
	const rules = `[{"version":"2.0-β","match":{"groups":["beta"],"numbers":{"from":1,"to":9},"features":["lte","plc"]}},{"version":"1.0","match":{"keywords":["north"]}}]`

	t.Log("With no releases there is no version. A list that is put shows at once on every pod.")
	pods := bed.Pods(harness.OfLedger)
	for _, pod := range pods {
		harness.Check(t, check(bed.Pod(pod.Name), "keyword=north", "null"))
	}
	version := put(rules, "Idempotency-Key", "first").Header.Get("X-Ledger-Version")
	for _, pod := range pods {
		api := bed.Pod(pod.Name)
		for query, want := range map[string]string{
			"group=beta&number=9&features=wifi,+plc":          `"2.0-β"`,
			"group=beta&number=01&features=wifi&features=lte": `"2.0-β"`,
			"group=beta&number=10&features=lte&keyword=north": `"1.0"`,
			"keyword=south": "null",
		} {
			harness.Check(t, check(api, query, want, "X-Ledger-Version", version))
		}
		if r := api.Get("/api/releases", nil); string(r.Data) != rules {
			t.Errorf("the releases are %s", r.Data)
		}
		api.Get("/api/health", nil, "X-Ledger-Version", version)
	}

	t.Log("A mistake changes nothing.")
	for body, cause := range map[string]string{
		``:                  "[] removes them all",
		`{"version":"3"}`:   "must have a list",
		`[{"version":3.0}]`: "version must be a string",
		`[{"version":"3","match":{"group":["beta"]}}]`: `unknown field "group"`,
	} {
		if r := put(body); r.Status != http.StatusBadRequest || !strings.Contains(r.Detail, cause) {
			t.Errorf("%s: got %d %q, want 400 %q", body, r.Status, r.Detail, cause)
		}
	}
	harness.Check(t, check(writer, "keyword=north", `"1.0"`, "Cache-Control", "no-cache"))

	t.Log("A changed rule reaches readers who name no version, and a late retry doesn't undo it.")
	harness.Check(t, put(`[{"version":"3"}]`).Decode(nil))
	if again := put(rules, "Idempotency-Key", "first"); again.Header.Get("X-Ledger-Version") != version {
		t.Errorf("the retry got %d %s", again.Status, again.Body)
	}
	if r := put(`[]`, "Idempotency-Key", "first"); r.Message != "idempotency_key_reused" {
		t.Errorf("another list with that key got %s", r.Body)
	}
	for _, pod := range pods {
		harness.Eventually(t, "the change to show", func() error { return check(bed.Pod(pod.Name), "keyword=north", `"3"`) })
	}
	harness.Check(t, check(writer, "", `"3"`, "Cache-Control", "no-cache"))
}
