package harness

import (
	"net/http"
	"strconv"
	"strings"
)

// Metrics returns the samples of the pods that match a label selector, summed, by name with labels.
func (n *Namespace) Metrics(selector string) map[string]float64 {
	n.T.Helper()
	sums := map[string]float64{}
	for _, pod := range n.Pods(selector) {
		r, err := n.Pod(pod.Name).Do(n.T.Context(), http.MethodGet, "/metrics", nil)
		Check(n.T, err)
		for line := range strings.Lines(string(r.Body)) {
			name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			if value, err := strconv.ParseFloat(text, 64); err == nil {
				sums[name] += value
			}
		}
	}
	return sums
}
