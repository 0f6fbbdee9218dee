# The benchmarks. They want a quiet machine, so the parts run one after another.
# To add one, write a benchmark in test/bench and a target here, and list it in BENCH_PARTS.

BENCH_PARTS := bench-failover bench-resume bench-faults bench-fleet bench-ledger bench-queries bench-overload bench-uplink bench-district bench-cache
BENCH = go test ./test/bench -run '^$$' -benchtime 1x -timeout 60m -v -bench

TRIALS ?= 20
CASES ?=
FAULTS ?= 200
SEED ?= 1
DEVICES ?= 10000
READINGS ?= 1000000
RATE ?= 5200
STAGE ?= 60s
STEP ?= 6s
SCALE ?= 1
BASELINE ?= true
OUTAGE ?= 10m

.PHONY: bench bench-scaling $(BENCH_PARTS)
bench: ## Run every benchmark, and fail if any misses its target.
	@$(MAKE) --jobs=1 --keep-going $(BENCH_PARTS)

bench-failover: servers ## Measure the write gap of each failover (TRIALS=20; CASES='promote|delete|crash|freeze|cold|elector').
	$(BENCH) '^BenchmarkFailover$$' -args -trials $(TRIALS) -cases '$(CASES)'

bench-resume: servers ## Measure the write gap at a switchover of MySQL, and when only the active loses it.
	go test ./test/faults -tags timed -run '^TestTimeToResume$$' -count 1 -v

bench-faults: servers ## Check every write through a random mix of faults (FAULTS=200, SEED=1).
	go test ./test/faults -run '^TestRandomMix$$' -count 1 -timeout 60m -v -args -faults $(FAULTS) -seed $(SEED)

# A package of its own, since it starts a fresh sandbox for each size.
bench-fleet: servers ## Measure a large fleet, and one of a tenth of its size (DEVICES=10000).
	go test ./test/bench/fleet -run '^$$' -benchtime 1x -timeout 30m -v -bench . -args -devices $(DEVICES)

bench-ledger: servers ## Measure readings a second, confirmation time, memory and restore as the ledger grows (READINGS=1000000, RATE=5200).
	$(BENCH) '^BenchmarkLedger$$' -args -readings $(READINGS) -rate $(RATE)

# STAGE is the length of an overload, and STEP that of a step in the search for a peak. SCALE multiplies
# the counts of large, away, stuck and churn. BASELINE=false leaves out the first release's runs.
bench-overload: servers first-release ## Measure rates, memory and recovery under overload (CASES='fleet|http|mqtt|large|away|stuck|churn', STAGE=60s, BASELINE=true).
	go test ./test/bench/overload -run '^$$' -benchtime 1x -timeout 60m -v -bench . -args -cases '$(CASES)' -stage $(STAGE) -step $(STEP) -scale $(SCALE) \
		-release '$(if $(filter false,$(BASELINE)),,$(FIRST_RELEASE_DIR)/bin/fusionsim)'

bench-queries: servers ## Measure queries of readings as the ledger grows, and batches beside a fleet (READINGS=1000000, with a device for each 1000).
	$(BENCH) '^BenchmarkQueries$$' -args -readings $(READINGS)

bench-uplink: servers ## Measure an Uplink's delay, cost and recovery, commands, and readers of the feed (OUTAGE=10m).
	$(BENCH) '^BenchmarkUplink$$' -args -outage $(OUTAGE)

bench-district: servers ## Measure a district's year without a cluster, and its day in one.
	$(BENCH) '^BenchmarkDistrict$$'

bench-cache: servers ## Measure a memory hit, the backends' load as requests rise, and 10,000 connections.
	$(BENCH) '^BenchmarkCache$$'

# Not a part of bench, since it needs what test-cluster does.
bench-scaling: node ## Sweep replicas and cache modes on a real kubelet, and redraw docs/images/scaling.svg. Needs root.
	@$(ON_NODE) $(BENCH) '^BenchmarkScaling$$'
