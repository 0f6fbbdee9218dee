# A small district that plays a day in six minutes, and goes on.
apiVersion: fusionsim.dev/v1alpha1
kind: District
metadata:
  name: village
spec:
  terminalName: fusion3
  seed: 1
  households: 24
  clock:
    start: "2026-06-15T00:00:00+08:00"
    speed: 240
