# The same image as `make image` builds, for those who prefer a Docker engine.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -ldflags '-s -w' -o /fusionsim ./cmd/fusionsim

FROM scratch
COPY --from=build /fusionsim /fusionsim
USER 65532:65532
ENTRYPOINT ["/fusionsim"]
