# GKE with a bucket, and an NVIDIA L4 for each role's Pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../../base

components:
  - ../../components/gke

images:
  - name: kosumi
    newTag: cuda

configMapGenerator:
  - name: run
    behavior: merge
    literals:
      - RUN=gs://BUCKET/go9-gpu
      - RECIPE=go9-gpu

patches:
  - path: gpu.yaml
    target:
      kind: Deployment
      name: actor|evaluator|learner
  - path: learner-memory.yaml
