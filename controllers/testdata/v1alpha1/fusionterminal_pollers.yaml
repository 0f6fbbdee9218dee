apiVersion: fusionsim.dev/v1alpha1
kind: FusionTerminal
metadata: {name: polled}
spec:
  ledgerName: grid
  replicas: 2
  failover: {standby: Hot, renewInterval: 1s, missedRenewals: 3}
  link: {delay: 0s, jitter: 0s, partitioned: false}
  behavior: spam
  modbus: {port: 502, allowWrites: true}
  dlt645: {port: 6450, passwordSecretRef: {name: meters, key: password}}
