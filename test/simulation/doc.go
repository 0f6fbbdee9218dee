// Package simulation runs a whole ledger in one process, on virtual time. Its
// pods are the real server, over the stand-ins of package standin. A seed
// chooses the settings, the faults, and what clients do; then the history is
// checked. docs/development/simulation.md explains it.
//
// To add a fault, list it in faults_test.go. To cover a new kind of write, add
// it to the clients in client_test.go, and what it promises to check_test.go.
package simulation
