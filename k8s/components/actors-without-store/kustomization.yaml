# Actors get the recipe and each champion from the learner, so they need no volume or credentials.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - target:
      kind: Deployment
      name: actor
    patch: |-
      - op: test
        path: /spec/template/spec/containers/0/args/1
        value: $(RUN)
      - op: remove
        path: /spec/template/spec/containers/0/args/1
