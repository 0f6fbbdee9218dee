package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/netip"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// serverName is in the certificate, so that it can be checked at any address that leads to the API server.
const serverName = "kubernetes"

// identity is the one certificate that all parts of a sandbox present, as
// servers and as clients. Pods don't get its key: they have tokens.
type identity struct {
	ca, cert, key []byte // PEM
}

func newIdentity(host netip.Addr) (identity, error) {
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return identity{}, err
	}
	yesterday := time.Now().AddDate(0, 0, -1)
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "sandbox-ca", NotBefore: yesterday}, caKey)
	if err != nil {
		return identity{}, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return identity{}, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}},
		DNSNames:    []string{serverName},
		IPAddresses: []net.IP{host.AsSlice()},
		NotBefore:   ca.NotBefore,
		NotAfter:    ca.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, ca, key.Public(), caKey)
	if err != nil {
		return identity{}, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	return identity{ca: encodeCert(ca.Raw), cert: encodeCert(signed), key: keyPEM}, err
}

func encodeCert(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: der})
}

// mutualTLS suits a client, and a server that admits only the sandbox's own parts.
func (id identity) mutualTLS() (*tls.Config, error) {
	pair, err := tls.X509KeyPair(id.cert, id.key)
	if err != nil {
		return nil, err
	}
	pool, err := cert.NewPoolFromBytes(id.ca)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		Certificates: []tls.Certificate{pair},
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		MinVersion:   tls.VersionTLS12,
	}, nil
}

// WriteKubeconfig writes a kubeconfig for a user who reaches the API server at address.
func (c *ControlPlane) WriteKubeconfig(path, address, namespace string, user *clientcmdapi.AuthInfo) error {
	const name = "fusionsim-sandbox"
	cluster := &clientcmdapi.Cluster{Server: "https://" + address, TLSServerName: serverName, CertificateAuthorityData: c.id.ca}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
