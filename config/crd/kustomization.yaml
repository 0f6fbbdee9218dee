apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/fusionsim.dev_ledgers.yaml
  - bases/fusionsim.dev_fusionterminals.yaml
  - bases/fusionsim.dev_devices.yaml
  - bases/fusionsim.dev_devicefleets.yaml
  - bases/fusionsim.dev_districts.yaml
  - bases/fusionsim.dev_uplinks.yaml
  - bases/fusionsim.dev_scenarios.yaml
