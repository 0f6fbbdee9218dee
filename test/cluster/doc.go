// Package cluster tests what only a real kubelet shows: images, volumes, Pod
// Security, autoscaling, upgrades and uninstalls. Its tests have the build tag
// "cluster", and `make test-cluster` runs them on the node in hack/node.
//
// All tests share one operator. Those that stop or replace it run one at a
// time and put it back; the others then run in parallel.
package cluster
