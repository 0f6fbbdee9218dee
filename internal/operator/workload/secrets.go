package workload

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

// minSeedBytes keeps a seed that a user chose from being short enough to guess.
const minSeedBytes = 16

// RootSecret returns a ledger's root Secret: the values that it has, and one from
// random for each that it lacks. It has no owner, because the data in MySQL
// outlives the Ledger, and can't be continued without the seed.
func RootSecret(ledger *v1alpha1.Ledger, has map[string][]byte, random func() string) *corev1.Secret {
	data := map[string][]byte{}
	for _, key := range []string{
		contract.SecretSeed, contract.SecretToken, contract.SecretPeerToken,
		contract.SecretMySQLPassword, contract.SecretRedisPassword,
	} {
		data[key] = []byte(random())
	}
	for key, value := range has {
		if len(value) > 0 || data[key] == nil {
			data[key] = value
		}
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name:      contract.LedgerObject(ledger.Name),
			Namespace: ledger.Namespace,
			Labels:    ledgerLabels(ledger),
		},
		Data: data,
	}
}

// servers returns the passwords and the TLS of those that the origin's pods use, by their variables.
// Those of MQTT are there even without it: a pod from before a change may restart, and needs its keys to exist.
func (o Origin) servers() (passwords map[string]*v1alpha1.SecretKeyRef, tls map[string]*v1alpha1.TLS) {
	spec, mqtt := o.Ledger.Spec, ptr.Deref(o.MQTT, v1alpha1.MQTTSpec{})
	passwords = map[string]*v1alpha1.SecretKeyRef{
		contract.EnvMySQLPassword: spec.MySQL.PasswordSecretRef, contract.EnvRedisPassword: spec.Redis.PasswordSecretRef, contract.EnvMQTTPassword: mqtt.PasswordSecretRef,
	}
	if ref := o.relayPassword(); ref != nil {
		passwords[contract.EnvDLT645Password] = ref
	}
	return passwords, map[string]*v1alpha1.TLS{contract.EnvMySQLCA: spec.MySQL.TLS, contract.EnvRedisCA: spec.Redis.TLS, contract.EnvMQTTCA: mqtt.TLS}
}

// SecretSources lists the values of Secrets that the origin's pods need for their servers, always in the same order.
func (o Origin) SecretSources() (refs []*v1alpha1.SecretKeyRef) {
	passwords, tls := o.servers()
	for _, name := range slices.Sorted(maps.Keys(passwords)) {
		refs = append(refs, passwords[name])
	}
	for _, name := range slices.Sorted(maps.Keys(tls)) {
		refs = append(refs, tlsSecrets(tls[name])...)
	}
	return slices.DeleteFunc(refs, func(ref *v1alpha1.SecretKeyRef) bool { return ref == nil })
}

// Secret returns all that the origin's pods may know: the values of SecretSources, who may use
// their ports, those of the ledger's Uplinks that they send for, and their own key, from which
// neither the seed nor another origin's key follows.
func (o Origin) Secret(root Root, values Values, access *contract.Access, uplinks ...contract.Uplink) (*corev1.Secret, error) {
	key, err := OriginKey(root.Seed, o.Ledger.Name, o.Name)
	if err != nil {
		return nil, err
	}
	data := map[string][]byte{
		contract.EnvKey:   base64.StdEncoding.AppendEncode(nil, key.Seed()),
		contract.EnvToken: []byte(root.Token), contract.EnvPeerToken: []byte(root.PeerToken),
	}
	passwords, tls := o.servers()
	for name, ref := range passwords {
		data[name] = append([]byte{}, values[ptr.Deref(ref, v1alpha1.SecretKeyRef{})]...)
	}
	if ref := o.relayPassword(); ref != nil {
		if _, err := contract.ParseRelayPassword(string(values[*ref])); err != nil {
			return nil, fmt.Errorf("key %s of Secret %s: %w", ref.Key, ref.Name, err)
		}
	}
	for _, ca := range slices.Sorted(maps.Keys(tls)) {
		settings, err := values.clientTLS(tls[ca])
		if err != nil {
			return nil, err
		}
		for name, value := range settings.Variables(ca) {
			data[name] = []byte(value)
		}
	}
	if data[contract.SecretAccess], err = json.Marshal(access); err != nil {
		return nil, err
	}
	if own := slices.DeleteFunc(slices.Clone(uplinks), func(u contract.Uplink) bool { return !SendsFor(o.Name, &u) }); len(own) > 0 {
		data[contract.SecretUplinks], err = json.Marshal(own)
	}
	return &corev1.Secret{ObjectMeta: o.meta(), Data: data}, err
}

// PublicKeys derives the keys of some origins.
func PublicKeys(seed []byte, ledger string, origins ...string) (map[string]ed25519.PublicKey, error) {
	keys := map[string]ed25519.PublicKey{}
	for _, origin := range origins {
		key, err := OriginKey(seed, ledger, origin)
		if err != nil {
			return nil, err
		}
		keys[origin] = key.Public().(ed25519.PublicKey)
	}
	return keys, nil
}

// OriginKey derives an origin's key from its ledger's seed. Logs in MySQL are
// signed with these keys, so the derivation can never change.
func OriginKey(seed []byte, ledger, origin string) (ed25519.PrivateKey, error) {
	if len(seed) < minSeedBytes {
		return nil, fmt.Errorf("the %s in Secret %s has %d bytes, and needs at least %d",
			contract.SecretSeed, contract.LedgerObject(ledger), len(seed), minSeedBytes)
	}
	key, err := hkdf.Key(sha256.New, seed, nil, "fusionsim origin key "+origin, ed25519.SeedSize)
	if err != nil {
		return nil, fmt.Errorf("deriving the key of %s: %w", origin, err)
	}
	return ed25519.NewKeyFromSeed(key), nil
}
