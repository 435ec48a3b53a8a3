# Without this, an actor that is waiting for a node takes the one that a restarting learner leaves,
# and every node is billed while nothing trains. It belongs to the whole cluster, so runs share it.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kosumi-before-actors
value: 100
description: The parts of a Kosumi run that take an actor's place if there is no other.
