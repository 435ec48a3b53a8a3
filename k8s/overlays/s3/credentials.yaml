apiVersion: apps/v1
kind: Deployment
metadata:
  name: uses-the-bucket
spec:
  template:
    spec:
      containers:
        - name: kosumi
          env:
            - name: AWS_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef:
                  name: s3
                  key: id
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef:
                  name: s3
                  key: secret
