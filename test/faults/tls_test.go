package faults

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fusionsim/fusionsim/test/harness"
)

func TestAnUntrustedCertificateIsAConditionAndATrustedOneWorks(t *testing.T) {
	mysql, redis := cluster.Sandbox.MySQL, cluster.Sandbox.Redis
	bed := cluster.EmptyBed(t)
	bed.Kubectl("create", "secret", "generic", "authorities", "--from-literal=mysql="+mysql.Certificate, "--from-literal=redis="+redis.Certificate)
	install := func(mysqlCA, redisCA string) {
		bed.Install("terminals.count=1", "terminals.spec.replicas=1", "ledger.spec.cloud.replicas=1", "redis.address="+redis.TLSAddress,
			"mysql.tls.enabled=true", "mysql.tls.caSecret=authorities", "mysql.tls.caSecretKey="+mysqlCA,
			"redis.tls.enabled=true", "redis.tls.caSecret=authorities", "redis.tls.caSecretKey="+redisCA)
	}

	t.Log("Each server is checked against the other's certificate.")
	install("redis", "mysql")
	bed.AwaitCondition("Ledger", harness.Ledger, "StorageReady", metav1.ConditionFalse, "TLSFailed")
	bed.AwaitCondition("Ledger", harness.Ledger, "CacheReady", metav1.ConditionFalse, "TLSFailed")

	t.Log("With its own, readings are recorded.")
	install("mysql", "redis")
	bed.AwaitReady()
	bed.Service().StartWriter("fusion1", "meter").Stop()
}
