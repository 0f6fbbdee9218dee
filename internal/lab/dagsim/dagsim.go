// Package dagsim grows a DAG on virtual time, with the package that the pods use,
// and without a cluster, devices or signatures. A seed always gives the same DAG.
package dagsim

import (
	"container/heap"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/dag"
)

type transaction struct {
	number           int // from 0; the genesis transactions are -2 and -1
	created, arrives time.Duration
	by               *terminal
	approved         bool
	honestlyApproved bool                      // as the cloud has seen so far
	parents          []*transaction            // until it is that
	nodes            []*dag.Node[*transaction] // by graph
}

// terminal is one that makes transactions.
type terminal struct {
	number   int
	name     string
	behavior dag.Behavior
	graph    int // in which it sees its own at once, or -1
	selector *dag.Selector[*transaction]
}

// underway is a heap of the transactions that have not reached everybody, by their arrival.
type underway []*transaction

func (u underway) Len() int      { return len(u) }
func (u underway) Swap(i, j int) { u[i], u[j] = u[j], u[i] }
func (u underway) Less(i, j int) bool {
	return u[i].arrives < u[j].arrives || u[i].arrives == u[j].arrives && u[i].number < u[j].number
}
func (u *underway) Push(tx any) { *u = append(*u, tx.(*transaction)) }
func (u *underway) Pop() any {
	last := len(*u) - 1
	tx := (*u)[last]
	(*u)[last], *u = nil, (*u)[:last]
	return tx
}

// world has a graph for each terminal that sees its own transactions at once, and a last one for the cloud.
type world struct {
	Config
	random         *rand.Rand
	graphs         []*dag.Graph[*transaction]
	honest         []*terminal
	lazy, attacker *terminal
	underway       underway
	tally          *tally
	edges          []*dag.Node[*transaction] // room for insert
}

func newWorld(c Config) *world {
	w := &world{Config: c, random: rand.New(rand.NewPCG(c.Seed, 0)), tally: newTally(c)}
	for range c.graphs() {
		w.graphs = append(w.graphs, dag.New[*transaction](c.Thresholds))
	}
	for number := range c.Terminals {
		w.honest = append(w.honest, w.newTerminal(number, dag.Honest, number))
	}
	if c.Terminals == 0 {
		w.honest = []*terminal{w.newTerminal(0, dag.Honest, -1)}
	}
	if w.lazy = w.newTerminal(len(w.honest), dag.Lazy, -1); c.Attack != "" {
		w.attacker = w.newTerminal(len(w.honest)+1, c.Attack, c.Terminals)
	}
	for number := -genesis; number < 0; number++ {
		w.arrive(&transaction{number: number, by: &terminal{}, nodes: make([]*dag.Node[*transaction], len(w.graphs))})
	}
	return w
}

func (w *world) newTerminal(number int, behavior dag.Behavior, graph int) *terminal {
	t := &terminal{number: number, name: strconv.Itoa(number), behavior: behavior, graph: graph}
	rule := dag.Rule{Selection: w.Selection, Parents: w.Parents, Alpha: w.Alpha, Behavior: behavior, Terminal: t.name}
	if w.Rescue {
		rule.Overdue = dag.OverdueDelays * w.Delay
	}
	if graph < 0 { // it sees what the cloud does
		graph = len(w.graphs) - 1
	}
	t.selector = w.graphs[graph].Selector(rule, w.random)
	return t
}

// Run runs an experiment. It gives each Sample to watch, whose error ends it.
//
// A setting that is off draws no random number, so each that is added leaves the digests of the others as they were.
func Run(c Config, watch func(Sample) error) (Result, error) {
	if err := c.Check(); err != nil {
		return Result{}, err
	}
	w := newWorld(c.withDefaults())
	var now time.Duration
	for number := range c.Transactions {
		now += time.Duration(w.random.ExpFloat64() / (w.Rate + w.AttackRate) * float64(time.Second))
		for len(w.underway) > 0 && w.underway[0].arrives <= now {
			w.arrive(heap.Pop(&w.underway).(*transaction))
		}
		if sample, due := w.tally.created(w.create(number, now)); due {
			if err := watch(sample); err != nil {
				return Result{}, err
			}
		}
	}
	return w.tally.result(), nil
}

func (w *world) create(number int, now time.Duration) *transaction {
	tx := &transaction{number: number, created: now, arrives: now, by: w.drawTerminal(), nodes: make([]*dag.Node[*transaction], len(w.graphs))}
	if tx.by.behavior.Hold() > 0 {
		tx.arrives = dag.Release(at(now), w.Hold).Sub(at(0))
	}
	tx.arrives += w.drawDelay()
	tx.by.selector.Begin(at(now))
	parents := tx.by.selector.Select(false)
	tx.parents = make([]*transaction, len(parents))
	for i, parent := range parents {
		tx.parents[i], tx.arrives = parent.Value, max(tx.arrives, parent.Value.arrives) // nobody can take it before its parents
	}
	if tx.by.graph >= 0 {
		w.insert(tx, tx.by.graph, now)
	}
	heap.Push(&w.underway, tx)
	return tx
}

func (w *world) drawTerminal() *terminal {
	switch {
	case w.attacker != nil && w.random.Float64() < w.AttackRate/(w.Rate+w.AttackRate):
		return w.attacker
	case w.Lazy > 0 && w.random.Float64() < w.Lazy:
		return w.lazy
	case w.Terminals > 0:
		return w.honest[w.random.IntN(w.Terminals)]
	}
	return w.honest[0]
}

func (w *world) drawDelay() time.Duration {
	switch w.Distribution {
	case Uniform:
		return time.Duration(w.random.Int64N(2*int64(w.Delay) + 1))
	case Exponential:
		return time.Duration(w.random.ExpFloat64() * float64(w.Delay))
	default:
		return w.Delay
	}
}

// arrive shows a transaction to all who haven't seen it.
func (w *world) arrive(tx *transaction) {
	cloud := len(w.graphs) - 1
	for graph := range cloud {
		if tx.nodes[graph] == nil {
			w.insert(tx, graph, tx.arrives)
		}
	}
	confirmable := w.insert(tx, cloud, tx.arrives).Confirmable
	w.tally.arrived(tx)
	for _, n := range confirmable {
		w.tally.confirmed(n.Value, tx.arrives)
	}
}

func (w *world) insert(tx *transaction, graph int, now time.Duration) (growth dag.Growth[*transaction]) {
	w.edges = w.edges[:0]
	for _, parent := range tx.parents {
		w.edges = append(w.edges, parent.nodes[graph])
	}
	tx.nodes[graph], growth = w.graphs[graph].Insert(tx, false, dag.Edges[*transaction]{Terminal: tx.by.name, Parents: w.edges}, at(now))
	return growth
}

func at(sinceGenesis time.Duration) time.Time { return time.Time{}.Add(sinceGenesis) }
