#!/usr/bin/env bash
# Runs each command of docs/reference/results.md, which redraws its figure, and puts what it prints in the text block after it.
set -euo pipefail
cd "$(dirname "$0")/.."
page=docs/reference/results.md
redrawn=$(mktemp)
trap 'rm -f "$redrawn"' EXIT

in_output=false
while IFS= read -r line; do
  case $line in
    'kubectl fusionsim '*) read -ra words <<<"${line#kubectl fusionsim }" ;;
    '```text')
      echo "${words[*]}" >&2
      echo "$line"
      bin/kubectl-fusionsim "${words[@]}" </dev/null
      in_output=true
      ;;
    '```') in_output=false ;;
  esac
  $in_output || printf '%s\n' "$line"
done <"$page" >"$redrawn"
cat "$redrawn" >"$page"
