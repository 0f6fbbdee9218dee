apiVersion: fusionsim.dev/v1alpha1
kind: Scenario
metadata:
  name: with-incidents
spec:
  ledgerName: grid
  phases:
    - name: all
      duration: 10s
      actions:
        - incident: {district: north, at: 10h0m0s, for: 45m0s, outage: {phase: B}}
        - incident: {district: north, at: 0s, theft: {meter: 7, share: 0.6}}
        - incident: {district: north, silence: {meter: 0}}
        - incident: {district: north, stuck: {meter: 52}}
        - incident: {district: north, clockDrift: {meter: 1, perDay: -5m0s}}
        - behavior: {terminal: fusion1, as: withhold}
