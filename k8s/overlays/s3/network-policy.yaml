# The server may be anywhere, so this names only ports: those of HTTPS, SeaweedFS and MinIO.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: roles-reach-the-bucket
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: kosumi
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: NotIn
        values: [actor]
  policyTypes: [Egress]
  egress:
    - ports:
        - port: 443
        - port: 8333
        - port: 9000
