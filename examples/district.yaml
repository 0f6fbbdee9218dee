# One day of a district, played in a minute, with an outage, a thief and a meter that falls silent.
apiVersion: fusionsim.dev/v1alpha1
kind: District
metadata:
  name: north
spec:
  terminalName: fusion1
  seed: 7
  transformerKVA: 200
  nominalVoltage: 220
  households: 50
  shops: 3
  solar: 10
  chargers: 5
  interval: 15m
  clock:
    start: "2026-06-15T00:00:00+08:00"
    speed: 1440
    duration: 24h
  incidents:
    - {at: 10h, for: 45m, outage: {phase: B}}
    - {at: 12h, theft: {meter: 7, share: 0.6}}
    - {at: 18h, for: 2h, silence: {meter: 3}}
