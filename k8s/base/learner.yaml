apiVersion: v1
kind: ServiceAccount
metadata:
  name: learner
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: learner
spec:
  replicas: 1 # a second would take the lease from the first
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/component: learner
  template:
    metadata:
      labels:
        app.kubernetes.io/component: learner
    spec:
      serviceAccountName: learner
      automountServiceAccountToken: false
      priorityClassName: kosumi-before-actors
      containers:
        - name: kosumi
          args:
            - learner
            - $(RUN)
            - --recipe=$(RECIPE)
            - --listen=0.0.0.0:50051
            - --token-file=/secrets/token/token
            - --health=0.0.0.0:8081
            - --metrics=0.0.0.0:9464
            - --log-format=json
          env:
            - name: PJRT_NPROC # XLA's threads
              value: "2"
          resources:
            requests:
              cpu: "2"
              memory: 6Gi
            limits:
              memory: 6Gi
          ports:
            - name: games
              containerPort: 50051
---
apiVersion: v1
kind: Service
metadata:
  name: learner
spec:
  selector:
    app.kubernetes.io/component: learner
  ports:
    - name: games
      port: 50051
      targetPort: games
      appProtocol: tls
