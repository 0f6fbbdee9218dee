package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/fusionsim/fusionsim/internal/core/decode"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// The limits on one command.
const (
	MaxParams  = 4 << 10
	minTimeout = 100 * time.Millisecond
	maxTimeout = 24 * time.Hour
)

// CommandRequest is the body of a command.
type CommandRequest struct {
	Name    string          `json:"name"`
	Params  json.RawMessage `json:"params,omitempty" doc:"an object"`
	Timeout string          `json:"timeout,omitempty" doc:"how long the device has to answer; by default 30s"`
}

// Command is a command that has been checked. RequestOf digests its JSON.
type Command struct {
	To      registry.GUID `json:"to"`
	Name    string        `json:"name"`
	Params  []byte        `json:"params"`
	Timeout time.Duration `json:"timeout"`
	// These are those of journal.Order.
	IssuedBy  string `json:"issuedBy,omitempty"`
	RequestID string `json:"requestID,omitempty"`
}

var commandName = regexp.MustCompile(`^[\pL\pN_.:/-]{1,64}$`)

// ParseCommand reads the body of a command to a device.
func ParseCommand(to registry.GUID, body []byte) (c Command, err error) {
	var r CommandRequest
	if err := decode.Strict(body, &r); err != nil {
		return c, err
	}
	return r.Parse(to)
}

// Parse checks a command to a device.
func (r CommandRequest) Parse(to registry.GUID) (c Command, err error) {
	if _, err := ParseDevice(to.String()); err != nil {
		return c, err
	}
	if c.To, c.Name = to, r.Name; !commandName.MatchString(r.Name) {
		return c, problem.New(problem.Invalid, "invalid_field", "name %.80q must have 1 to 64 letters, digits and the marks _ . : / -", r.Name)
	}
	if c.Timeout, err = time.ParseDuration(cmp.Or(r.Timeout, "30s")); err != nil || c.Timeout < minTimeout || c.Timeout > maxTimeout {
		return c, problem.New(problem.Invalid, "invalid_field", "timeout %.40q is not a duration from 100ms to 24h, such as 30s", r.Timeout)
	}
	if c.Params, err = decode.Object("params", r.Params); len(c.Params) > MaxParams {
		return c, problem.New(problem.TooLarge, "body_too_large", "params has more than %d bytes", MaxParams)
	}
	return c, err
}

// Command issues a command to one of this terminal's devices.
func (g *Gate) Command(c Command, request journal.Request) Pending {
	order := &journal.Order{Name: c.Name, Params: c.Params, IssuedBy: c.IssuedBy, RequestID: c.RequestID}
	return g.submit(ledger.Write{Kind: journal.Command, Device: c.To, Order: order, Timeout: c.Timeout, Request: request})
}

// Content is what a repetition of a command has in common with it. That leaves out its issuer, because two Uplinks may get the same message.
func (c Command) Content() []byte {
	c.IssuedBy = ""
	content, _ := json.Marshal(c) // it holds nothing that JSON can't
	return content
}

// CommandOnce is Command for a sender who may use an ID again, later. The same command is a repetition for at
// least a period after it has come, and for at most two. The scope keeps one sender's IDs apart from another's.
func (g *Gate) CommandOnce(c Command, scope string, period time.Duration) Pending {
	content := c.Content()
	in := func(t time.Time) journal.Request {
		return journal.NewRequest(fmt.Sprint(scope, t.Truncate(period).Unix(), string(content)), nil)
	}
	now := g.config.Now()
	request := in(now)
	g.config.State.Read(func(s *ledger.State) {
		if position, _ := s.Repeated(in(now.Add(-period)), 0); position != 0 {
			request = in(now.Add(-period))
		}
	})
	return g.Command(c, request)
}

// ResultRequest is the body of a real device's result.
type ResultRequest struct {
	ID     string          `json:"command_id,omitempty" doc:"needed only over MQTT"`
	OK     *bool           `json:"ok"`
	Result json.RawMessage `json:"result,omitempty" doc:"any JSON"`
}

// Report is a real device's result that has been checked. RequestOf digests its JSON.
type Report struct {
	Command journal.Hash  `json:"command"`
	Device  registry.GUID `json:"device"`
	OK      bool          `json:"ok"`
	Result  []byte        `json:"result"`
}

