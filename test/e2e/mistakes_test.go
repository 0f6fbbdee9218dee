package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/test/harness"
)

func TestABadManifestIsRefusedWithItsFieldAndCause(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	for _, bad := range []struct{ kind, name, spec, field, cause string }{
		{"Ledger", "grid", `{mysql: {address: mysql}, redis: {address: "redis:6379"}}`, "spec.mysql.address", "host:port"},
		{"FusionTerminal", "cloud", `{ledgerName: grid}`, "metadata.name", "can't be cloud"},
		{"FusionTerminal", "fusion1", `{ledgerName: grid, replicas: -1}`, "spec.replicas", "greater than or equal to"},
		{"FusionTerminal", "fusion1", `{ledgerName: grid, replica: 3}`, "spec.replica", "unknown field"},
		{"Device", "meter", `{}`, "spec.terminalName", "Required"},
		{"Device", "meter", `{terminalName: fusion1, type: Toaster}`, "spec.type", "Unsupported value"},
		{"Device", "meter", `{terminalName: fusion1, telemetry: {interval: often}}`, "spec.telemetry.interval", "must be a duration"},
		{"Device", "meter", `{terminalName: fusion1, heartbeat: {interval: 9s}}`, "spec.heartbeat.ttl", "longer than interval"},
	} {
		manifest := fmt.Sprintf("apiVersion: fusionsim.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s", bad.kind, bad.name, bad.spec)
		_, err := namespace.Try(manifest, "kubectl", "apply", "--filename=-")
		if err == nil || !strings.Contains(err.Error(), bad.field) || !strings.Contains(err.Error(), bad.cause) {
			t.Errorf("%s %s %s: want a refusal with %q and %q, got: %v", bad.kind, bad.name, bad.spec, bad.field, bad.cause, err)
		}
	}
}

func TestABadRequestGetsA4xxThatNamesTheCause(t *testing.T) {
	t.Parallel()
	api := cluster.Bed(t, "terminals.count=2").Service()
	guid := api.Register("fusion1", "sensor")
	const register, stranger = "/api/fusions/fusion1/devices/register", "00000000000A-0000000000FF-0002-00000000"

	for _, bad := range []struct {
		method, path, body, token string
		status                    int
		message, detail           string
	}{
		{http.MethodPost, register, `{"deviceName": "a"}`, "", 401, "unauthorized", "Authorization"},
		{http.MethodPost, register, `{"deviceName": "a"}`, "mistyped", 401, "unauthorized", "token"},
		{http.MethodPost, register, `{"deviceName": `, api.Token, 400, "invalid_json", "JSON"},
		{http.MethodPost, register, `{"deviceName": 7}`, api.Token, 400, "invalid_field", "deviceName"},
		{http.MethodPost, "/api/fusions/fusion9/devices/register", `{"deviceName": "a"}`, api.Token, 404, "terminal_not_found", "fusion9"},
		{http.MethodPost, harness.TelemetryPath("fusion1", "sensor"), `{}`, api.Token, 400, "invalid_guid", "sensor"},
		{http.MethodPost, harness.TelemetryPath("fusion1", stranger), `{}`, api.Token, 404, "device_not_found", stranger},
		{http.MethodPost, harness.TelemetryPath("fusion2", guid), `{}`, api.Token, 409, "device_terminal_mismatch", "fusion1"},
		{http.MethodPost, harness.TelemetryPath("fusion1", guid), `{"dataPayload": [1]}`, api.Token, 400, "invalid_field", "dataPayload"},
		{http.MethodGet, cloudLedger + "?limit=1001", "", "", 400, "invalid_limit", "1000"},
		{http.MethodGet, terminalLedger("fusion9"), "", "", 404, "terminal_not_found", "fusion9"},
		{http.MethodGet, "/api/meters", "", "", 404, "route_not_found", "/api/meters"},
		{http.MethodDelete, "/api/health", "", api.Token, 405, "method_not_allowed", "GET"},
	} {
		got, err := harness.NewAPI(t, api.URL, bad.token).Do(t.Context(), bad.method, bad.path, bad.body)
		harness.Check(t, err)
		if got.Status != bad.status || got.Code != 100*bad.status || got.Message != bad.message || !strings.Contains(got.Detail, bad.detail) {
			t.Errorf("%s %s %s: want %d %s about %q, got %d %s", bad.method, bad.path, bad.body, bad.status, bad.message, bad.detail, got.Status, got.Body)
		}
	}
}

func TestWrongMySQLSettingsAreAConditionNotACrashLoop(t *testing.T) {
	t.Parallel()
	bed := cluster.Bed(t, "terminals.count=1", "terminals.spec.replicas=1", "ledger.spec.cloud.replicas=1")
	right := harness.Read[v1alpha1.Ledger](bed.Namespace, harness.Ledger).Spec
	host, _, err := net.SplitHostPort(right.MySQL.Address)
	harness.Check(t, err)

	t.Log("Two more Ledgers are applied: one with the wrong port, one with the wrong password.")
	wrongPort, wrongPassword := right.DeepCopy(), right.DeepCopy()
	wrongPort.MySQL.Address = net.JoinHostPort(host, "3307")
	bed.Kubectl("create", "secret", "generic", "mistyped", "--from-literal=password=mistyped")
	wrongPassword.MySQL.PasswordSecretRef = &v1alpha1.SecretKeyRef{Name: "mistyped", Key: "password"}
	mistakes := []struct {
		name           string
		spec           *v1alpha1.LedgerSpec
		reason, naming string
	}{
		{"wrong-port", wrongPort, "Unreachable", wrongPort.MySQL.Address},
		{"wrong-password", wrongPassword, "AccessDenied", right.MySQL.User},
	}
	for _, m := range mistakes {
		harness.Check(t, cluster.Client.Create(t.Context(), &v1alpha1.Ledger{ObjectMeta: metav1.ObjectMeta{Namespace: bed.Name, Name: m.name}, Spec: *m.spec}))
	}

	t.Log("Each says what is wrong, and no pod restarts.")
	for _, m := range mistakes {
		bed.AwaitCondition("Ledger", m.name, "Ready", metav1.ConditionFalse, m.reason)
		if storage := bed.AwaitCondition("Ledger", m.name, "StorageReady", metav1.ConditionFalse, m.reason); !strings.Contains(storage.Message, m.naming) {
			t.Errorf("%s: the message doesn't name %s: %s", m.name, m.naming, storage.Message)
		}
	}
	harness.Consistently(t, "no restart", 5*time.Second, func() error {
		if restarts := bed.Restarts("fusionsim.dev/origin"); restarts > 0 {
			return fmt.Errorf("there were %d", restarts)
		}
		return nil
	})

	t.Log("Corrected, each becomes ready.")
	for _, m := range mistakes {
		ledger := harness.Read[v1alpha1.Ledger](bed.Namespace, m.name)
		patch := client.MergeFrom(ledger.DeepCopy())
		ledger.Spec = right
		harness.Check(t, cluster.Client.Patch(t.Context(), ledger, patch))
	}
	for _, m := range mistakes {
		bed.AwaitCondition("Ledger", m.name, "Ready", metav1.ConditionTrue)
	}
}
