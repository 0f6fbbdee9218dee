package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Signal sends a signal to the process of a terminal's or the cloud's pod, from outside the pod.
func (n *Namespace) Signal(pod string, sig syscall.Signal) {
	n.T.Helper()
	if n.Cluster.Sandbox != nil {
		p, err := n.Cluster.Sandbox.Node.Pod(n.Name, pod)
		Check(n.T, err)
		Check(n.T, p.Signal(sig))
		return
	}
	// On a real node the tests share the kubelet's view of processes.
	processes, err := filepath.Glob("/proc/[0-9]*")
	Check(n.T, err)
	for _, dir := range processes {
		env := words(dir, "environ")
		if slices.Contains(words(dir, "cmdline"), "serve") && slices.Contains(env, "POD_NAME="+pod) && slices.Contains(env, "POD_NAMESPACE="+n.Name) {
			pid, err := strconv.Atoi(filepath.Base(dir))
			Check(n.T, err)
			Check(n.T, syscall.Kill(pid, sig))
			return
		}
	}
	n.T.Fatalf("pod %s has no process on this machine", pod)
}

func words(dir, file string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, file)) // A process that has just ended has none.
	return strings.Split(string(text), "\x00")
}
