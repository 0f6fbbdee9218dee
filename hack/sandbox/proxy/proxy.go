// Package proxy stands in for kube-proxy. It listens on each Service's
// ClusterIP, which is a loopback address, and passes connections to ready pods.
package proxy

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/fusionsim/fusionsim/hack/relay"
	"github.com/fusionsim/fusionsim/hack/sandbox/node"
)

// Run serves the cluster's Services until the context ends.
func Run(ctx context.Context, client kubernetes.Interface, log *slog.Logger) error {
	factory := informers.NewSharedInformerFactory(client, 0)
	defer factory.Shutdown()
	services := factory.Core().V1().Services()
	p := &proxy{services: services.Lister(), pods: factory.Core().V1().Pods().Lister(), log: log, relays: map[frontend]*relay.Relay{}}

	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	if _, err := services.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: notify, UpdateFunc: func(_, service any) { notify(service) }, DeleteFunc: notify,
	}); err != nil {
		return err
	}
	factory.Start(ctx.Done())
	for {
		select {
		case <-changed:
			p.listenOn(ctx, p.frontends())
		case <-ctx.Done():
			p.listenOn(ctx, nil)
			return nil
		}
	}
}

type proxy struct {
	services listers.ServiceLister
	pods     listers.PodLister
	log      *slog.Logger
	relays   map[frontend]*relay.Relay
}

// frontend is one port of one Service.
type frontend struct {
	namespace, name, address string
	target                   intstr.IntOrString
}

func (p *proxy) frontends() []frontend {
	var all []frontend
	services, _ := p.services.List(labels.Everything()) // Listing a cache can't fail.
	for _, s := range services {
		if len(s.Spec.Selector) == 0 || s.Spec.ClusterIP == "" || s.Spec.ClusterIP == corev1.ClusterIPNone {
			continue
		}
		for _, port := range s.Spec.Ports {
			all = append(all, frontend{s.Namespace, s.Name, net.JoinHostPort(s.Spec.ClusterIP, strconv.Itoa(int(port.Port))), port.TargetPort})
		}
	}
	return all
}

func (p *proxy) listenOn(ctx context.Context, wanted []frontend) {
	for f, r := range p.relays {
		if !slices.Contains(wanted, f) {
			r.Close()
			delete(p.relays, f)
		}
	}
	for _, f := range wanted {
		if p.relays[f] != nil {
			continue
		}
		var turn atomic.Int64
		r, err := relay.Listen(ctx, f.address, func() (string, bool) {
			backends := p.backends(f)
			if len(backends) == 0 {
				return "", false
			}
			return backends[turn.Add(1)%int64(len(backends))], true
		})
		if err != nil {
			p.log.Error("a Service is out of reach", "namespace", f.namespace, "service", f.name, "error", err)
			continue
		}
		p.relays[f] = r
	}
}

// backends returns, in order, the addresses that an EndpointSlice would call ready.
func (p *proxy) backends(f frontend) []string {
	service, err := p.services.Services(f.namespace).Get(f.name)
	if err != nil {
		return nil
	}
	var addresses []string
	pods, _ := p.pods.Pods(f.namespace).List(labels.SelectorFromSet(service.Spec.Selector))
	for _, pod := range pods {
		ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
		if ready && pod.DeletionTimestamp == nil {
			addresses = append(addresses, node.PortAddress(pod.Status.PodIP, &pod.Spec.Containers[0], f.target))
		}
	}
	slices.Sort(addresses)
	return addresses
}
