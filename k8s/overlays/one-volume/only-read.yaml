apiVersion: apps/v1
kind: Deployment
metadata:
  name: only-reads
spec:
  template:
    spec:
      containers:
        - name: kosumi
          volumeMounts:
            - name: runs
              mountPath: /runs
              readOnly: true
