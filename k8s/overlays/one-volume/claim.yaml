# ReadWriteOnce means one node, and any number of its Pods.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: runs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 100Gi
