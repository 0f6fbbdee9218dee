package query

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
)

const (
	// originsTTL is short enough to watch a failover by, and still bounds what many watchers cost.
	originsTTL = 500 * time.Millisecond
	// podsTimeout is how long an origin has to name its pods. A handover or a crash is over sooner.
	// It is well within the cache's patience, or a silent origin would make every answer an old one.
	podsTimeout = 600 * time.Millisecond
)

// Origins is the answer of /api/origins.
type Origins struct {
	Namespace string   `json:"namespace"`
	Ledger    string   `json:"ledger"`
	Time      float64  `json:"time" doc:"when the pods were asked, in seconds since 1970"`
	Origins   []Origin `json:"origins" doc:"the cloud, and then the terminals by name"`

	Incarnation uint32 `json:"incarnation" doc:"changes when the ledger is reset; 0 while no active answers"`

	Scenario string `json:"scenario,omitempty" doc:"the Scenario that is running"`
	Phase    string `json:"phase,omitempty" doc:"its phase"`
}

// Origin is the cloud or a terminal, as its active pod sees it.
type Origin struct {
	Name         string     `json:"name"`
	Pods         []Pod      `json:"pods" doc:"the active, and then its standbys; empty while no active answers"`
	Epoch        uint64     `json:"epoch"`
	Transactions uint64     `json:"transactions"`
	Pending      uint64     `json:"pending"`
	Tips         int        `json:"tips"`
	Devices      int        `json:"devices" doc:"a terminal's own; at the cloud, all"`
	Unread       uint64     `json:"unread" doc:"other origins' entries that have yet to arrive"`
	Lagging      bool       `json:"lagging" doc:"some of those are late, and no delay or partition explains it"`
	Partitioned  bool       `json:"partitioned" doc:"its link is cut, by its spec or by a Scenario"`
	ScaledToZero bool       `json:"scaled_to_zero" doc:"its spec asks for no pods"`
	Failovers    []Failover `json:"failovers" doc:"the last ten, oldest first"`

	Level         int    `json:"level" doc:"the log level, as its active has it; 0 while no active answers"`
	LackingWeight uint64 `json:"lacking_weight" doc:"the pending transactions that are below their threshold"`
	RescueForced  bool   `json:"rescue_forced" doc:"it rescues overdue tips against the Ledger's settings, because too many transactions lack weight"`

	AwaitingTerminals int    `json:"awaiting_terminals" doc:"the readings that have their weight, and wait for more terminals to approve them"`
	Behavior          string `json:"behavior,omitempty" enum:"lazy,spam,withhold" doc:"how it misbehaves, by its spec or by a Scenario"`
	Slipped           uint64 `json:"slipped" doc:"the entries that its active has read from MySQL past a simulated partition or a withholding terminal"`

	RefusedMessages []RefusedMessage `json:"refused_messages" doc:"the last ten MQTT messages that its active has refused, newest last"`
	WaitingMessages int              `json:"waiting_messages" doc:"MQTT messages that wait for a registration's weight, or for an upgrade"`
	SessionLost     float64          `json:"session_lost,omitempty" doc:"when it last found that the broker had lost its MQTT session, in seconds since 1970"`

	Uplinks []Uplink `json:"uplinks" doc:"its part of each Uplink that it sends for"`
}

// Uplink is one origin's part of an Uplink.
type Uplink struct {
	Name    string `json:"name"`
	Problem string `json:"problem,omitempty" doc:"what holds it up"`
	contract.UplinkCounts
	Behind    uint64 `json:"behind" doc:"the log entries that it has yet to pass"`
	LastError string `json:"last_error,omitempty"`
}

// RefusedMessage is an MQTT message that was dropped, or a part of which was.
type RefusedMessage struct {
	Time   float64 `json:"time"`
	Topic  string  `json:"topic"`
	Reason string  `json:"reason"`
	Detail string  `json:"detail"`
}

// Pod is one pod, with what it has counted since it started.
type Pod struct {
	Name     string   `json:"name"`
	Role     string   `json:"role" enum:"active,standby"`
	Problems []string `json:"problems" doc:"what is wrong with MySQL, Redis or the broker"`

	Reads               map[cache.Level]uint64 `json:"reads" doc:"by the level that answered"`
	Readings            uint64                 `json:"readings" doc:"those that it has committed"`
	Confirmations       uint64                 `json:"confirmations" doc:"the readings that it has confirmed"`
	ConfirmationSeconds float64                `json:"confirmation_seconds" doc:"their waits for that, summed"`

	ReadsLevel int                       `json:"reads_level" doc:"the highest log level that it reads"`
	TurnedAway map[contract.Cause]uint64 `json:"turned_away" doc:"the readings that it has turned away, by cause"`
	Overload   *Overload                 `json:"overload,omitempty" doc:"present for ten seconds after it has turned a reading away"`
}

