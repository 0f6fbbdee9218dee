package workload

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fusionsim/fusionsim/api/v1alpha1"
	"github.com/fusionsim/fusionsim/internal/contract"
)

// pollers is what an origin's pods and Service need for Modbus and DL/T 645.
type pollers struct {
	env     []corev1.EnvVar
	ports   []corev1.ContainerPort
	service []corev1.ServicePort
}

func (o Origin) pollers() (p pollers) {
	// The Service goes by the port's name, so during a rollout it leaves out the pods that lack it.
	open := func(name, variable string, inPod, onService int32) {
		p.env, p.ports = append(p.env, literal(variable, "true")), append(p.ports, corev1.ContainerPort{Name: name, ContainerPort: inPod})
		p.service = append(p.service, corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: onService, TargetPort: intstr.FromString(name)})
	}
	if o.Modbus != nil {
		if open("modbus", contract.EnvModbus, contract.ModbusPort, o.Modbus.Port); o.Modbus.AllowWrites {
			p.env = append(p.env, literal(contract.EnvModbusWrites, "true"))
		}
	}
	if o.DLT645 != nil {
		open("dlt645", contract.EnvDLT645, contract.DLT645Port, o.DLT645.Port)
	}
	return p
}

func (o Origin) relayPassword() *v1alpha1.SecretKeyRef {
	if o.DLT645 == nil {
		return nil
	}
	return o.DLT645.PasswordSecretRef
}
