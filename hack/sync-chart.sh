#!/usr/bin/env bash
# Copies the CRDs and roles from config/ into the operator's chart, whose templates read them.
set -euo pipefail
cd "$(dirname "$0")/.."

files=charts/fusionsim-operator/files
rm -rf "$files"
mkdir -p "$files/crds"
cp config/crd/bases/*.yaml "$files/crds"
cp config/rbac/{role,leader_election_role,viewer_role,editor_role}.yaml "$files"
