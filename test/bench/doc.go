// Package bench measures the product against its targets, in a sandbox, and
// prints Markdown tables. Each part is a Go benchmark, so `go test` compiles it
// and runs nothing; hack/make/bench.mk has a target for each. A part fails if
// it misses a target.
package bench
