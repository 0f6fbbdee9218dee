// Package modbus is a Modbus TCP gateway to a terminal's meters. Each is a unit with
// the input registers of an Eastron SDM630, and with its relay as coil 0.
package modbus

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"strings"
	"time"

	"github.com/simonvetter/modbus"
	"golang.org/x/time/rate"

	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
	"github.com/fusionsim/fusionsim/internal/edge/wire"
	"github.com/fusionsim/fusionsim/internal/pod/query"
)

// Protocol names Modbus in metrics, and as the issuer of its commands.
const Protocol = "modbus"

// Server answers pollers.
type Server struct {
	Meters      wire.Meters
	AllowWrites bool
	// Count is told what became of each request.
	Count func(result string)
	Log   *slog.Logger
}

// Start listens at an address, and serves until ctx ends.
func (s Server) Start(ctx context.Context, address string) error {
	server, err := modbus.NewServer(&modbus.ServerConfiguration{
		URL: "tcp://" + address, Timeout: wire.IdleTimeout, MaxClients: wire.MaxConnections,
		Logger: log.New(&warnings{Server: s, sometimes: rate.Sometimes{Interval: 10 * time.Second}}, "", 0),
	}, handler{s, ctx})
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = server.Stop() }) // fails only if the listener has gone already
	return nil
}

// warnings takes the library's log, which is all that it tells of a connection that it refuses or closes.
type warnings struct {
	Server
	sometimes rate.Sometimes
}

func (w *warnings) Write(line []byte) (int, error) {
	w.Count(wire.Dropped)
	w.sometimes.Do(func() { w.Log.Warn("dropped a Modbus connection", "cause", strings.TrimSpace(string(line))) })
	return len(line), nil
}

// handler is a modbus.RequestHandler, whose methods take no context.
type handler struct {
	Server
	ctx context.Context
}

// answer finds a unit's meter, and has reply answer for it. It turns any error into an exception.
func answer[T any](h handler, unit uint8, reply func(query.Polled) ([]T, error)) (values []T, err error) {
	meter, err := query.Polled{}, error(problem.New(problem.NotFound, query.ReasonNoSuchAddress, "unit 0 is a broadcast"))
	if unit != 0 {
		meter, err = h.Meters.Find(h.ctx, registry.Wire{ModbusUnit: int(unit)})
	}
	if err == nil {
		values, err = reply(meter)
	}
	result := wire.Refused
	switch _, isException := errors.AsType[modbus.Error](err); {
	case err == nil:
		result = wire.Answered
	case isException:
	case problem.Is(err, problem.Unavailable) || problem.Is(err, problem.TooMany):
		err = modbus.ErrServerDeviceBusy
	default:
		reason := problem.From(err).Reason
		if err = modbus.ErrServerDeviceFailure; gatewayExceptions[reason] != nil {
			result, err = reason, gatewayExceptions[reason]
		}
	}
	h.Count(result)
	return values, err
}

var gatewayExceptions = map[string]error{
	query.ReasonNoSuchAddress: modbus.ErrGWPathUnavailable,
	query.ReasonSharedAddress: modbus.ErrGWPathUnavailable,
	query.ReasonOffline:       modbus.ErrGWTargetFailedToRespond,
}

func (h handler) HandleInputRegisters(r *modbus.InputRegistersRequest) ([]uint16, error) {
	return answer(h, r.UnitId, func(meter query.Polled) ([]uint16, error) { return registers(meter.Values, r.Addr, r.Quantity) })
}

// HandleCoils serves the relay: 1 is closed, so the supply is on.
func (h handler) HandleCoils(r *modbus.CoilsRequest) ([]bool, error) {
	return answer(h, r.UnitId, func(meter query.Polled) ([]bool, error) {
		switch {
		case r.IsWrite && !h.AllowWrites:
			return nil, modbus.ErrIllegalFunction
		case r.Addr != 0 || r.Quantity != 1:
			return nil, modbus.ErrIllegalDataAddress
		case r.IsWrite:
			return r.Args, h.Meters.Switch(h.ctx, meter.GUID, !r.Args[0], Protocol)
		case meter.RelayOpen != nil:
			return []bool{!*meter.RelayOpen}, nil
		}
		var reading struct {
			Relay string `json:"relay"`
		}
		if json.Unmarshal(meter.Values, &reading) != nil || reading.Relay != "open" && reading.Relay != "closed" {
			return nil, modbus.ErrIllegalDataAddress
		}
		return []bool{reading.Relay == "closed"}, nil
	})
}

func (h handler) HandleDiscreteInputs(r *modbus.DiscreteInputsRequest) ([]bool, error) {
	return answer(h, r.UnitId, func(query.Polled) ([]bool, error) { return nil, modbus.ErrIllegalFunction })
}

func (h handler) HandleHoldingRegisters(r *modbus.HoldingRegistersRequest) ([]uint16, error) {
	return answer(h, r.UnitId, func(query.Polled) ([]uint16, error) { return nil, modbus.ErrIllegalFunction })
}
