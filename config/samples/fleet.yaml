# Makes the Devices sensors-0 to sensors-5. Try: kubectl scale devicefleet sensors --replicas=500
# For tens of thousands, make a fleet with `mode: Compact`, which has no Device resources.
apiVersion: fusionsim.dev/v1alpha1
kind: DeviceFleet
metadata:
  name: sensors
spec:
  replicas: 6
  terminalNames: [fusion1, fusion2, fusion3]
  template:
    spec:
      type: Nervous
      telemetry:
        interval: 5s
        metrics:
          frequency_hz: {sine: {mean: 50, amplitude: 0.05, period: 5m}, noise: 0.005}
          oil_temperature_c: {walk: {start: 55, step: 0.3, min: 20, max: 95}}
