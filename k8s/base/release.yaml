# When the run reaches the end that its recipe sets, this scales the three roles to nothing.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: release
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: release
rules:
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    resourceNames: [actor, evaluator, learner]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: release
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: release
subjects:
  - kind: ServiceAccount
    name: release
---
# The API server has no address that a policy could name on every cluster.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: release-reaches-kubernetes
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/component: release
  policyTypes: [Egress]
  egress:
    - ports:
        - port: 443
        - port: 6443
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: release
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: release
  template:
    metadata:
      labels:
        app.kubernetes.io/component: release
    spec:
      serviceAccountName: release
      automountServiceAccountToken: true
      priorityClassName: kosumi-before-actors
      containers:
        - name: kosumi
          args:
            - release
            - $(RUN)
            - --kubernetes
            - --token-file=/secrets/token/token
            - --health=0.0.0.0:8081
            - --metrics=0.0.0.0:9464
            - --log-format=json
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
            limits:
              memory: 384Mi
