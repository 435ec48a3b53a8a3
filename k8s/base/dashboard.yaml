apiVersion: v1
kind: ServiceAccount
metadata:
  name: dashboard
---
# No network policy lets anything in. `kubectl port-forward` does not need one.
apiVersion: v1
kind: Service
metadata:
  name: dashboard
spec:
  selector:
    app.kubernetes.io/component: dashboard
  ports:
    - name: http
      port: 8600
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboard
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: dashboard
  template:
    metadata:
      labels:
        app.kubernetes.io/component: dashboard
    spec:
      serviceAccountName: dashboard
      automountServiceAccountToken: false
      containers:
        - name: kosumi
          args:
            - dashboard
            - $(RUN)
            - --listen=0.0.0.0:8600
            - --wait=600
            - --token-file=/secrets/token/token
            - --health=0.0.0.0:8081
            - --metrics=0.0.0.0:9464
            - --log-format=json
          ports:
            - name: http
              containerPort: 8600
          resources:
            requests:
              cpu: 50m
              memory: 192Mi
            limits:
              memory: 512Mi
