#!/usr/bin/env bash
# Installs those of Debian's packages that the node needs and this machine lacks.
# It looks for programs, not packages: Docker brings a containerd and a runc of
# its own, and Debian's would replace them.
set -euo pipefail

if ((EUID != 0)); then
  echo "A real kubelet needs root. Try: sudo env PATH=\"\$PATH\" make test-cluster" >&2
  exit 1
fi

missing=()
while read -r program package; do
  command -v "$program" >/dev/null || missing+=("$package")
done <<PROGRAMS
/usr/lib/cni/bridge containernetworking-plugins
conntrack conntrack
containerd containerd
ip iproute2
iptables iptables
runc runc
sysctl procps
PROGRAMS
((${#missing[@]} > 0)) || exit 0

echo "Installing ${missing[*]}..."
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
