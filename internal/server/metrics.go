package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fusionsim/fusionsim/internal/control"
	"github.com/fusionsim/fusionsim/internal/mqtt"
)

type metrics struct {
	reads

	registry *prometheus.Registry
	messages map[mqtt.Result]prometheus.Counter
	renewals map[string]prometheus.Counter
}

func newMetrics(s *server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), trafficCollector(s.traffic))
	factory := promauto.With(registry)
	gauge := func(name, help string, read func(control.Status) float64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "fusionsim", Name: name, Help: help}, func() float64 { return read(s.status()) })
	}
	one := map[bool]float64{true: 1}
	gauge("active", "Whether this pod is its origin's active.", func(s control.Status) float64 { return one[s.Active] })
	gauge("epoch", "The epoch of an active pod.", func(s control.Status) float64 { return float64(s.Epoch) })
	gauge("storage_up", "Whether MySQL works.", func(s control.Status) float64 { return one[s.Storage.OK] })
	gauge("cache_up", "Whether Redis works.", func(s control.Status) float64 { return one[s.Cache.OK] })
	gauge("pending_transactions", "Unconfirmed transactions, on an active pod.", func(s control.Status) float64 { return float64(s.Pending) })

	return &metrics{
		registry: registry,
		messages: counters(factory, "mqtt_messages_total", "MQTT messages, by what became of them.", "result", mqtt.Recorded, mqtt.Duplicate, mqtt.Invalid),
		renewals: counters(factory, "device_lease_renewals_total", "Renewals of Devices' Leases.", "result", "ok", "failed"),
	}
}

// counters makes a counter for each value of a label, so that all are shown from the start.
func counters[V ~string](factory promauto.Factory, name, help, label string, values ...V) map[V]prometheus.Counter {
	vector := factory.NewCounterVec(prometheus.CounterOpts{Namespace: "fusionsim", Name: name, Help: help}, []string{label})
	byValue := map[V]prometheus.Counter{}
	for _, value := range values {
		byValue[value] = vector.WithLabelValues(string(value))
	}
	return byValue
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) message(result mqtt.Result) { m.messages[result].Inc() }

func (m *metrics) renewed(err error) {
	if err != nil {
		m.renewals["failed"].Inc()
	} else {
		m.renewals["ok"].Inc()
	}
}
