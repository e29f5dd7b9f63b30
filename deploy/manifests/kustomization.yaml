apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sandsweep
resources:
  - namespace.yaml
  - sandsweep.yaml
images:
  - name: registry.invalid/sandsweep
    # No image is published. Put here the one that `make image` pushed.
    newName: registry.invalid/sandsweep
