# GKE with a bucket, an NVIDIA L4 for the learner, and CPU spot nodes for all the rest.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../gke-gpu

configMapGenerator:
  - name: run
    behavior: merge
    literals:
      - RUN=gs://BUCKET/go9-gpu-learner
      - RECIPE=go9-gpu-learner

patches:
  - path: cpu.yaml
    target:
      kind: Deployment
      name: actor|evaluator
