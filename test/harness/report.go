package harness

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fusionsim/fusionsim/hack/process"
)

const (
	logLines = 30

	conditionsTemplate = `{range .items[*]}{.kind}/{.metadata.name}{"\n"}` +
		`{range .status.conditions[*]}  {.type}={.status} {.reason}: {.message}{"\n"}{end}{end}`
)

// report says all that might explain a failure in a namespace.
func (c *Cluster) report(ctx context.Context, namespace string) string {
	return "the state of namespace " + namespace + ":\n" +
		c.show(ctx, namespace, "get", "fusionsim,pods,leases", "--output=wide") +
		c.show(ctx, namespace, "get", "fusionsim", "--output=jsonpath="+conditionsTemplate) +
		c.show(ctx, namespace, "events", "--types=Warning") +
		c.logs(ctx, namespace) + c.logs(ctx, OperatorNamespace)
}

func (c *Cluster) show(ctx context.Context, namespace string, args ...string) string {
	out, err := c.Run(ctx, "", "kubectl", append(args, "--namespace="+namespace, "--request-timeout=10s")...)
	if err != nil {
		return out + err.Error() + "\n"
	}
	return out + "\n"
}

// logs returns the end of each pod's log. The sandbox also has those of deleted pods and earlier runs.
func (c *Cluster) logs(ctx context.Context, namespace string) string {
	if c.Sandbox == nil {
		return c.show(ctx, namespace, "logs", "--selector=!none", "--prefix", "--ignore-errors", "--tail="+strconv.Itoa(logLines))
	}
	var all strings.Builder
	files, _ := filepath.Glob(filepath.Join(c.Sandbox.PodLogs, namespace, "*", "*.log")) // The pattern is well formed.
	for _, file := range files {
		fmt.Fprintf(&all, "--- %s\n%s\n", strings.TrimPrefix(file, c.Sandbox.PodLogs+"/"), process.Tail(file, logLines))
	}
	return all.String()
}
