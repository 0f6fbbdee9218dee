#!/usr/bin/env bash
# Builds an image from programs on PATH, for a node that can't pull the real one.
# The MySQL and Redis images have the user, paths and configuration of the official
# ones, but no entrypoint script: the chart starts the servers itself.
#
#   hack/node/stand-in.sh pause|mysql|redis IMAGE_NAME TARBALL
set -euo pipefail

kind=$1 name=$2 tarball=$3
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

# add DIRECTORY PROGRAM... copies programs there, and their libraries to /usr/lib.
add() {
  local directory=$root$1 program path library
  mkdir -p "$directory"
  for program in "${@:2}"; do
    path=$(type -P "$program") || { echo "$program is not on PATH" >&2 && return 1; }
    cp --dereference "$path" "$directory"
    ldd "$path" | sed -En 's/^\t(.* => )?(\/.*) \(0x.*/\2/p' | while read -r library; do
      # The first copy stays, so a server's own libraries win over the shell's.
      [[ -e $root/usr/lib/${library##*/} ]] || cp --dereference "$library" "$root/usr/lib"
    done
  done
}

add_shell_and_user() {
  add /usr/bin sh bash cat chmod cp env grep id ls mkdir mktemp mv rm sed sleep test touch tr
  printf 'root:x:0:0::/root:/bin/sh\n%s:x:999:999::/:/bin/sh\n' "$1" >"$root/etc/passwd"
  printf 'root:x:0:\n%s:x:999:\n' "$1" >"$root/etc/group"
}

mkdir -p "$root"/{etc,tmp,usr/lib,var}
ln -s usr/bin "$root/bin"
ln -s usr/lib "$root/lib"
ln -s usr/lib "$root/lib64"
ln -s ../run "$root/var/run"
entrypoint=()

case $kind in
pause)
  add /usr/bin sleep
  entrypoint=(/usr/bin/sleep infinity)
  ;;
mysql)
  add /usr/sbin mysqld
  add /usr/bin mysql mysqladmin
  add_shell_and_user mysql
  prefix=$(dirname "$(realpath "$(type -P mysqld)")")/..
  mkdir -p "$root"/{run/mysqld,usr/lib/plugin,usr/share/mysql,var/lib/mysql,var/lib/mysql-files}
  cp "$prefix/lib/plugin/component_reference_cache.so" "$root/usr/lib/plugin"
  cp -r "$prefix/share/mysql/english" "$root/usr/share/mysql"
  cp "$(dirname "$0")/config/my.cnf" "$root/etc"
  ;;
redis)
  add /usr/local/bin redis-server redis-cli
  add_shell_and_user redis
  mkdir "$root/data"
  ;;
*)
  echo "there is no stand-in for $kind" >&2
  exit 2
  ;;
esac

go run ./hack/image -root "$root" -name "$name" -tarball "$tarball" "${entrypoint[@]}"
