package charts

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestAlertsFireWhenTheyShould(t *testing.T) {
	if _, err := run(t, "promtool", "", "test", "rules", "testdata/alerts.yaml"); err != nil {
		t.Error(err)
	}
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(operator+"/alerts.yaml"), -1)
	if len(alerts) == 0 {
		t.Fatal("there are no alerts")
	}
	for _, path := range []string{"testdata/alerts.yaml", "../docs/reference/metrics.md"} {
		for _, alert := range alerts {
			if !strings.Contains(read(path), alert[1]) {
				t.Errorf("%s is not in %s", alert[1], path)
			}
		}
	}
}
