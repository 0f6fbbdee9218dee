#!/usr/bin/env bash
# Runs one command on a real one-node Kubernetes cluster, which lives as long as
# the command does. The cluster has its own network, mounts and processes, and no
# route out. Needs root, and the programs that `make test-cluster` gets.
#
#   hack/node/run.sh COMMAND [ARGUMENT...]
#
# NODE_IMAGES names the image tarballs to load; one must hold localhost/pause:dev.
set -euo pipefail

if (($# == 0 || EUID != 0)); then
  echo "usage, as root: $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi

state=$(mktemp -d -t fusionsim-node.XXXXXX)

# Processes, mounts and network devices end with their namespaces. Control groups
# don't, and the machine may run other containers, so only ours are removed.
remove_cgroups() {
  local container
  shopt -s nullglob
  for container in "$state"/containerd/io.containerd.grpc.v1.cri/{containers,sandboxes}/*; do
    rmdir /sys/fs/cgroup/{,*/}k8s.io/"${container##*/}" 2>/dev/null || true
  done
  rmdir /sys/fs/cgroup/{,*/}k8s.io 2>/dev/null || true
}

clean_up() {
  local status=$?
  # When the first process of a PID namespace dies, so do all the others, and
  # unshare returns once they are gone.
  pkill -KILL --parent "$node" || true
  wait
  remove_cgroups
  if ((status != 0)); then
    rm -rf bin/node-logs && mkdir -p bin && mv "$state/log" bin/node-logs
    echo "The logs of the node and its pods are in bin/node-logs." >&2
  fi
  rm -rf "$state"
}

mkdir "$state/log"
# A background job ignores Ctrl-C, unless told otherwise.
env --default-signal=INT unshare --net --mount --uts --ipc --pid --mount-proc --kill-child \
  "$(dirname "$0")/init.sh" "$state" "$@" <&0 &
node=$!
trap clean_up EXIT
wait "$node"
