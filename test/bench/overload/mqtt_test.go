package overload

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"net"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/hack/sandbox"
	"github.com/fusionsim/fusionsim/internal/infra/cputime"
	"github.com/fusionsim/fusionsim/test/harness"
)

// overMQTT publishes twice what the bed can take, so that the broker has a queue.
func overMQTT(r *run) {
	r.installWithBroker()
	from := newPublishers(r)
	found := r.search(from)
	r.note("peak, and the best rate without a queue", "%.0f/s and %.0f/s", found.best, found.keepingUp)

	r = r.titled(r.title + " at 2×")
	heavy, w, cpu := from.prepare(above(2*found.best)), r.watch(), cputime.Read()
	confirmed := r.sustain(heavy, *stage/3)
	ended, cpu := time.Now(), cputime.Read().Since(cpu)
	queued := from.undelivered()
	sent := heavy.account()
	const target = "90% of the best rate without one"
	if found.keepingUp > 0 {
		r.judge("confirmed while the broker has a queue", target, confirmed >= 0.9*found.keepingUp && queued > 0,
			"%.0f/s, %.0f%%, with %d queued at the end", confirmed, 100*confirmed/found.keepingUp, queued)
	} else {
		r.judge("confirmed while the broker has a queue", target, false, "%.0f/s, and no step was without one", confirmed)
	}
	r.judgeOffered(float64(sent.sent)/sent.seconds, 2, found.best)
	r.noteGenerator(cpu)

	within(patience, func() bool { return from.undelivered() <= 0 })
	took := time.Since(ended)
	r.settle()
	published, stored := int(from.acknowledged.Load()), r.readingsSince(time.Time{})
	distinct := r.count("SELECT COUNT(DISTINCT CAST(JSON_EXTRACT(payload, '$.n') AS UNSIGNED)) FROM ledger_transactions WHERE tx_type = 'business'")
	r.judge("arrived, the search included", fmt.Sprintf("all %d that the broker took, once", published), distinct == published && stored == published,
		"%d, and %d doubled, %.0f s after the load", distinct, stored-distinct, took.Seconds())
	r.judgeMemory("largest pod's peak memory", harness.OfLedger)
	w.judgeLapses(ended)
	w.judgeFailovers()
}

// publishers are devices that publish small readings with QoS 1.
type publishers struct {
	*run
	devices []devices
	others  int // the ledger's transactions before the first message

	// numbered counts the messages of all loads. A message has its number as its sequence, and in its data.
	numbered, acknowledged atomic.Int64
}

func (r *run) installWithBroker() {
	broker := r.Cluster.Sandbox.MQTT
	r.install("terminals.spec.mqtt.broker="+broker.URL(), "terminals.spec.mqtt.user="+broker.User,
		"terminals.spec.mqtt.passwordSecretRef.name="+sandbox.Secret, "terminals.spec.mqtt.passwordSecretRef.key=mqtt")
	for _, terminal := range r.terminals() {
		r.AwaitCondition("FusionTerminal", terminal.origin, v1alpha1.ConditionBrokerReady, metav1.ConditionTrue)
	}
}

func newPublishers(r *run) *publishers {
	p := &publishers{run: r, devices: r.registerEverywhere("publisher", devicesPerTerminal)}
	r.settle()
	p.others = int(r.statuses()[0].Transactions)
	return p
}

// undelivered counts the messages that the broker has taken, and that the cloud has not read yet.
func (p *publishers) undelivered() int {
	cloud := p.statuses()[0]
	return int(p.acknowledged.Load()) - (int(cloud.Transactions) - p.others)
}

func (p *publishers) prepare(rate float64) load {
	l := &paced{ctx: p.T.Context(), rate: rate}
	for _, d := range p.devices {
		l.senders = append(l.senders, p.connect(d))
	}
	return l
}

// session publishes one terminal's share on one connection, with one write for each tick.
type session struct {
	of     *publishers
	conn   net.Conn
	topics []string
	window int // how many messages the broker lets await their acknowledgement
	batch  bytes.Buffer
	sent   int

	accepted, refused atomic.Int64
	closed            chan struct{}
}

func (p *publishers) connect(d devices) *session {
	broker := p.Cluster.Sandbox.MQTT
	conn, err := new(net.Dialer).DialContext(p.T.Context(), "tcp", broker.Address)
	harness.Check(p.T, err)
	p.T.Cleanup(func() { conn.Close() })
	harness.Check(p.T, conn.SetDeadline(time.Now().Add(*stage+*step+patience)))
	_, err = (&packets.Connect{
		ProtocolName: "MQTT", ProtocolVersion: 5, ClientID: "bench-" + d.terminal, CleanStart: true, KeepAlive: math.MaxUint16,
		Username: broker.User, UsernameFlag: true, Password: []byte(broker.Password), PasswordFlag: true,
	}).WriteTo(conn)
	harness.Check(p.T, err)
	in := bufio.NewReader(conn)
	answer, err := packets.ReadPacket(in)
	harness.Check(p.T, err)
	welcome, ok := answer.Content.(*packets.Connack)
	if !ok || welcome.ReasonCode != packets.ConnackSuccess {
		p.T.Fatalf("the broker answered %v", answer)
	}
	s := &session{of: p, conn: conn, window: math.MaxUint16, closed: make(chan struct{})}
	if most := welcome.Properties.ReceiveMaximum; most != nil {
		s.window = int(*most)
	}
	for _, guid := range d.guids {
		s.topics = append(s.topics, "fusionsim/"+harness.Ledger+"/"+d.terminal+"/"+guid+"/telemetry")
	}
	go s.listen(in)
	return s
}

func (s *session) listen(in io.Reader) {
	defer close(s.closed)
	for {
		packet, err := packets.ReadPacket(in)
		if err != nil {
			return
		}
		if ack, ok := packet.Content.(*packets.Puback); ok && ack.ReasonCode < packets.PubackUnspecifiedError {
			s.of.acknowledged.Add(1)
			s.accepted.Add(1)
		} else if ok {
			s.refused.Add(1)
		}
	}
}

func (s *session) unanswered() int { return s.sent - int(s.accepted.Load()+s.refused.Load()) }

func (s *session) send(due int) (sent int) {
	if sent = min(due, s.window-s.unanswered()); sent == 0 {
		return 0
	}
	s.batch.Reset()
	for i := s.sent; i < s.sent+sent; i++ {
		message := packets.Publish{
			Topic: s.topics[i%len(s.topics)], QoS: 1, PacketID: uint16(i%math.MaxUint16 + 1),
			Payload: fmt.Appendf(nil, `{"sequence":%[1]d,"dataPayload":{"n":%[1]d,"voltage_v":230.1,"current_a":4.2}}`, s.of.numbered.Add(1)),
		}
		_, _ = message.WriteTo(&s.batch) // A buffer takes everything.
	}
	if _, err := s.conn.Write(s.batch.Bytes()); err != nil {
		return 0
	}
	s.sent += sent
	return sent
}

func (s *session) finish() tally {
	within(answerTime, func() bool { return s.unanswered() == 0 })
	s.conn.Close()
	<-s.closed
	return tally{accepted: int(s.accepted.Load()), refused: int(s.refused.Load()), failed: s.unanswered()}
}
