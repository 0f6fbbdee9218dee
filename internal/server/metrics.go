package server

import (
	"net/http"
	"regexp"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fusionsim/fusionsim/internal/contract/version"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/edge/mqtt"
	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/pod/gate"
)

type metrics struct {
	reads

	registry *prometheus.Registry
	work     *work
	refusals *prometheus.CounterVec
	offers   *prometheus.CounterVec
	polls    *prometheus.CounterVec
	messages map[mqtt.Result]prometheus.Counter
	renewals map[string]prometheus.Counter
}

func newMetrics(s *server) *metrics {
	registry := prometheus.NewRegistry()
	goCollector := collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)}))
	registry.MustRegister(goCollector, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), statusCollector(s.status))
	factory := promauto.With(registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Namespace: "fusionsim", Name: "build_info", Help: "Always 1, with the program's version.", ConstLabels: prometheus.Labels{"version": version.Get()},
	}).Set(1)

	offers := factory.NewCounterVec(prometheus.CounterOpts{
		Namespace: "fusionsim", Name: "offered_readings_total", Help: "Readings that this pod has taken or refused, by their way in and by what became of them.",
	}, []string{"source", "result"})
	for _, from := range []gate.Source{gate.FromHTTP, gate.FromMQTT, gate.FromSimulator} {
		offers.WithLabelValues(string(from), gate.Recorded) // so that it is shown from the start
	}

	return &metrics{
		offers:   offers,
		registry: registry,
		work:     newWork(factory),
		refusals: factory.NewCounterVec(prometheus.CounterOpts{Namespace: "fusionsim", Name: "http_errors_total", Help: "Requests to the API that failed, by status."}, []string{"code"}),
		polls: factory.NewCounterVec(prometheus.CounterOpts{
			Namespace: "fusionsim", Name: "poller_requests_total", Help: "Requests in Modbus and DL/T 645, by what became of them.",
		}, []string{"protocol", "result"}),
		messages: counters(factory, "mqtt_messages_total", "MQTT messages, by what became of them.", "result", mqtt.Recorded, mqtt.Duplicate, mqtt.Invalid, mqtt.Heartbeat, mqtt.Retained),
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

func (m *metrics) offered(from gate.Source, result string, n int) {
	m.offers.WithLabelValues(string(from), result).Add(float64(n))
}

func (m *metrics) polled(protocol string) func(result string) {
	m.polls.WithLabelValues(protocol, wire.Answered) // so that it is shown from the start
	return func(result string) { m.polls.WithLabelValues(protocol, result).Inc() }
}

func (m *metrics) message(result mqtt.Result) { m.messages[result].Inc() }

func (m *metrics) refused(class problem.Class) {
	m.refusals.WithLabelValues(strconv.Itoa(int(class))).Inc()
}

func (m *metrics) renewed(err error) {
	if err != nil {
		m.renewals["failed"].Inc()
	} else {
		m.renewals["ok"].Inc()
	}
}
