package server

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
)

// statusCollector shows a pod's status as metrics, from one reading for each scrape.
type statusCollector func() contract.Status

// Describe names nothing, which tells the registry that the set of metrics varies: some come only from an active.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (c statusCollector) Collect(to chan<- prometheus.Metric) {
	emit := func(kind prometheus.ValueType) func(name, help string, value float64) {
		return func(name, help string, value float64) {
			to <- prometheus.MustNewConstMetric(prometheus.NewDesc("fusionsim_"+name, help, nil, nil), kind, value)
		}
	}
	counter, gauge := emit(prometheus.CounterValue), emit(prometheus.GaugeValue)
	one := map[bool]float64{true: 1}
	s := c()
	t := s.Traffic

	gauge("active", "Whether this pod is its origin's active.", one[s.Active])
	gauge("storage_up", "Whether MySQL works.", one[s.Storage.OK])
	gauge("cache_up", "Whether Redis works.", one[s.Cache.OK])
	counter("entries_total", "Entries that this pod has committed.", float64(s.Work.Entries))
	counter("readings_total", "Readings that this pod has committed.", float64(s.Work.Readings))

	gauge("accepting_readings", "Whether this pod has turned no reading away in the last ten seconds.", one[s.Accepting == nil || s.Accepting.OK])
	turnedAway := prometheus.NewDesc("fusionsim_turned_away_readings_total", "Readings that this pod has turned away for overload, by the cause.", []string{"cause"}, nil)
	for _, cause := range contract.Causes {
		to <- prometheus.MustNewConstMetric(turnedAway, prometheus.CounterValue, float64(s.TurnedAway[cause]), string(cause))
	}

	reads := prometheus.NewDesc("fusionsim_reads_total", "Reads, by where the answer came from.", []string{"level"}, nil)
	for level, n := range map[cache.Level]uint64{cache.FromMemory: t.Memory, cache.FromRedis: t.Redis, cache.FromSource: t.Source} {
		to <- prometheus.MustNewConstMetric(reads, prometheus.CounterValue, float64(n), string(level))
	}
	counter("cache_loads_total", "Values asked of an active pod, background refreshes included.", float64(t.Loads))
	counter("cache_evictions_total", "Values that memory had no room for.", float64(t.Evictions))
	gauge("cache_bytes", "The size of the values in memory.", float64(t.CacheBytes))
	counter("redis_calls_total", "Commands sent to Redis.", float64(t.RedisCalls))
	gauge("redis_connections", "Open connections to Redis.", float64(t.RedisConnections))
	counter("mysql_calls_total", "Statements sent to MySQL.", float64(t.MySQLCalls))
	gauge("mysql_connections", "Open connections to MySQL.", float64(t.MySQLConnections))

	if !s.Active {
		return
	}
	gauge("epoch", "The active's epoch.", float64(s.Epoch))
	gauge("standbys", "Pods that could take over.", float64(len(s.Standbys)))
	gauge("pending_transactions", "Unconfirmed transactions.", float64(s.Pending))
	gauge("transactions_lacking_weight", "Unconfirmed transactions that are below their threshold.", float64(s.LackingWeight))
	gauge("readings_awaiting_terminals", "Readings that have their weight, and wait for more terminals to approve them.", float64(s.AwaitingTerminals))
	counter("slipped_entries_total", "Entries that this pod has read from MySQL past a simulated partition or a withholding terminal.", float64(s.Slipped))
	gauge("rescue_forced", "Whether this writer has rescued tips against the Ledger's settings in the last minute.", one[s.RescueForced])
	gauge("log_level", "The ledger's log level.", float64(s.Level))
	gauge("tips", "Transactions that nothing approves yet.", float64(s.Tips))
	gauge("devices", "A terminal's devices; on the cloud, all.", float64(s.Devices))
	gauge("devices_online", "Those of them that are online.", float64(s.Online))
	gauge("devices_offline", "Those of them that are not.", float64(s.Devices-s.Online))
	gauge("pending_commands", "This terminal's commands that have no result yet.", float64(s.PendingCommands))
	lost := prometheus.NewDesc("fusionsim_terminal_lost", "Whether the cloud has lost a terminal.", []string{"terminal"}, nil)
	for terminal, is := range s.Lost {
		to <- prometheus.MustNewConstMetric(lost, prometheus.GaugeValue, one[is], terminal)
	}
	gauge("stored_bytes", "The size of the ledger's entries.", float64(s.StoredBytes))
	gauge("unread_entries", "Other origins' entries that have yet to arrive.", float64(s.AllUnread()))
	gauge("lagging", "Whether entries are late, and no delay or partition explains it.", one[s.Lagging()])
	gauge("snapshot_failing", "Whether the last attempt at a snapshot failed.", one[s.SnapshotFailing])
	if s.Broker != nil {
		gauge("broker_up", "Whether the MQTT subscription works.", one[s.Broker.OK])
	}
	for _, u := range s.Uplinks {
		if u.Check.Reason != contract.ReasonStarting { // before that, its counts would seem to have fallen to zero
			collectUplink(to, u)
		}
	}
}

func collectUplink(to chan<- prometheus.Metric, u contract.UplinkStatus) {
	emit := func(kind prometheus.ValueType, name, help string, value float64) {
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc("fusionsim_uplink_"+name, help, []string{"uplink"}, nil), kind, value, u.Name)
	}
	emit(prometheus.GaugeValue, "up", "Whether nothing holds up this origin's part of an Uplink.", map[bool]float64{true: 1}[u.Check.OK])
	emit(prometheus.GaugeValue, "behind_entries", "Log entries that the Uplink has yet to pass.", float64(u.Behind))
	emit(prometheus.GaugeValue, "behind_seconds", "The age of the oldest event that the Uplink has not delivered.", u.Waited.Seconds())
	emit(prometheus.CounterValue, "delivered_total", "Events that the receiver has taken.", float64(u.Delivered))
	emit(prometheus.CounterValue, "refused_total", "Events that were given up, because the receiver refused them.", float64(u.Refused))
	emit(prometheus.CounterValue, "missed_total", "Log entries that retention has deleted before they were sent.", float64(u.Missed))
	emit(prometheus.CounterValue, "refused_commands_total", "Commands from the Uplink that this active could not issue.", float64(u.RefusedCommands))
}
