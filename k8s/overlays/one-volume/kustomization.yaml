# Any cluster, on CPUs, with the run on an ordinary volume. The Pods that mount it share one node,
# and the actors may be anywhere.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../../base
  - claim.yaml

components:
  - ../../components/actors-without-store

patches:
  - path: mount.yaml
    target:
      kind: Deployment
      name: dashboard|evaluator|learner|release
  - path: beside-the-learner.yaml
    target:
      kind: Deployment
      name: dashboard|evaluator|release
  - path: only-read.yaml
    target:
      kind: Deployment
      name: dashboard|release
