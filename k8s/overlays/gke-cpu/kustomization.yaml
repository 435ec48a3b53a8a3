# GKE with a bucket, on CPUs. It needs no accelerator quota.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../../base

components:
  - ../../components/gke

configMapGenerator:
  - name: run
    behavior: merge
    literals:
      - RUN=gs://BUCKET/go9

patches:
  - path: cpu.yaml
    target:
      kind: Deployment
      name: actor|evaluator|learner
