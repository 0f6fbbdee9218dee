package server

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fusionsim/fusionsim/internal/cache"
	"github.com/fusionsim/fusionsim/internal/control"
	"github.com/fusionsim/fusionsim/internal/cputime"
)

// reads counts reads by the level that answered.
type reads struct{ memory, redis, source atomic.Uint64 }

func (r *reads) answered(level cache.Level) {
	switch level {
	case cache.FromMemory:
		r.memory.Add(1)
	case cache.FromRedis:
		r.redis.Add(1)
	case cache.FromSource:
		r.source.Add(1)
	}
}

func (s *server) traffic() control.Traffic {
	r := &s.metrics.reads
	t := control.Traffic{Memory: r.memory.Load(), Redis: r.redis.Load(), Source: r.source.Load(), CPU: cputime.Read()}
	t.MySQLCalls, t.MySQLConnections = s.db.Usage()
	if c := s.cache.Load(); c != nil {
		stats := c.Stats()
		t.CacheMode, t.CacheBytes, t.Loads, t.Evictions = s.settings.get().views.CacheMode, stats.Bytes, stats.Loads, stats.Evictions
		t.RedisCalls, t.RedisConnections = stats.RedisCalls, stats.RedisConnections
	}
	return t
}

// trafficCollector shows a pod's traffic as metrics, from one reading for each scrape.
type trafficCollector func() control.Traffic

func (c trafficCollector) Describe(to chan<- *prometheus.Desc) {
	for _, m := range trafficMetrics(control.Traffic{}) {
		to <- m.Desc()
	}
}

func (c trafficCollector) Collect(to chan<- prometheus.Metric) {
	for _, m := range trafficMetrics(c()) {
		to <- m
	}
}

func trafficMetrics(t control.Traffic) []prometheus.Metric {
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	metric := func(kind prometheus.ValueType, name, help string, value float64) prometheus.Metric {
		return prometheus.MustNewConstMetric(prometheus.NewDesc("fusionsim_"+name, help, nil, nil), kind, value)
	}
	reads := prometheus.NewDesc("fusionsim_reads_total", "Reads, by where the answer came from.", []string{"level"}, nil)
	return []prometheus.Metric{
		prometheus.MustNewConstMetric(reads, counter, float64(t.Memory), string(cache.FromMemory)),
		prometheus.MustNewConstMetric(reads, counter, float64(t.Redis), string(cache.FromRedis)),
		prometheus.MustNewConstMetric(reads, counter, float64(t.Source), string(cache.FromSource)),
		metric(counter, "cache_loads_total", "Values asked of an active pod, background refreshes included.", float64(t.Loads)),
		metric(counter, "cache_evictions_total", "Values that memory had no room for.", float64(t.Evictions)),
		metric(gauge, "cache_bytes", "The size of the values in memory.", float64(t.CacheBytes)),
		metric(counter, "redis_calls_total", "Commands sent to Redis.", float64(t.RedisCalls)),
		metric(gauge, "redis_connections", "Open connections to Redis.", float64(t.RedisConnections)),
		metric(counter, "mysql_calls_total", "Statements sent to MySQL.", float64(t.MySQLCalls)),
		metric(gauge, "mysql_connections", "Open connections to MySQL.", float64(t.MySQLConnections)),
	}
}
