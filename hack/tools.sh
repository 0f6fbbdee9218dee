#!/usr/bin/env bash
# Puts a set of pinned programs into .tools/bin, unless they are there already.
#
#   tools.sh servers    Kubernetes, Helm, etcd, MySQL, Redis and Mosquitto
#   tools.sh linters    golangci-lint, ShellCheck and Biome
#   tools.sh checkers   Prometheus, promtool and Chromium, for the tests
#   tools.sh aedes      aedes, a broker that speaks only MQTT 3.1.1, for the tests
#   tools.sh pollers    mbpoll and pymodbus, two Modbus clients, for the tests
#   tools.sh python     Python, Ruff and mypy, for the example
#   tools.sh compiler   GCC, for the race detector on a machine that has none
#
# They come from conda-forge if there is a conda client, and otherwise from Debian's
# packages and Go modules. TOOLS_FROM=conda or TOOLS_FROM=debian decides instead.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
conda=$(type -P micromamba mamba conda | head -n 1 || true)

fail() { echo "$*" >&2 && exit 1; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# from_conda SET PACKAGE... makes an environment for one set.
from_conda() {
  [[ $conda ]] || fail "There is no micromamba, mamba or conda on PATH."
  echo "Fetching the $1 from conda-forge"
  rm -rf "${tools:?}/$1"
  "$conda" create --quiet --yes --prefix "$tools/$1" --override-channels --channel conda-forge "${@:2}" >/dev/null
}

# link PATH... offers programs in .tools/bin. The rest of an environment stays off the user's PATH.
link() {
  for program; do ln -sf "../$program" "$tools/bin/"; done
}

conda_servers() {
  from_conda servers kubernetes-{server,client}=1.34.3 kubernetes-helm=4.2.0 etcd=3.4.16 \
    mysql-{server,client}=9.6.0 redis-server=8.8.0 mosquitto=2.0.20
  link servers/bin/{kube-{apiserver,controller-manager,scheduler},kubectl,helm,etcd} \
    servers/bin/{mysqld,mysql,mysqldump,redis-{server,cli},mosquitto_{passwd,pub,sub}} servers/sbin/mosquitto
}

conda_linters() {
  from_conda linters golangci-lint=2.12.2 shellcheck=0.11.0 biome=2.4.10
  link linters/bin/{golangci-lint,shellcheck,biome}
}

conda_aedes() {
  own_node || {
    from_conda nodejs nodejs=22.22.3
    link nodejs/bin/node
  }
  PATH=$tools/nodejs/bin:$PATH from_npm aedes aedes@0.51.3
}

conda_python() {
  from_conda python python=3.11 ruff=0.16.9 mypy=2.3.0
  link python/bin/{python3,ruff,mypy}
}

conda_compiler() {
  from_conda compiler gcc=16.2.0
  link compiler/bin/gcc
}

# know_packages SET PACKAGE... makes sure that apt has lists that name them.
know_packages() {
  command -v apt-get >/dev/null ||
    fail "There is no apt-get to fetch $1 with. docs/reference/sandbox.md says what else will do."
  if ! apt-cache show "${@:2}" >/dev/null 2>&1; then
    echo "Updating apt's package lists, which needs root"
    as_root apt-get update -qq
  fi
}

# from_debian SET PACKAGE... unpacks packages, and the libraries that this machine lacks for
# them. Nothing is installed, so no service starts and no database of the user's is replaced.
from_debian() {
  know_packages "$@"
  echo "Unpacking $1 from Debian's packages"
  local root=$tools/$1 libraries
  libraries=$(apt-get install --simulate --no-install-recommends "${@:2}" | awk '/^Inst lib/ { print $2 }')
  rm -rf "$root" && mkdir -p "$root/debs"
  # shellcheck disable=SC2086 # one word per package
  (cd "$root/debs" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${@:2}" $libraries)
  for deb in "$root"/debs/*.deb; do dpkg-deb --extract "$deb" "$root"; done
  rm -r "$root/debs"
}

# wrap SET NAME PATH [ARG] offers an unpacked program in .tools/bin, with its libraries and a last argument.
wrap() {
  local root=$tools/$1 triplet
  triplet=$(uname -m)-linux-gnu
  rm -f "$tools/bin/$2"
  printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q "$@" %s\n' \
    "$root/usr/lib/$triplet:$root/lib/$triplet:$root/usr/lib/$triplet/pulseaudio" "$root/$3" "${4:+$(printf %q "$4")}" >"$tools/bin/$2"
  chmod +x "$tools/bin/$2"
}

debian_servers() {
  from_debian servers etcd-server mariadb-{server,client}-core redis-{server,tools} mosquitto{,-clients}
  for name in etcd redis-{server,cli} mosquitto_{passwd,pub,sub}; do wrap servers "$name" "usr/bin/$name"; done
  wrap servers mosquitto usr/sbin/mosquitto
  wrap servers mysql usr/bin/mariadb
  wrap servers mysqld usr/sbin/mariadbd "--basedir=$tools/servers/usr"
  wrap servers mariadb-install-db usr/bin/mariadb-install-db "--basedir=$tools/servers/usr"

  echo "Building Kubernetes and Helm from source (about ten minutes on two cores, the first time)"
  local module=hack/tools/kubernetes version minor stamp=k8s.io/component-base/version
  version=$(go list -C $module -m -f '{{.Version}}' k8s.io/kubernetes)
  minor=$(cut -d . -f 2 <<<"$version")
  CGO_ENABLED=0 go build -C $module -o "$tools/servers/bin/" \
    -ldflags "-s -w -X $stamp.gitVersion=$version -X $stamp.gitMajor=1 -X $stamp.gitMinor=$minor" tool
  link servers/bin/{kube-{apiserver,controller-manager,scheduler},kubectl,helm}
}

debian_linters() {
  from_debian linters shellcheck
  wrap linters shellcheck usr/bin/shellcheck
  echo "Building golangci-lint from source (a few minutes, the first time)"
  CGO_ENABLED=0 GOBIN=$tools/linters/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
  link linters/bin/golangci-lint
  command -v npm >/dev/null || fail "Biome, which checks the page, needs a conda client or npm."
  npm install --silent --prefix "$tools/linters" @biomejs/biome@2.4.10
  link linters/node_modules/.bin/biome
}

# own NAME PROGRAM... offers the first of these programs that the machine has, if any.
own() {
  local found
  found=$(PATH=${PATH//"$tools/bin:"/} type -P "${@:2}" | head -n 1)
  [[ $found ]] && ln -sf "$found" "$tools/bin/$1"
}

own_node() { command -v npm >/dev/null && own node node; }

# from_npm SET PACKAGE...
from_npm() {
  echo "Fetching $1 from npm"
  rm -rf "${tools:?}/$1"
  npm install --silent --ignore-scripts --prefix "$tools/$1" "${@:2}"
}

# Debian's Node.js expects parts of itself in /usr/share, so it is installed.
debian_aedes() {
  own_node || {
    echo "Installing Debian's Node.js and npm, which needs root"
    as_root apt-get install -qq --yes --no-install-recommends nodejs npm
    own_node
  }
  from_npm aedes aedes@0.51.3
}

debian_checkers() {
  mkdir -p "$tools/checkers"
  if ! own promtool promtool || ! own prometheus prometheus; then
    rm -f "$tools/bin/promtool" # it may lead to the machine's own
    from_debian promtool prometheus
    for name in promtool prometheus; do wrap promtool "$name" "usr/bin/$name"; done
  fi
  if ! own chromium chromium chromium-browser google-chrome; then
    from_debian chromium chromium chromium-common
    wrap chromium chromium usr/lib/chromium/chromium
  fi
}

# Debian's pymodbus is for Debian's Python, so that is unpacked too.
debian_pollers() {
  local python
  know_packages pollers mbpoll python3
  python=$(apt-cache depends python3 | awk '/Depends: python3\./ { print $2 }')
  from_debian pollers mbpoll python3-{pymodbus,serial,serial-asyncio} {,lib}"$python-minimal" "lib$python-stdlib"
  wrap pollers mbpoll usr/bin/mbpoll
  wrap pollers python3-pymodbus "usr/bin/$python"
}

debian_python() {
  if ! python3 -c 'import ensurepip' 2>/dev/null; then
    echo "Installing Debian's Python, which needs root"
    as_root apt-get install -qq --yes --no-install-recommends python3-venv
  fi
  echo "Fetching Ruff and mypy with pip"
  python3 -m venv --clear "$tools/python"
  "$tools/python/bin/pip" install --quiet ruff==0.16.9 mypy==2.3.0
  link python/bin/{ruff,mypy}
}

# A compiler expects its headers and libraries in their usual places, so this one is installed.
debian_compiler() {
  echo "Installing Debian's C compiler, which needs root"
  as_root apt-get install -qq --yes --no-install-recommends gcc libc6-dev
  mkdir -p "$tools/compiler"
}

set=${1:-}
[[ $set =~ ^(servers|linters|checkers|aedes|pollers|python|compiler)$ ]] || fail "Usage: $0 servers|linters|checkers|aedes|pollers|python|compiler"
mkdir -p "$tools/bin"

# A checkout keeps the source that it began with, so a conda client that comes or goes changes nothing.
from=${TOOLS_FROM:-$(cat "$tools/source" 2>/dev/null || if [[ $conda ]]; then echo conda; else echo debian; fi)}
[[ $from == conda || $from == debian ]] || fail "TOOLS_FROM is '$from', and must be conda or debian."

# The function holds the pins, so a set is fetched again when its function changes.
fetch=${from}_$set
[[ $set != checkers && $set != pollers ]] || fetch=debian_$set # conda-forge has none of them
recipe=$(declare -f "$fetch" | cat - hack/tools/kubernetes/go.mod | cksum)
if [[ $(cat "$tools/$set/.recipe" 2>/dev/null) != "$recipe" ]]; then
  "$fetch"
  echo "$from" >"$tools/source"
  echo "$recipe" >"$tools/$set/.recipe"
fi
