#!/usr/bin/env bash
# The first process in the namespaces that run.sh makes. It starts the cluster,
# and then runs the command.
#
#   init.sh STATE_DIRECTORY COMMAND [ARGUMENT...]
set -euo pipefail

if (($$ != 1)); then
  echo "$0 changes mounts and networking, so only run.sh may start it" >&2
  exit 2
fi

config=$(realpath "$(dirname "$0")/config")
readonly config state=$1 address=10.244.0.1 node=/run/node pki=/run/node/pki
shift
export KUBECONFIG=$node/super-admin.conf KUBECACHEDIR=$node/kubectl-cache

daemon() { "$@" </dev/null >"/var/log/$1.log" 2>&1 & }

# await WHAT COMMAND... repeats the command until it succeeds.
await() {
  local deadline=$((SECONDS + 180)) output
  until output=$("${@:2}" 2>&1); do
    if ((SECONDS > deadline)); then
      echo "$1 didn't start: $output" >&2
      return 1
    fi
    sleep 0.5
  done
}

# Gives the node its own copy of every path that its programs insist on. All but
# logs, images and volumes stays in memory.
make_mounts() {
  mount --make-rshared /
  mount -t tmpfs tmpfs /run
  mkdir -p $node/{disk,lib,lib-work,sysctl}
  mount --bind "$state" $node/disk
  mount --bind "$state/log" /var/log
  mount -t overlay overlay -o lowerdir=/var/lib,upperdir=$node/lib,workdir=$node/lib-work /var/lib
  mkdir -p /var/lib/kubelet
  mount -t tmpfs tmpfs /var/lib/kubelet
  cp -r "$config" $node/config

  # The kubelet would write these settings, which hold for the whole machine.
  local setting value
  while read -r setting value; do
    echo "$value" >"$node/sysctl/${setting##*/}"
    mount --bind "$node/sysctl/${setting##*/}" "/proc/sys/$setting"
  done <<SETTINGS
kernel/keys/root_maxbytes 25000000
kernel/keys/root_maxkeys 1000000
kernel/panic 10
kernel/panic_on_oops 1
vm/overcommit_memory 1
vm/panic_on_oom 0
SETTINGS
}

# One bridge joins the node and its pods. The default route leads nowhere, but
# without one a packet for a Service would never reach kube-proxy's rules.
make_network() {
  hostname node
  ip -batch - <<LINKS
link set lo up
link add pods type bridge
address add $address/24 dev pods
link set pods up
route add default dev pods
LINKS
  sysctl -q net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
}

start_runtime() {
  daemon containerd --config $node/config/containerd.toml
  await containerd ctr version
  local image
  for image in $NODE_IMAGES; do
    ctr --namespace k8s.io images import "$image"
  done
}

start_control_plane() {
  { cat "$config/kubeadm.yaml" && echo "kubernetesVersion: $(kubeadm version -o short)"; } >$node/kubeadm.yaml
  kubeadm init phase certs all --config $node/kubeadm.yaml
  kubeadm init phase kubeconfig all --config $node/kubeadm.yaml --kubeconfig-dir $node

  daemon etcd --data-dir $node/etcd
  daemon kube-apiserver \
    --etcd-servers http://127.0.0.1:2379 \
    --advertise-address $address \
    --service-cluster-ip-range 10.96.0.0/16 \
    --tls-cert-file $pki/apiserver.crt \
    --tls-private-key-file $pki/apiserver.key \
    --client-ca-file $pki/ca.crt \
    --authorization-mode Node,RBAC \
    --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file $pki/sa.pub \
    --service-account-signing-key-file $pki/sa.key \
    --kubelet-client-certificate $pki/apiserver-kubelet-client.crt \
    --kubelet-client-key $pki/apiserver-kubelet-client.key \
    --kubelet-preferred-address-types InternalIP \
    --enable-aggregator-routing \
    --proxy-client-cert-file $pki/front-proxy-client.crt \
    --proxy-client-key-file $pki/front-proxy-client.key \
    --requestheader-client-ca-file $pki/front-proxy-ca.crt \
    --requestheader-allowed-names front-proxy-client \
    --requestheader-username-headers X-Remote-User \
    --requestheader-group-headers X-Remote-Group \
    --requestheader-extra-headers-prefix X-Remote-Extra- \
    --audit-policy-file $node/config/audit.yaml \
    --audit-log-path /var/log/audit.log
  await "The API server" kubectl get --raw /readyz

  # The autoscaler's patience is cut from minutes to seconds.
  daemon kube-controller-manager \
    --kubeconfig $node/controller-manager.conf \
    --leader-elect=false \
    --use-service-account-credentials \
    --root-ca-file $pki/ca.crt \
    --service-account-private-key-file $pki/sa.key \
    --flex-volume-plugin-dir $node/volume-plugins \
    --horizontal-pod-autoscaler-sync-period 2s \
    --horizontal-pod-autoscaler-cpu-initialization-period 1s \
    --horizontal-pod-autoscaler-downscale-stabilization 5s
  daemon kube-scheduler --kubeconfig $node/scheduler.conf --leader-elect=false
  kubectl apply --filename "$config/cluster.yaml"
}

# Root in a container often may neither lower an OOM score nor size the
# connection table, so here and in config/ nothing asks for that.
start_node() {
  daemon kubelet --config $node/config/kubelet.yaml --kubeconfig $node/kubelet.conf --node-ip $address \
    --housekeeping-interval 5s
  daemon kube-proxy --kubeconfig $KUBECONFIG --cluster-cidr 10.244.0.0/24 --oom-score-adj 0 \
    --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
  daemon coredns -conf $node/config/Corefile
  daemon metrics-server --secure-port 4443 --cert-dir $node/metrics-server \
    --kubeconfig $KUBECONFIG --authentication-kubeconfig $KUBECONFIG --authorization-kubeconfig $KUBECONFIG \
    --kubelet-insecure-tls --kubelet-preferred-address-types InternalIP \
    --metric-resolution 10s --kubelet-request-timeout 8s
}

# Stands in for a provisioner. Like a new cloud disk, each volume belongs to root
# and isn't quite empty.
make_volumes() {
  local number
  for number in {1..32}; do
    mkdir -p "$node/disk/volumes/$number/lost+found"
    sed "s/NUMBER/$number/" "$config/volume.yaml"
  done | kubectl create --filename -
}

echo "Starting a one-node cluster..."
make_mounts
make_network
{
  start_runtime
  start_control_plane
  start_node
  make_volumes
} >/var/log/init.log
await "The kubelet" kubectl wait --timeout 0 --for condition=Ready node/node
await "The controller manager" kubectl get serviceaccount default
await metrics-server kubectl get --raw /apis/metrics.k8s.io/v1beta1
echo "The cluster is ready after $SECONDS s."

# Not exec: this shell stays, to reap the processes that containerd detaches.
"$@"
