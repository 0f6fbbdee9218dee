apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fusionsim-system
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager

# Name your image here.
images:
  - name: fusionsim
    newName: fusionsim
    newTag: dev

# The pods of terminals and clouds run the operator's own image.
replacements:
  - source:
      kind: Deployment
      fieldPath: spec.template.spec.containers.0.image
    targets:
      - select: {kind: Deployment}
        fieldPaths: [spec.template.spec.containers.0.args.2]
