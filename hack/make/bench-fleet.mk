# The fleet's part of `make bench`.

FLEET_DEVICES ?= 10000

.PHONY: bench-fleet
bench: bench-fleet
bench-fleet: linux servers ## Measure a fleet of FLEET_DEVICES (10,000), and one of a tenth of that.
	@go test ./test/bench/fleet -run '^$$' -bench . -benchtime 1x -timeout 30m -devices $(FLEET_DEVICES)
