// Package controlplane runs etcd, the API server, the controller manager and
// the scheduler as child processes, on one loopback address and without root.
package controlplane

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/hack/process"
)

// The endpoint controllers are left out because they refuse loopback
// addresses, and the node controllers because the one node is never lost.
const controllers = "deployment,replicaset,garbagecollector,namespace,serviceaccount,disruption,clusterrole-aggregation"

// ControlPlane is a running cluster without nodes.
type ControlPlane struct {
	Address    string // the API server's host:port
	APIServer  *process.Daemon
	Watchers   []*process.Daemon // the scheduler and the controller manager
	Kubeconfig string            // an administrator's
	REST       *rest.Config      // likewise, without a rate limit
	Client     kubernetes.Interface
	TLS        *tls.Config // for a node's server, which only the API server may call

	dir     string
	id      identity
	daemons []*process.Daemon
}

// Start starts a control plane on host, with its files in dir and its ClusterIPs in services.
func Start(ctx context.Context, dir string, host netip.Addr, services netip.Prefix) (*ControlPlane, error) {
	c := &ControlPlane{dir: dir, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	if err := c.start(ctx, host, services); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close kills the control plane. Its files stay.
func (c *ControlPlane) Close() {
	for _, d := range slices.Backward(c.daemons) {
		d.Kill()
	}
}

func (c *ControlPlane) start(ctx context.Context, host netip.Addr, services netip.Prefix) error {
	addresses, err := freeAddresses(ctx, host, 3)
	if err != nil {
		return err
	}
	api, etcd, etcdPeer := addresses[0], addresses[1], addresses[2]
	c.Address = api.String()
	if err := c.writeCredentials(host); err != nil {
		return fmt.Errorf("making the control plane's credentials: %w", err)
	}
	if err := c.startEtcd(ctx, etcd, etcdPeer); err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, api, etcd, services); err != nil {
		return err
	}
	client := []string{"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"}
	// Pods wait in the API until the scheduler is there, so nobody needs to wait for it.
	scheduler, err := c.run(ctx, "kube-scheduler", func(context.Context) error { return nil }, client...)
	if err != nil {
		return err
	}
	manager, err := c.run(ctx, "kube-controller-manager", func(ctx context.Context) error {
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	}, append(client, "--controllers="+controllers)...)
	c.Watchers = []*process.Daemon{scheduler, manager}
	return err
}

func (c *ControlPlane) file(name string) string { return filepath.Join(c.dir, name) }

func (c *ControlPlane) writeCredentials(host netip.Addr) (err error) {
	if c.id, err = newIdentity(host); err != nil {
		return err
	}
	if c.TLS, err = c.id.mutualTLS(); err != nil {
		return err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	admin := &clientcmdapi.AuthInfo{ClientCertificateData: c.id.cert, ClientKeyData: c.id.key}
	if err := errors.Join(
		os.WriteFile(c.file("ca.crt"), c.id.ca, 0o600),
		os.WriteFile(c.file("tls.crt"), c.id.cert, 0o600),
		os.WriteFile(c.file("tls.key"), c.id.key, 0o600),
		os.WriteFile(c.file("tokens.key"), tokenKey, 0o600),
		c.WriteKubeconfig(c.Kubeconfig, c.Address, metav1.NamespaceDefault, admin),
	); err != nil {
		return err
	}
	if c.REST, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return err
	}
	c.REST.QPS = -1
	c.Client, err = kubernetes.NewForConfig(c.REST)
	return err
}

func (c *ControlPlane) startEtcd(ctx context.Context, client, peer netip.AddrPort) error {
	listening := func(ctx context.Context) error {
		conn, err := (&tls.Dialer{Config: c.TLS}).DialContext(ctx, "tcp", client.String())
		if err != nil {
			return err
		}
		return conn.Close()
	}
	clientURL, peerURL := "https://"+client.String(), "https://"+peer.String()
	args := []string{
		"--data-dir=" + c.file("etcd"), "--logger=zap", "--enable-grpc-gateway=false",
		"--listen-client-urls=" + clientURL, "--advertise-client-urls=" + clientURL,
		"--listen-peer-urls=" + peerURL, "--initial-advertise-peer-urls=" + peerURL, "--initial-cluster=default=" + peerURL,
	}
	for _, side := range []string{"--", "--peer-"} {
		args = append(args, side+"client-cert-auth", side+"trusted-ca-file="+c.file("ca.crt"),
			side+"cert-file="+c.file("tls.crt"), side+"key-file="+c.file("tls.key"))
	}
	_, err := c.run(ctx, "etcd", listening, args...)
	return err
}

func (c *ControlPlane) startAPIServer(ctx context.Context, api, etcd netip.AddrPort, services netip.Prefix) (err error) {
	ready := func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	}
	ca, cert, key, tokenKey := c.file("ca.crt"), c.file("tls.crt"), c.file("tls.key"), c.file("tokens.key")
	c.APIServer, err = c.run(ctx, "kube-apiserver", ready,
		"--bind-address="+api.Addr().String(), fmt.Sprint("--secure-port=", api.Port()),
		"--advertise-address="+api.Addr().String(), "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range="+services.String(),
		"--etcd-servers=https://"+etcd.String(), "--etcd-cafile="+ca, "--etcd-certfile="+cert, "--etcd-keyfile="+key,
		"--client-ca-file="+ca, "--tls-cert-file="+cert, "--tls-private-key-file="+key,
		"--kubelet-certificate-authority="+ca, "--kubelet-client-certificate="+cert, "--kubelet-client-key="+key,
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+tokenKey, "--service-account-signing-key-file="+tokenKey,
		"--authorization-mode=RBAC", "--anonymous-auth=false",
		"--disable-admission-plugins=TaintNodesByCondition", // No controller would lift its taint.
		"--shutdown-watch-termination-grace-period=1s",
	)
	return err
}

func (c *ControlPlane) run(ctx context.Context, program string, ready func(context.Context) error, args ...string) (*process.Daemon, error) {
	path, err := checkout.Tool(program)
	if err != nil {
		return nil, err
	}
	d := &process.Daemon{Path: path, Args: args, Log: c.file(program + ".log"), Ready: ready}
	c.daemons = append(c.daemons, d)
	return d, d.Start(ctx)
}

// freeAddresses finds n distinct ports on host. The usual ones may belong to another cluster on this machine.
func freeAddresses(ctx context.Context, host netip.Addr, n int) ([]netip.AddrPort, error) {
	addresses := make([]netip.AddrPort, n)
	for i := range addresses {
		l, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(host, 0).String())
		if err != nil {
			return nil, err
		}
		defer l.Close() // Held until all are chosen.
		addresses[i] = netip.MustParseAddrPort(l.Addr().String())
	}
	return addresses, nil
}
