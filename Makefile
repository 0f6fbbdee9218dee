# `make help` lists the targets. More of them are in hack/make.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:

TOOLS := $(CURDIR)/.tools/bin
export PATH := $(TOOLS):$(PATH)
export CGO_ENABLED := 0
# The linter's cache holds findings by their absolute paths, so those of another checkout would be reported here.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/cache/golangci-lint

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: tools servers linters checkers aedes pollers python
tools: servers linters checkers aedes pollers python $(TOOLS)/controller-gen ## Fetch every pinned program into .tools.

servers linters checkers aedes pollers python:
	@hack/tools.sh $@

$(TOOLS)/controller-gen: hack/tools/controller-gen/go.mod
	@echo "Building controller-gen"
	@go build -C $(<D) -o $@ sigs.k8s.io/controller-tools/cmd/controller-gen

.PHONY: build
build: ## Build the programs into bin.
	@echo "Building the programs (a few minutes the first time)"
	@go build -o bin/ ./cmd/...
	@ln -sf kubectl-fusionsim bin/kubectl_complete-fusionsim

.PHONY: generate
generate: $(TOOLS)/controller-gen ## Regenerate deep copies, CRDs, RBAC, the chart's copies of them, the values schema and the field reference.
	$< object paths=./api/...
	$< crd:allowDangerousTypes=true paths=./api/... output:crd:dir=config/crd/bases
	$< rbac:roleName=fusionsim-operator paths=./controllers/... output:rbac:dir=config/rbac
	hack/sync-chart.sh
	go run ./hack/values config/crd/bases/*.yaml >charts/fusionsim-topology/values.schema.json
	go run ./hack/reference config/crd/bases/fusionsim.dev_{ledgers,fusionterminals,devices,devicefleets,districts,uplinks,scenarios}.yaml >docs/reference/fields.md

.PHONY: lint
lint: servers linters python ## Check the Go code, the page, the example, the scripts and the charts.
	go build -tags cluster ./...
	golangci-lint run
	biome lint --error-on-warnings internal/edge/page
	ruff check --no-cache examples
	mypy --strict --cache-dir /dev/null examples
	git ls-files -z --cached --others --exclude-standard '*.sh' .ci/run | xargs -0 shellcheck
	helm lint --strict charts/fusionsim-*/

# A suite has a cluster to itself, so those run one at a time. They build the
# programs that they test, which Go's test cache doesn't see.
WITHOUT_CLUSTER = ./test/compat ./test/podtest ./test/simulation/...
WITH_CLUSTER = $(filter-out $(shell go list $(WITHOUT_CLUSTER)),$(shell go list ./test/...))
# Two run at once, so the longest comes first.
SUITES = ./test/faults $(filter-out %/test/upgrade %/test/faults %/test/demo %/test/scenarios,$(WITH_CLUSTER))
UNITS = $(filter-out $(WITH_CLUSTER),$(shell go list ./...))
# The race detector needs its own build of every dependency, which for client-go takes minutes. A pod's packages do without it.
# The pure packages have no state to share, and are ten times slower under it.
RACED = $(shell go list -f '{{.ImportPath}} {{.Deps}} {{.TestImports}} {{.XTestImports}}' ./internal/... ./test/simulation | \
	awk '!/k8s\.io\/client-go/ && $$1 !~ /internal\/(core|meters|lab\/dagsim)/ { print $$1 }')
# make lint runs vet, and go test would do it again for every dependency.
GO_TEST = go test -vet=off
# In tests, the sandbox's etcd doesn't flush, so that a busy disk can't hold up the API server. In benchmarks it does.
SANDBOX_TEST = ETCD_UNSAFE_NO_FSYNC=true $(GO_TEST)

.PHONY: test test-quick test-unit test-race race-build test-e2e test-demo
# What runs under the race detector needn't run without it too. Tests with servers often wait,
# so the race detector's build and the simulation go on in the time that they leave.
test: ## Run every test that needs no root and no earlier release, with real servers.
	@$(MAKE) test-unit UNITS='$(filter-out $(RACED),$(UNITS))'
	@nice -n 19 $(MAKE) race-build & build=$$!; $(MAKE) test-e2e; wait $$build
	@$(MAKE) test-demo
	@nice -n 19 $(MAKE) test-simulation & simulation=$$!; $(MAKE) test-race; wait $$simulation

test-quick: linux servers aedes ## Check a change in under two minutes: the tests that need no cluster, and a short simulation.
	@$(GO_TEST) $(TESTFLAGS) ./api/... ./cmd/... ./docs ./internal/... ./test/compat ./test/simulation

test-unit: linux servers checkers aedes ## Run the unit, property and controller tests.
	@echo "Running the unit, property and controller tests"
	@KUBEBUILDER_ASSETS="$(TOOLS)" $(GO_TEST) $(TESTFLAGS) $(UNITS)

race-build:
	@command -v gcc >/dev/null || hack/tools.sh compiler
	@CGO_ENABLED=1 go list -race -test -export $(RACED) >/dev/null

test-race: linux servers aedes race-build ## Run the pod's packages under the race detector.
	@echo "Running the pod's packages under the race detector"
	@CGO_ENABLED=1 $(GO_TEST) -race $(TESTFLAGS) $(RACED)

test-e2e: linux servers checkers pollers python build ## Run the end-to-end and fault tests in the sandbox.
	@echo "Running the end-to-end and fault tests in the sandbox (several minutes)"
	@$(SANDBOX_TEST) -count 1 -p 2 -timeout 30m $(TESTFLAGS) $(SUITES)

# A Scenario has no verdict if its runner can't keep to the schedule of its load, so these share the machine with no other suite.
test-demo: linux servers checkers pollers python build ## Follow the README and the guides on a demo, and run the tests of Scenarios.
	@echo "Following the README and the guides on a demo, and running Scenarios (a few minutes)"
	@$(SANDBOX_TEST) -count 1 -p 1 -timeout 30m $(TESTFLAGS) ./test/demo ./test/scenarios

.PHONY: test-examples
test-examples: linux servers build ## Run the Scenarios of examples/scenarios, and write their reports to bin/scenarios. It wants a quiet machine.
	@$(GO_TEST) -tags examples -count 1 -timeout 20m -v -run '^TestTheExamplesPass$$' ./test/scenarios

.PHONY: paper
paper: build ## Run the experiments of docs/reference/results.md, and redraw its figures and tables.
	@hack/paper.sh

SANDBOX = .sandbox

.PHONY: demo demo-down linux
demo: linux servers build ## Start a local cluster with a running test bed.
	@go build -o .tools/ ./hack/demo
	@.tools/demo -dir "$(SANDBOX)" up

demo-down: linux ## Stop the demo and remove its data.
	@go build -o .tools/ ./hack/demo
	@.tools/demo -dir "$(SANDBOX)" down

linux:
	@test "$$(uname -s)" = Linux || { echo "The sandbox needs Linux. Use kind instead: see docs/guides/install.md." >&2; exit 1; }

include $(wildcard hack/make/*.mk)
