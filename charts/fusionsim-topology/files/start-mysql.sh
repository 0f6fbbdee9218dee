#!/usr/bin/env bash
# Starts mysqld with the given options, and with ACCOUNT able to use DATABASE by
# PASSWORD. It needs nothing of an image's own entrypoint. Root has no password,
# and can connect only through the socket, from inside the pod.
set -euo pipefail
data=/var/lib/mysql/data run=/var/run/mysqld

# Moved into place when complete, so that an interrupted start begins again.
if [[ ! -d $data ]]; then
  rm -rf "$data.new"
  mysqld --no-defaults --initialize-insecure --datadir="$data.new" --secure-file-priv=NULL
  mv "$data.new" "$data"
fi

quote="'" tick='`'
sql_account="'${ACCOUNT//$quote/$quote$quote}'@'%'"
sql_password="'${PASSWORD//$quote/$quote$quote}'"
sql_database="$tick${DATABASE//$tick/$tick$tick}$tick"
printf '%s;\n' \
  "SET sql_mode = 'NO_BACKSLASH_ESCAPES'" \
  "CREATE DATABASE IF NOT EXISTS $sql_database" \
  "CREATE USER IF NOT EXISTS $sql_account" \
  "ALTER USER $sql_account IDENTIFIED BY $sql_password" \
  "GRANT ALL ON $sql_database.* TO $sql_account" >"$run/init.sql"

# A killed server leaves its lock, and the next one has the same process ID.
rm -f "$run/mysqld.sock.lock"
exec mysqld --no-defaults --datadir="$data" --secure-file-priv=NULL \
  --socket="$run/mysqld.sock" --pid-file="$run/mysqld.pid" --init-file="$run/init.sql" "$@"