// Overload says why a pod is turning readings away.
type Overload struct {
	Cause   string `json:"cause"`
	Message string `json:"message"`
}

// Failover is one change of an origin's active pod.
type Failover struct {
	Epoch  uint64  `json:"epoch"`
	Time   float64 `json:"time"`
	From   string  `json:"from"`
	To     string  `json:"to"`
	Reason string  `json:"reason"`
}

// origins asks every origin's active for its pods. That one doesn't answer is itself the answer, so nothing stands in for it.
func (s *Service) origins(ctx context.Context, settings *Settings) (*cache.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, podsTimeout)
	defer cancel()
	names := append([]string{contract.Cloud}, settings.Terminals...)
	asked, answers := time.Now(), make([][]contract.Status, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { answers[i], _ = s.listPods(ctx, name, struct{}{}) })
	}
	asking.Wait()
	all := describeOrigins(names, answers)
	all.Namespace, all.Ledger, all.Time = settings.Namespace, settings.Ledger, seconds(asked.UnixMicro())
	body, err := OK(all)
	return &cache.Value{Body: body}, err
}

// describeOrigins takes each origin's pods. One that is scaled to zero can't say so, so the others' actives do.
func describeOrigins(names []string, answers [][]contract.Status) (all Origins) {
	var scaledToZero []string
	for _, pods := range answers {
		if len(pods) > 0 {
			all.Incarnation = max(all.Incarnation, pods[0].Incarnation)
			if all.Scenario == "" {
				all.Scenario, all.Phase = pods[0].Scenario, pods[0].Phase
			}
			scaledToZero = append(scaledToZero, pods[0].ScaledToZero...)
		}
	}
	for i, name := range names {
		o := describeOrigin(name, answers[i])
		o.ScaledToZero = slices.Contains(scaledToZero, name)
		all.Origins = append(all.Origins, o)
	}
	return all
}

func describeOrigin(name string, pods []contract.Status) Origin {
	o := Origin{Name: name, Pods: []Pod{}, Failovers: []Failover{}, RefusedMessages: []RefusedMessage{}, Uplinks: []Uplink{}}
	if len(pods) == 0 {
		return o
	}
	active := pods[0]
	o.Epoch, o.Transactions, o.Pending, o.Tips, o.Devices = active.Epoch, active.Transactions, active.Pending, active.Tips, active.Devices
	o.Unread, o.Lagging, o.Partitioned = active.AllUnread(), active.Lagging(), slices.Contains(active.Partitioned, name)
	o.Level, o.LackingWeight, o.RescueForced = max(active.Level, 1), active.LackingWeight, active.RescueForced
	o.AwaitingTerminals, o.Behavior, o.Slipped = active.AwaitingTerminals, active.Behavior, active.Slipped
	for _, f := range active.Failovers {
		o.Failovers = append(o.Failovers, Failover{Epoch: f.Epoch, Time: seconds(f.Time.UnixMicro()), From: f.From, To: f.To, Reason: f.Reason})
	}
	for _, m := range active.Refused {
		o.RefusedMessages = append(o.RefusedMessages, RefusedMessage{Time: seconds(m.Time.UnixMicro()), Topic: m.Topic, Reason: m.Reason, Detail: m.Detail})
	}
	for _, u := range active.Uplinks {
		part := Uplink{Name: u.Name, UplinkCounts: u.UplinkCounts, Behind: u.Behind, LastError: u.LastError}
		if !u.Check.OK {
			part.Problem = u.Check.Message
		}
		o.Uplinks = append(o.Uplinks, part)
	}
	if o.WaitingMessages = active.Waiting; !active.SessionLost.IsZero() {
		o.SessionLost = seconds(active.SessionLost.UnixMicro())
	}
	for _, status := range pods {
		o.Pods = append(o.Pods, describePod(status))
	}
	o.Pods[0].Role = contract.RoleActive
	return o
}

func describePod(status contract.Status) Pod {
	p := Pod{
		Name: status.Pod, Role: contract.RoleStandby, Problems: []string{},
		Reads:    map[cache.Level]uint64{cache.FromMemory: status.Traffic.Memory, cache.FromRedis: status.Traffic.Redis, cache.FromSource: status.Traffic.Source},
		Readings: status.Work.Readings, Confirmations: status.Work.Confirmations, ConfirmationSeconds: status.Work.Waited,
		ReadsLevel: status.LevelRead(), TurnedAway: map[contract.Cause]uint64{},
	}
	maps.Copy(p.TurnedAway, status.TurnedAway)
	if c := status.Accepting; c != nil && !c.OK {
		p.Overload = &Overload{Cause: c.Reason, Message: c.Message}
	}
	for _, check := range []*contract.Check{&status.Storage, &status.Cache, status.Broker} {
		if check != nil && !check.OK {
			p.Problems = append(p.Problems, check.Message)
		}
	}
	return p
}
