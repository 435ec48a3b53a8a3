# The roles and the dashboard, with no store. An overlay adds that, and says where they run.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

labels:
  - pairs:
      app.kubernetes.io/name: kosumi
    includeTemplates: true

resources:
  - namespace.yaml
  - priority.yaml
  - token.yaml
  - learner.yaml
  - evaluator.yaml
  - actor.yaml
  - dashboard.yaml
  - release.yaml
  - network-policies.yaml

patches:
  - path: every-role.yaml
    target:
      kind: Deployment

configMapGenerator:
  - name: run
    literals:
      - RUN=/runs/go9
      - RECIPE=go9
