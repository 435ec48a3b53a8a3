apiVersion: v1
kind: ServiceAccount
metadata:
  name: actor
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: actor
spec:
  # No replicas here, so that an apply keeps what `kubectl scale` or the autoscaler chose.
  strategy:
    rollingUpdate:
      maxSurge: 0 # there may be no spare accelerator for a new Pod to start on
      maxUnavailable: 50%
  selector:
    matchLabels:
      app.kubernetes.io/component: actor
  template:
    metadata:
      labels:
        app.kubernetes.io/component: actor
    spec:
      serviceAccountName: actor
      automountServiceAccountToken: false
      containers:
        - name: kosumi
          args:
            - actor
            - $(RUN)
            - --learner=learner:50051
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
