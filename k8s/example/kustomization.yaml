# Your own deployment. For GKE, `make site` writes one. Or copy this folder to k8s/site, and edit it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../overlays/gke-gpu # or one-volume, shared-volume, s3, gke-cpu, gke-gpu-learner, gke-tpu, gke-tpu-slice

components:
  - ../components/monitoring
  # - ../components/autoscaling
  # - ../components/tls

images:
  - name: kosumi
    newName: REPOSITORY/kosumi
    newTag: cuda-1

configMapGenerator:
  - name: run
    behavior: merge
    literals:
      - RUN=gs://BUCKET/first-run
      - RECIPE=go9-gpu

# Changes to the recipe. Each becomes a revision when the learner restarts.
patches:
  - target:
      kind: Deployment|StatefulSet
      name: learner
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --set=learner.end_hours=4
