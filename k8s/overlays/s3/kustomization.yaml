# Any cluster, on CPUs, with the run in an S3 bucket. Actors never touch the bucket.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kosumi

resources:
  - ../../base
  - secret.yaml
  - network-policy.yaml

components:
  - ../../components/actors-without-store

# Set AWS_REGION here too and, unless the bucket is at AWS, AWS_ENDPOINT_URL.
configMapGenerator:
  - name: run
    behavior: merge
    literals:
      - RUN=s3://BUCKET/go9

patches:
  - path: credentials.yaml
    target:
      kind: Deployment
      name: dashboard|evaluator|learner|release
