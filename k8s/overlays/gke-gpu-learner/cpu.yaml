# The same image, kept to its CPU.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: actor-or-evaluator
spec:
  template:
    spec:
      nodeSelector:
        cloud.google.com/gke-accelerator: null
        cloud.google.com/gke-nodepool: cpu
      containers:
        - name: kosumi
          env:
            - name: JAX_PLATFORMS
              value: cpu
            - name: PJRT_NPROC
              value: "1"
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 2Gi
              nvidia.com/gpu: null