// ParseCommandID reads a command's ID.
func ParseCommandID(text string) (id journal.Hash, _ error) {
	if id.UnmarshalText([]byte(text)) != nil {
		return id, problem.New(problem.Invalid, "invalid_command_id", "%.80q is not a command's ID, which is 64 hex digits", text)
	}
	return id, nil
}

// ParseReport reads the body of a result. The command's ID is the one given, or else the body's. The caller adds the device.
func ParseReport(id string, body []byte) (report Report, err error) {
	var r ResultRequest
	if err := decode.Strict(body, &r); err != nil {
		return report, err
	}
	if report.Command, err = ParseCommandID(cmp.Or(id, r.ID)); err != nil {
		return report, err
	}
	switch {
	case r.ID != "" && r.ID != cmp.Or(id, r.ID):
		return report, problem.New(problem.Invalid, "invalid_field", "command_id is %.80q, and the result was sent for %s", r.ID, id)
	case r.OK == nil:
		return report, problem.New(problem.Invalid, "invalid_field", "a result needs ok, which is true or false")
	}
	report.OK = *r.OK
	report.Result, err = decode.Value("result", r.Result)
	return report, err
}

// Report records a real device's result. The same result may come again, and takes effect once. It is a sign of life.
func (g *Gate) Report(r Report) Pending {
	if d, known := g.device(r.Device); known && d.Profile.Simulated() {
		return Pending{err: problem.New(problem.Conflict, "device_simulated", "device %s is simulated, and answers its commands itself", r.Device)}
	}
	outcome := &journal.Outcome{Status: journal.Failed, Result: r.Result}
	if r.OK {
		outcome.Status = journal.Succeeded
	}
	content, _ := json.Marshal(r) // it holds nothing that JSON can't
	g.config.Liveness.Heard(r.Device)
	return g.submit(ledger.Write{Kind: journal.Result, Device: r.Device, Command: r.Command, Outcome: outcome, Request: journal.NewRequest(string(content), nil)})
}

// Finish records the outcome of a simulated device's command. The log takes one outcome for a command, and refuses any other.
// It also refuses one for a device that has been edited since the command fell due, and the command then stays pending.
func (g *Gate) Finish(c Due, outcome *journal.Outcome) Pending {
	return g.submit(ledger.Write{Kind: journal.Result, Device: c.Device, Command: c.Link.ID, Outcome: outcome, Basis: c.To.Profile})
}

// ReadFor records a simulated device's reading for a command, once however often it is called. Its caller waits with the function that it gets.
func (g *Gate) ReadFor(ctx context.Context, c *ledger.Command) (wait func() (*journal.Entry, error)) {
	p, isMember := g.latestOf(c.Device)
	if !isMember {
		p = g.Record(ctx, FromSimulator, Reading{Device: c.Device, Request: journal.NewRequest("read "+c.Link.ID.String(), nil)})[0]
	}
	return func() (*journal.Entry, error) {
		result, err := p.Wait(ctx)
		if err != nil || result.Entry != nil {
			return result.Entry, err
		}
		found, err := g.config.Store.Entries(ctx, result.Origin, []uint64{result.Position})
		if err != nil {
			return nil, g.unavailable(err)
		} else if len(found) == 0 {
			return nil, problem.New(problem.NotFound, "transaction_not_found", "retention has deleted the reading")
		}
		return &found[0], nil
	}
}

// Due is a pending command whose device is there to take it.
type Due struct {
	*ledger.Command
	To ledger.Device
}

// DueCommands lists, oldest first, the pending commands of this terminal's simulated devices or of its real
// ones, if the device is online and the deadline has not passed. The channel closes when another is issued or ended.
func (g *Gate) DueCommands(simulated bool) (due []Due, changed <-chan struct{}) {
	changed, now := g.config.State.CommandsChanged(), g.config.Now()
	g.config.State.Read(func(s *ledger.State) {
		for _, c := range s.PendingCommands(g.config.Origin) {
			d, _ := s.Device(c.Device)
			if d.Generation == c.Generation && d.Online && d.Profile.Simulated() == simulated && !d.Controls.Restarting(now) && d.Controls.Installing == "" && now.UnixMicro() < c.Order.Deadline {
				due = append(due, Due{c, d})
			}
		}
	})
	return due, changed
}

func (g *Gate) submit(w ledger.Write) Pending {
	term, err := g.config.Writer.Term()
	if err != nil {
		return Pending{err: err}
	}
	return Pending{submission: term.Submit(w)}
}
