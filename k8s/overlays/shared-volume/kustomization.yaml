# Any cluster, on CPUs, with the run in a folder on a volume that every node can mount.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../../base
  - claim.yaml

patches:
  - path: mount.yaml
    target:
      kind: Deployment
  - path: only-read.yaml
    target:
      kind: Deployment
      name: actor|dashboard|release
