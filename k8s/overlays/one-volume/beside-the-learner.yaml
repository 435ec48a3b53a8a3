# These wait for the learner, as they could otherwise choose a node that is too small for it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: beside-the-learner
spec:
  template:
    spec:
      priorityClassName: kosumi-before-actors
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/component: learner
