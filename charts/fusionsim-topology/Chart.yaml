apiVersion: v2
name: fusionsim-topology
description: One fusionsim Ledger with its terminals and devices, on a bundled or external MySQL and Redis
type: application
version: 0.1.0
appVersion: 0.1.0
