# The benchmarks. They want a quiet machine, so the parts run one after another.
# To add one, write a benchmark in test/bench and a target here, and list it in BENCH_PARTS.

BENCH_PARTS := bench-throughput bench-failover bench-resume bench-faults bench-fleet bench-compact bench-ledger bench-queries bench-overload bench-uplink bench-district bench-cache
BENCH = go test -vet=off ./test/bench -run '^$$' -benchtime 1x -timeout 60m -v -bench

TRIALS ?= 20
CASES ?=
FAULTS ?= 200
SEED ?= 1
DEVICES ?= 10000
COMPACT ?= 100000
RATE ?= 15000
STAGE ?= 60s
STEP ?= 6s
SCALE ?= 1
ROUNDS ?= 3
OFFERED ?= 10000
FROM ?= 2000
OUTAGE ?= 10m

.PHONY: bench bench-scaling bench-profile $(BENCH_PARTS)
bench: ## Run every benchmark, and fail if any misses its target.
	@$(MAKE) --jobs=1 --keep-going $(BENCH_PARTS)

bench-failover: servers ## Measure the write gap of each failover (TRIALS=20; CASES='promote|delete|crash|freeze|cold|elector').
	$(BENCH) '^BenchmarkFailover$$' -args -trials $(TRIALS) -cases '$(CASES)'

bench-resume: servers ## Measure the write gap at a switchover of MySQL, and when only the active loses it.
	go test -vet=off ./test/faults -tags timed -run '^TestTimeToResume$$' -count 1 -v

bench-faults: servers ## Check every write through a random mix of faults (FAULTS=200, SEED=1).
	go test -vet=off ./test/faults -run '^TestRandomMix$$' -count 1 -timeout 60m -v -args -faults $(FAULTS) -seed $(SEED)

# A package of its own, since it starts a fresh sandbox for each size.
bench-fleet: servers ## Measure a large fleet, and one of a tenth of its size (DEVICES=10000).
	go test -vet=off ./test/bench/fleet -run '^$$' -benchtime 1x -timeout 30m -v -bench '^BenchmarkFleet$$' -args -devices $(DEVICES)

bench-compact: servers ## Measure a compact fleet through crashes, and one of a tenth of its size (COMPACT=100000).
	go test -vet=off ./test/bench/fleet -run '^$$' -benchtime 1x -timeout 30m -v -bench '^BenchmarkCompactFleet$$' -args -compact $(COMPACT)

bench-ledger: servers ## Measure readings a second, confirmation time, memory and restore as the ledger grows (READINGS=10000000, RATE=15000).
	$(BENCH) '^BenchmarkLedger$$' -args -readings $(or $(READINGS),10000000) -rate $(RATE)

# STEP is the length of a step in the search for a peak, and FROM the rate of the first.
RATES = go test -vet=off ./test/bench/overload -run '^$$' -benchtime 1x -timeout 60m -v -bench

bench-throughput: servers first-release ## Find the peak of each way in, in turns with the first release (ROUNDS=3, STEP=6s).
	$(RATES) '^BenchmarkThroughput$$' -args -rounds $(ROUNDS) -step $(STEP) -from $(FROM) -release $(FIRST_RELEASE_DIR)/bin/fusionsim

bench-profile: servers ## Divide a reading's processor time among the parts, and write the pods' profiles to bin/profiles (CASES='fleet|http|batches|mqtt', OFFERED=10000).
	$(RATES) '^BenchmarkProfile$$' -args -cases '$(CASES)' -step $(STEP) -rate $(OFFERED)

# STAGE is the length of an overload. SCALE multiplies the counts of large, away, stuck and churn.
bench-overload: servers ## Measure rates, memory and recovery under overload (CASES='fleet|http|mqtt|large|away|stuck|churn', STAGE=60s).
	$(RATES) '^BenchmarkOverload$$' -args -cases '$(CASES)' -stage $(STAGE) -step $(STEP) -from $(FROM) -scale $(SCALE)

bench-queries: servers ## Measure queries of readings as the ledger grows, and batches beside a fleet (READINGS=1000000, with a device for each 1000).
	$(BENCH) '^BenchmarkQueries$$' -args -readings $(or $(READINGS),1000000)

bench-uplink: servers ## Measure an Uplink's delay, cost and recovery, commands, and readers of the feed (OUTAGE=10m).
	$(BENCH) '^BenchmarkUplink$$' -args -outage $(OUTAGE)

bench-district: servers ## Measure a district's year without a cluster, and its day in one.
	$(BENCH) '^BenchmarkDistrict$$'

bench-cache: servers ## Measure a memory hit, the backends' load as requests rise, and 10,000 connections.
	$(BENCH) '^BenchmarkCache$$'

# Not a part of bench, since it needs what test-cluster does.
bench-scaling: node ## Sweep replicas and cache modes on a real kubelet, and redraw docs/images/scaling.svg. Needs root.
	@$(ON_NODE) $(BENCH) '^BenchmarkScaling$$'
