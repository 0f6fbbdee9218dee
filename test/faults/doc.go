// Package faults breaks a running test bed in every way that docs/reference/faults.md
// lists, with real processes and while clients write. One oracle then holds
// what the clients were told against what MySQL has.
//
// Tests that break a server of the shared sandbox run one at a time, and the
// others in parallel. The random mix takes -faults and -seed.
package faults
