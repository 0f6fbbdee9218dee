package server

import (
	"context"
	"net"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/edge/dlt645"
	"github.com/fusionsim/fusionsim/internal/edge/modbus"
)

// Pollers says which protocols a terminal's pods serve.
type Pollers struct {
	Modbus, ModbusWrites, DLT645 bool
	RelayPassword                []byte
}

// servePollers opens the ports that the terminal's spec asks for. They close when ctx ends.
func (m *member) servePollers(ctx context.Context, parts *errgroup.Group) error {
	config := m.config.Pollers
	address := func(port int) string { return net.JoinHostPort(m.config.ListenHost, strconv.Itoa(port)) }
	if config.Modbus {
		server := modbus.Server{Meters: m.polled, AllowWrites: config.ModbusWrites, Count: m.metrics.polled(modbus.Protocol), Log: m.log}
		if err := server.Start(ctx, address(contract.ModbusPort)); err != nil {
			return err
		}
	}
	if !config.DLT645 {
		return nil
	}
	listener, err := m.infra.Listen(ctx, "tcp", address(contract.DLT645Port))
	if err == nil {
		server := dlt645.Server{Meters: m.polled, Password: config.RelayPassword, Count: m.metrics.polled(dlt645.Protocol)}
		parts.Go(func() error { server.Serve(ctx, listener); return nil })
	}
	return err
}
