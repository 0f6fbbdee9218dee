# The Dockerfile builds the same image: change both together.

TAG ?= dev
ARCH ?= $(shell go env GOARCH)
IMAGE_ROOT = bin/image-$(ARCH)
IMAGE_TARBALL := dist/fusionsim-image.tar

.PHONY: image
image: ## Build the image fusionsim:TAG (dev) as a tarball in dist/, or push it as IMG=registry/name:tag.
	@mkdir -p $(IMAGE_ROOT) dist
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -ldflags '-s -w' -o $(IMAGE_ROOT)/fusionsim ./cmd/fusionsim
	go run ./hack/image -root $(IMAGE_ROOT) -arch $(ARCH) -user 65532:65532 \
		$(if $(IMG),-name '$(IMG)',-name 'fusionsim:$(TAG)' -tarball $(IMAGE_TARBALL)) /fusionsim

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: dist
dist: linux servers ## Build the programs, images, charts and manifest of a release in dist/. IMG names the image in them.
	@GOFLAGS="$$(go env GOFLAGS) -trimpath" hack/dist.sh dist '$(IMG)' $(PLATFORMS)
