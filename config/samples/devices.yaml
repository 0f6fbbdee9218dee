# A Device needs only its terminal's name.
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: meter-1
spec:
  terminalName: fusion1
---
# The identity decides the GUID: deleted and applied again, this Device gets the same one.
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: meter-2
spec:
  terminalName: fusion1
  identity: 02:00:5e:10:00:02+DDS-220
  info: {site: north, feeder: "7"}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: meter-3
spec:
  terminalName: fusion2
  info: {site: east}
---
# The same seed gives the same readings in every run.
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: meter-4
spec:
  terminalName: fusion2
  telemetry: {interval: 500ms, seed: 42}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: meter-5
spec:
  terminalName: fusion3
  type: Nervous
  info: {site: south}
---
apiVersion: fusionsim.dev/v1alpha1
kind: Device
metadata:
  name: meter-6
spec:
  terminalName: fusion3
  type: Server
  class: Edge
  heartbeat: {interval: 5s, ttl: 15s}
  telemetry: {interval: 2s}
