# The first release, which the upgrade test starts from and the benchmarks compare with.

# hack/checkout names the same directory.
FIRST_RELEASE := 2b3d943
FIRST_RELEASE_DIR := $(CURDIR)/.tools/release-$(FIRST_RELEASE)

.PHONY: test-upgrade first-release
test-upgrade: linux servers build first-release ## Upgrade a test bed from the first release to this checkout, under writes and crashes.
	@echo "Upgrading a test bed from the first release (about two minutes)"
	@$(SANDBOX_TEST) -count 1 -timeout 15m $(TESTFLAGS) ./test/upgrade

first-release: $(FIRST_RELEASE_DIR)/bin/fusionsim

$(FIRST_RELEASE_DIR)/bin/fusionsim:
	@git cat-file -e $(FIRST_RELEASE) 2>/dev/null || { echo "This clone lacks commit $(FIRST_RELEASE): run git fetch --unshallow." >&2; exit 1; }
	@echo "Building the first release"
	@rm -rf $(FIRST_RELEASE_DIR) && mkdir -p $(FIRST_RELEASE_DIR)
	@git archive $(FIRST_RELEASE) | tar -x -C $(FIRST_RELEASE_DIR)
	@go build -C $(FIRST_RELEASE_DIR) -buildvcs=false -o bin/ ./cmd/...
