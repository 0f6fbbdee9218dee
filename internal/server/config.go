package server

import (
	"cmp"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/ledger"
	"github.com/fusionsim/fusionsim/internal/edge/mqtt"
	"github.com/fusionsim/fusionsim/internal/infra/cache"
	"github.com/fusionsim/fusionsim/internal/infra/mysql"
)

// Config is what a pod can't change while it runs.
type Config struct {
	Namespace, Ledger, Origin string
	Pod, PodIP, ListenHost    string
	Key                       ed25519.PrivateKey
	// Token and PeerToken count until the origin's Secret has said more. With AwaitAccess, the pod isn't ready before that.
	Token, PeerToken string
	AwaitAccess      bool

	MySQL mysql.Config
	Redis cache.Config
	MQTT  mqtt.Config // with no Broker, none

	Pollers Pollers

	// Limits are zero, for the defaults, except in the simulation.
	Limits ledger.Limits
}

func (c *Config) peerAddress() string {
	return net.JoinHostPort(c.PodIP, strconv.Itoa(contract.PeerPort))
}

// mqttClientID names the terminal's session at its broker. The key tells it from a terminal of the same names in another
// cluster. A ledger that the first release made keeps that release's ID: a session, with its messages, can't be renamed.
func (c *Config) mqttClientID(firstLevel int) string {
	id := "fusionsim:" + c.Namespace + ":" + c.Ledger + ":" + c.Origin
	if firstLevel > journal.FirstLevel {
		id += fmt.Sprintf(":%.6x", c.Key.Public())
	}
	return cmp.Or(c.MQTT.ClientID, id)
}

// environment reads variables, and gathers what is wrong with them.
type environment struct {
	get      func(string) string
	problems []error
}

func (e *environment) need(name string) string {
	value := e.get(name)
	if value == "" {
		e.problems = append(e.problems, fmt.Errorf("%s is not set", name))
	}
	return value
}

func (e *environment) tls(wanted bool, ca string) *tls.Config {
	if !wanted {
		return nil
	}
	return contract.ClientTLSFrom(e.get, ca).Config()
}

func (e *environment) mysql() mysql.Config {
	return mysql.Config{
		Address: e.need(contract.EnvMySQLAddress), Database: e.need(contract.EnvMySQLDatabase),
		User: e.need(contract.EnvMySQLUser), Password: e.get(contract.EnvMySQLPassword),
		TLS: e.tls(e.get(contract.EnvMySQLTLS) == "true", contract.EnvMySQLCA),
	}
}

// MySQLFrom reads only the part of a pod's environment that says where MySQL is.
func MySQLFrom(getenv func(string) string) (mysql.Config, error) {
	e := environment{get: getenv}
	return e.mysql(), errors.Join(e.problems...)
}

// ConfigFrom reads the environment that the operator gives a pod.
func ConfigFrom(getenv func(string) string) (Config, error) {
	e := environment{get: getenv}
	c := Config{
		Namespace: e.need(contract.EnvNamespace), Ledger: e.need(contract.EnvLedger), Origin: e.need(contract.EnvOrigin),
		Pod: e.need(contract.EnvPod), PodIP: e.need(contract.EnvPodIP), ListenHost: e.get(contract.EnvListenHost),
		Token: strings.TrimSpace(e.need(contract.EnvToken)), PeerToken: strings.TrimSpace(e.need(contract.EnvPeerToken)),
		AwaitAccess: e.get(contract.EnvAwaitAccess) == "true",
		MySQL:       e.mysql(),
		Redis: cache.Config{
			Address: e.need(contract.EnvRedisAddress), User: e.get(contract.EnvRedisUser), Password: e.get(contract.EnvRedisPassword),
			TLS: e.tls(e.get(contract.EnvRedisTLS) == "true", contract.EnvRedisCA),
		},
		MQTT: mqtt.Config{
			Broker: e.get(contract.EnvMQTTBroker), Topic: e.get(contract.EnvMQTTTopic),
			Protocol: e.get(contract.EnvMQTTProtocol), ClientID: e.get(contract.EnvMQTTClientID), Grace: mqtt.Grace,
			User: e.get(contract.EnvMQTTUser), Password: e.get(contract.EnvMQTTPassword), TLS: e.tls(true, contract.EnvMQTTCA),
		},
	}
	c.MQTT.Prefix, c.MQTT.Resend = "fusionsim/"+c.Ledger+"/"+c.Origin+"/", mqtt.Resend
	c.Redis.Prefix = "fusionsim:" + c.Namespace + ":" + c.Ledger
	if list := e.get(contract.EnvMQTTSubscriptions); list != "" {
		if err := json.Unmarshal([]byte(list), &c.MQTT.Subscriptions); err != nil {
			e.problems = append(e.problems, fmt.Errorf("%s: %w", contract.EnvMQTTSubscriptions, err))
		}
	}

	if seed, err := base64.StdEncoding.DecodeString(e.get(contract.EnvKey)); err == nil && len(seed) == ed25519.SeedSize {
		c.Key = ed25519.NewKeyFromSeed(seed)
	} else {
		e.problems = append(e.problems, fmt.Errorf("%s is not %d bytes in base64", contract.EnvKey, ed25519.SeedSize))
	}
	var err error
	c.Pollers = Pollers{Modbus: e.get(contract.EnvModbus) == "true", ModbusWrites: e.get(contract.EnvModbusWrites) == "true", DLT645: e.get(contract.EnvDLT645) == "true"}
	if password := e.get(contract.EnvDLT645Password); password != "" {
		if c.Pollers.RelayPassword, err = contract.ParseRelayPassword(password); err != nil {
			e.problems = append(e.problems, fmt.Errorf("%s: %w", contract.EnvDLT645Password, err))
		}
	}
	if c.Redis.MemoryBytes, err = strconv.ParseUint(e.get(contract.EnvMemoryBytes), 10, 64); err != nil || c.Redis.MemoryBytes == 0 {
		e.problems = append(e.problems, fmt.Errorf("%s is not a number of bytes", contract.EnvMemoryBytes))
	}
	return c, errors.Join(e.problems...)
}
