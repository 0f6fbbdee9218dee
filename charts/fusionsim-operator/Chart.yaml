apiVersion: v2
name: fusionsim-operator
description: The CRDs and the operator of fusionsim, a test bed for a power-distribution IoT network
type: application
version: 0.1.0
appVersion: 0.1.0
