# GKE with a bucket, and one TPU v5e chip for each role's Pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../../base

components:
  - ../../components/gke

images:
  - name: kosumi
    newTag: tpu

configMapGenerator:
  - name: run
    behavior: merge
    literals:
      - RUN=gs://BUCKET/go19-cluster
      - RECIPE=go19-cluster

patches:
  - path: tpu.yaml
    target:
      kind: Deployment
      name: actor|evaluator|learner
  - path: learner-memory.yaml
