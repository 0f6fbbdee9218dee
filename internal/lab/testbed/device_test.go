package testbed

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/lab/apiclient"
)

func TestADeviceIsFoundByNameThroughAPodThatIgnoresTheName(t *testing.T) {
	guid := func(serial uint64) registry.GUID { return registry.NewGUID(registry.Others, serial, registry.Endpoint) }
	released := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := []Device{{guid(3), "hall & stairs"}, {guid(4), "twin"}, {guid(5), "hall & stairs "}}
		if r.FormValue("cursor") == "" {
			page = []Device{{guid(1), "first"}, {guid(2), "twin"}}
			w.Header().Set("Link", `</api/devices?cursor=2>; rel="next"`)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": page})
	}))
	defer released.Close()
	api := &apiclient.Client{URLs: []string{released.URL}, HTTP: released.Client()}

	if got, err := deviceNamed(t.Context(), api, "hall & stairs"); err != nil || got != guid(3) {
		t.Errorf("got %s and %v, want %s", got, err, guid(3))
	}
	for name, want := range map[string]string{"twin": guid(2).String() + ", " + guid(4).String(), "nobody": "no device is named", "": "no device is named"} {
		if _, err := deviceNamed(t.Context(), api, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error that says %q", name, err, want)
		}
	}
}
