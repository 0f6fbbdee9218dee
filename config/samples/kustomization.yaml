apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ledger.yaml
  - terminals.yaml
  - devices.yaml
  - fleet.yaml
  - district.yaml
