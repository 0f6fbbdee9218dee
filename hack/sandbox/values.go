package sandbox

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
)

// Secret holds the sandbox's passwords, under the keys mysql, redis and mqtt.
const Secret = "sandbox"

// ChartValues puts the Secret in a namespace, and returns the values with which
// the topology chart there uses the sandbox's Redis and one database of its MySQL.
func (s *Sandbox) ChartValues(ctx context.Context, namespace, database string) ([]byte, error) {
	secret := applycorev1.Secret(Secret, namespace).WithStringData(map[string]string{
		"mysql": s.MySQL.Password, "redis": s.Redis.Password, "mqtt": s.MQTT.Password,
	})
	if _, err := s.Client.CoreV1().Secrets(namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: "sandbox"}); err != nil {
		return nil, fmt.Errorf("storing the sandbox's passwords: %w", err)
	}
	return json.Marshal(map[string]map[string]string{
		"mysql": {"address": s.MySQL.Address, "database": database, "user": s.MySQL.User, "existingSecret": Secret, "existingSecretKey": "mysql"},
		"redis": {"address": s.Redis.Address, "existingSecret": Secret, "existingSecretKey": "redis"},
	})
}
