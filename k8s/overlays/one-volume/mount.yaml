apiVersion: apps/v1
kind: Deployment
metadata:
  name: mounts-the-run
spec:
  template:
    metadata:
      labels:
        kosumi-volume: runs
    spec:
      # A learner that restarts returns to the others. If there are none, it may go to any node.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  kosumi-volume: runs
      containers:
        - name: kosumi
          volumeMounts:
            - name: runs
              mountPath: /runs
      volumes:
        - name: runs
          persistentVolumeClaim:
            claimName: runs
