// Package contract is what pods, the operator and the plugin agree on: the names
// of a pod's objects, its environment, its Lease, and the calls to its peer port.
package contract

// The ports of every pod.
const (
	HTTPPort = 8080 // the public API, probes and metrics
	PeerPort = 8081 // other pods, with their keys, and the operator, with the peer token
)

// The ports of a terminal's pods for pollers, if its spec asks for them. Its Service may give them other numbers.
const (
	ModbusPort = 1502
	DLT645Port = 6450
)

// Cloud is the origin name of a ledger's cloud. No terminal may take it.
const Cloud = "cloud"

// OriginObject names an origin's Deployment, Service, Secret and Lease.
func OriginObject(ledger, origin string) string {
	if origin == Cloud {
		return "cloud-" + ledger
	}
	return "terminal-" + origin
}

// LedgerObject names a ledger's Service and root Secret.
func LedgerObject(ledger string) string { return "ledger-" + ledger }

// DeviceLease names a Device's Lease.
func DeviceLease(device string) string { return "device-" + device }

// Labels. Pods find the origins' Leases by LabelLedger and LabelOrigin, so a
// Device's Lease must not carry LabelOrigin.
const (
	LabelLedger   = "fusionsim.dev/ledger"
	LabelOrigin   = "fusionsim.dev/origin"   // a terminal's name, or Cloud
	LabelTerminal = "fusionsim.dev/terminal" // absent from the cloud's objects
	LabelRole     = "fusionsim.dev/role"

	RoleActive  = "active"
	RoleStandby = "standby"
)

// Annotations of an origin's Lease. The operator makes the Lease with an empty
// spec; the spec and these belong to the pods. The holder is a pod's name.
const (
	AnnotationAddress = "fusionsim.dev/address" // the holder's peer port, as host:port
	AnnotationEpoch   = "fusionsim.dev/epoch"   // the holder's epoch
	AnnotationReason  = "fusionsim.dev/reason"  // why the Lease last changed hands

	// AnnotationSuccessor is set by a user, to ask the active to hand over to
	// the named pod, or to AnyPod. The active removes it, whether or not that
	// pod was a standby that it could hand over to.
	AnnotationSuccessor = "fusionsim.dev/successor"
	AnyPod              = "*"
)

// AnnotationPublicKey is the origin's key on each of its pods, in standard base64. The operator and the plugin expect it of the pod's TLS.
const AnnotationPublicKey = "fusionsim.dev/public-key"

// Keys of a ledger's root Secret.
const (
	SecretSeed          = "seed"
	SecretToken         = "token"
	SecretPeerToken     = "peer-token"
	SecretMySQLPassword = "mysql-password"
	SecretRedisPassword = "redis-password"
)

// The environment of `fusionsim serve`: what a pod can't change while it runs.
// It reads all other settings from its Ledger and FusionTerminal, live.
const (
	EnvNamespace  = "POD_NAMESPACE"
	EnvPod        = "POD_NAME"
	EnvPodIP      = "POD_IP"
	EnvListenHost = "FUSIONSIM_LISTEN_HOST" // optional; by default, every address

	EnvLedger    = "FUSIONSIM_LEDGER"
	EnvOrigin    = "FUSIONSIM_ORIGIN"
	EnvKey       = "FUSIONSIM_KEY" // this origin's 32-byte Ed25519 seed, in standard base64
	EnvToken     = "FUSIONSIM_TOKEN"
	EnvPeerToken = "FUSIONSIM_PEER_TOKEN"

	// EnvAwaitAccess is "true" if the origin's Secret has an Access. The two tokens above then count only until the pod has read that.
	EnvAwaitAccess = "FUSIONSIM_AWAIT_ACCESS"

	// A _TLS variable is "true" to use TLS. ClientTLS.Variables has those that go with a _CA.
	EnvMySQLAddress  = "FUSIONSIM_MYSQL_ADDRESS"
	EnvMySQLDatabase = "FUSIONSIM_MYSQL_DATABASE"
	EnvMySQLUser     = "FUSIONSIM_MYSQL_USER"
	EnvMySQLPassword = "FUSIONSIM_MYSQL_PASSWORD"
	EnvMySQLTLS      = "FUSIONSIM_MYSQL_TLS"
	EnvMySQLCA       = "FUSIONSIM_MYSQL_CA"

	EnvRedisAddress  = "FUSIONSIM_REDIS_ADDRESS"
	EnvRedisUser     = "FUSIONSIM_REDIS_USER"
	EnvRedisPassword = "FUSIONSIM_REDIS_PASSWORD"
	EnvRedisTLS      = "FUSIONSIM_REDIS_TLS"
	EnvRedisCA       = "FUSIONSIM_REDIS_CA"

	EnvMQTTBroker   = "FUSIONSIM_MQTT_BROKER" // mqtt://host:port, or mqtts:// for TLS; empty for no MQTT
	EnvMQTTTopic    = "FUSIONSIM_MQTT_TOPIC"  // with one +, which stands for the GUID
	EnvMQTTUser     = "FUSIONSIM_MQTT_USER"
	EnvMQTTPassword = "FUSIONSIM_MQTT_PASSWORD"
	EnvMQTTCA       = "FUSIONSIM_MQTT_CA"

	// These three are optional, and a pod of the first release ignores them.
	EnvMQTTProtocol      = "FUSIONSIM_MQTT_PROTOCOL" // by default, MQTT5
	EnvMQTTClientID      = "FUSIONSIM_MQTT_CLIENT_ID"
	EnvMQTTSubscriptions = "FUSIONSIM_MQTT_SUBSCRIPTIONS" // a list of Subscription, in JSON

	// Each of these three is "true" to turn something on. A pod of the first release ignores them, and the password.
	EnvModbus         = "FUSIONSIM_MODBUS"
	EnvModbusWrites   = "FUSIONSIM_MODBUS_WRITES"
	EnvDLT645         = "FUSIONSIM_DLT645"
	EnvDLT645Password = "FUSIONSIM_DLT645_PASSWORD" // as ParseRelayPassword reads it; empty for no relay commands

	EnvMemoryBytes = "FUSIONSIM_CACHE_BYTES" // the bound of the in-memory cache
)
