apiVersion: fusionsim.dev/v1alpha1
kind: District
metadata:
  name: full
spec:
  terminalName: fusion1
  seed: 0
  transformerKVA: 31.5
  nominalVoltage: 230
  households: 50
  shops: 3
  solar: 0
  chargers: 5
  interval: 15m0s
  firstModbusUnit: 0
  clock: {start: "2026-06-15T00:00:00+08:00", speed: 0.5, paused: true, duration: 24h0m0s}
  incidents:
    - {at: 10h0m0s, for: 45m0s, outage: {phase: B}}
    - {at: 0s, theft: {meter: 7, share: 0.6}}
    - {silence: {meter: 0}}
    - {stuck: {meter: 52}}
    - {clockDrift: {meter: 1, perDay: -5m0s}}
status:
  observedGeneration: 1
  conditions:
    - {type: Ready, status: "True", reason: ClockEnded, message: it has ended, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:01:31Z"}
  meters: 53
  online: 54
  simulatedTime: "2026-06-16T00:00:00+08:00"
  finished: true
