# `make help` lists the targets. More of them are in hack/make.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory

TOOLS := $(CURDIR)/.tools/bin
export PATH := $(TOOLS):$(PATH)
export CGO_ENABLED := 0

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: tools servers linters
tools: servers linters $(TOOLS)/controller-gen ## Fetch every pinned program into .tools.

servers linters:
	@hack/tools.sh $@

$(TOOLS)/controller-gen: hack/tools/controller-gen/go.mod
	@echo "Building controller-gen"
	@go build -C $(<D) -o $@ sigs.k8s.io/controller-tools/cmd/controller-gen

.PHONY: build
build: ## Build the programs into bin.
	@echo "Building the programs (a few minutes the first time)"
	@go build -o bin/ ./cmd/...

.PHONY: generate
generate: $(TOOLS)/controller-gen ## Regenerate deep copies, CRDs, RBAC, and the chart's copies of them.
	$< object paths=./api/...
	$< crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd/bases
	$< rbac:roleName=fusionsim-operator paths=./controllers/... output:rbac:dir=config/rbac
	hack/sync-chart.sh

.PHONY: lint
lint: servers linters ## Check the Go code, the scripts and the charts.
	go vet ./...
	golangci-lint run
	git ls-files -z --cached --others --exclude-standard '*.sh' .ci/run | xargs -0 shellcheck
	helm lint --strict charts/*

.PHONY: test
test: servers ## Run every test that needs no root, with real servers.
	go test ./...

.PHONY: demo demo-down linux
demo: linux servers build ## Start a local cluster with a running test bed.
	@go build -o bin/ ./hack/demo
	@bin/demo up

demo-down: linux ## Stop the demo and remove its data.
	@go run ./hack/demo down

linux:
	@test "$$(uname -s)" = Linux || { echo "The sandbox needs Linux. Use kind instead: see docs/install.md." >&2; exit 1; }

include $(wildcard hack/make/*.mk)
