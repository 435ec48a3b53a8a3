apiVersion: v1
kind: ServiceAccount
metadata:
  name: evaluator
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evaluator
spec:
  replicas: 1 # a second would take the lease from the first
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/component: evaluator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: evaluator
    spec:
      serviceAccountName: evaluator
      automountServiceAccountToken: false
      priorityClassName: kosumi-before-actors
      containers:
        - name: kosumi
          args:
            - evaluator
            - $(RUN)
            - --token-file=/secrets/token/token
            - --health=0.0.0.0:8081
            - --metrics=0.0.0.0:9464
            - --log-format=json
          env:
            - name: PJRT_NPROC # XLA's threads
              value: "1"
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 2Gi
