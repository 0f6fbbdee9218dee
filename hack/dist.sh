#!/usr/bin/env bash
# Builds a release's packages. `make dist` runs it, and docs/reference/packages.md lists them.
#
#   dist.sh DIRECTORY IMAGE OS/ARCH...
#
# IMAGE is the name under which the packages expect the image; empty means fusionsim:VERSION.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$(sed -n 's/^appVersion: //p' charts/fusionsim-operator/Chart.yaml)
out=$1 image=${2:-fusionsim:$version}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/packages"

# notices prints the licences of all that the programs hold, each under its module's name.
notices() {
  local name dir
  {
    echo "Go $(go env GOROOT)"
    echo "uPlot internal/edge/page/assets/uplot"
    go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u
  } | while read -r name dir; do
    printf '\n======== %s\n\n' "$name"
    find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +
  done
}

for platform in "${@:3}"; do
  os=${platform%/*} arch=${platform#*/}
  programs=$work/$os-$arch
  echo "Building $version for $platform"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -o "$programs/" \
    -ldflags "-s -w -X github.com/fusionsim/fusionsim/internal/contract/version.release=v$version" ./cmd/...
  ln -s kubectl-fusionsim "$programs/kubectl_complete-fusionsim"
  cp LICENSE "$programs"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch notices >"$programs/NOTICES"
  tar -czf "$work/packages/fusionsim-$version-$os-$arch.tar.gz" -C "$programs" --owner 0 --group 0 \
    LICENSE NOTICES fusionsim kubectl-fusionsim kubectl_complete-fusionsim

  if [[ $os == linux ]]; then
    mkdir "$programs/root" && mv "$programs"/{fusionsim,LICENSE,NOTICES} "$programs/root"
    go run ./hack/image -root "$programs/root" -arch "$arch" -user 65532:65532 -name "$image" \
      -tarball "$work/packages/fusionsim-$version-image-$arch.tar" /fusionsim >/dev/null
  fi
done

# A checkout's manifests name the image of `make image`.
name_image() { sed "s|fusionsim:dev|$image|"; }
cp -r charts/fusionsim-* "$work"
for chart in fusionsim-operator fusionsim-topology; do
  name_image <"charts/$chart/values.yaml" >"$work/$chart/values.yaml"
done
helm package --destination "$work/packages" "$work"/fusionsim-* >/dev/null
kubectl kustomize config/default | name_image >"$work/packages/install.yaml"

(cd "$work/packages" && sha256sum -- * >"$work/checksums.txt")
mkdir -p "$out"
mv "$work"/packages/* "$work/checksums.txt" "$out"
echo "Wrote checksums.txt to $out, and:"
cut -d ' ' -f 2- "$out/checksums.txt"
