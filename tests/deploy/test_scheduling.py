"""The real scheduler, on nodes that are full, with an actor waiting for one."""

import json

import pytest

from tests.deploy.control_plane import ControlPlane
from tests.deploy.manifests import OVERLAYS, ROLE, render, workloads
from tests.deploy.programs import Processes

GKE = "cloud.google.com/gke-"
V5E = {f"{GKE}tpu-accelerator": "tpu-v5-lite-podslice"}
# Each kind of node's labels, and about what GKE leaves of it for Pods.
SYSTEM = {}, {"cpu": "900m", "memory": "6Gi"}
CPU = {f"{GKE}nodepool": "cpu"}, {"cpu": "7400m", "memory": "28Gi"}
GPU = {f"{GKE}accelerator": "nvidia-l4"}, {"cpu": "7400m", "memory": "28Gi", "nvidia.com/gpu": 1}
TPU = V5E | {f"{GKE}tpu-topology": "1x1"}, {"cpu": 23, "memory": "42Gi", "google.com/tpu": 1}
SLICE = V5E | {f"{GKE}tpu-topology": "4x4"}, {"cpu": 110, "memory": "176Gi", "google.com/tpu": 4}
NODES = {
    "one-volume": [CPU],
    "s3": [CPU],
    "shared-volume": [CPU],
    "gke-cpu": [CPU],
    "gke-gpu-learner": [GPU, CPU],
    "gke-gpu": [GPU] * 6,
    "gke-tpu": [TPU] * 6,
    "gke-tpu-slice": [TPU] * 5 + [SLICE] * 4,
}
ACTORS = 8
HOST = "kubernetes.io/hostname"


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    """One of its own, as its nodes would take the other tests' Pods."""
    with Processes(tmp_path_factory.mktemp("scheduling")) as processes:
        (plane := ControlPlane(processes)).start_scheduler()
        yield plane


class Cluster:
    def __init__(self, plane, overlay, namespace, objects):
        self.plane, self.namespace = plane, namespace
        nodes = [
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {
                    "name": f"{namespace}-{n}",
                    "labels": labels | {"of": namespace, HOST: f"{namespace}-{n}"},
                },
                "status": dict.fromkeys(("capacity", "allocatable"), room | {"pods": 110}),
            }
            for n, (labels, room) in enumerate([SYSTEM, *NODES[overlay]])
        ]
        volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": namespace}}
        volume["spec"] = {
            "accessModes": ["ReadWriteMany", "ReadWriteOnce"],
            "capacity": {"storage": "100Gi"},
        }
        volume["spec"]["hostPath"] = {"path": "/runs"}
        for each in workloads(objects).values():
            each["spec"]["template"]["spec"].setdefault("nodeSelector", {})["of"] = namespace
        plane.apply([*nodes, volume])
        plane.kubectl(
            "taint", "nodes", f"--selector=of={namespace}", "node.kubernetes.io/not-ready-"
        )
        plane.apply(objects)

    def kubectl(self, *arguments):
        return self.plane.kubectl("-n", self.namespace, *arguments)

    def pods(self, role):
        """Do as a kubelet would, which is to let go of those that have been told to stop."""
        pods = self.plane.get(self.namespace, "pods")
        for pod in [each for each in pods if "deletionTimestamp" in each["metadata"]]:
            options = json.dumps({"gracePeriodSeconds": 0})
            path = f"/api/v1/namespaces/{self.namespace}/pods/{pod['metadata']['name']}"
            self.plane.kubectl("delete", f"--raw={path}", "--filename=-", text=options)
            pods.remove(pod)
        return [pod for pod in pods if pod["metadata"]["labels"].get(ROLE) == role]

    def wait(self, role, condition):
        self.plane.processes.wait_until(f"{role} settles", lambda: condition(self.pods(role)), 60)

    def restart(self, workload):
        """Leave its place empty for long enough that a waiting actor can take it."""
        name, count = workload["metadata"]["name"], workload["spec"]["replicas"]
        self.kubectl("scale", workload["kind"], name, "--replicas=0")
        self.wait(name, lambda pods: not pods)
        self.kubectl("scale", "deployment/actor", f"--replicas={len(self.pods('actor')) + 2}")
        self.wait("actor", lambda pods: all(each["status"].get("conditions") for each in pods))
        self.kubectl("scale", workload["kind"], name, f"--replicas={count}")
        return count


def placed(pods):
    return sum("nodeName" in pod["spec"] for pod in pods)


def crowded(plane, overlay, namespace, objects):
    cluster = Cluster(plane, overlay, namespace, objects)
    for role in ("learner", "evaluator", "release"):
        cluster.wait(role, lambda pods: 0 < placed(pods) == len(pods))
    cluster.kubectl("scale", "deployment/actor", f"--replicas={ACTORS}")
    cluster.wait("actor", lambda pods: len(pods) == ACTORS and 0 < placed(pods) < ACTORS)
    return cluster


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_the_learner_and_the_evaluator_get_their_places_back(plane, overlay):
    cluster = crowded(plane, overlay, overlay, objects := render(overlay, namespace=overlay))
    for role in ("learner", "evaluator"):
        count = cluster.restart(workloads(objects)[role])
        cluster.wait(role, lambda pods, count=count: placed(pods) == count)
    assert placed(cluster.pods("learner"))


def test_the_pods_that_mount_one_volume_share_a_node_and_actors_use_all(plane, monkeypatch):
    monkeypatch.setitem(NODES, "one-volume", [CPU] * 2)
    cluster = Cluster(plane, "one-volume", "together", render("one-volume", namespace="together"))
    cluster.kubectl("scale", "deployment/actor", f"--replicas={ACTORS}")
    mounting = "learner", "evaluator", "dashboard", "release"
    for role in mounting:
        cluster.wait(role, lambda pods: placed(pods) == 1)
    cluster.wait("actor", lambda pods: placed(pods) == ACTORS)
    assert len({cluster.pods(role)[0]["spec"]["nodeName"] for role in mounting}) == 1
    actors = [pod["spec"] for pod in cluster.pods("actor")]
    assert len({each["nodeName"] for each in actors}) == 2
    assert "persistentVolumeClaim" not in json.dumps(actors)


def test_with_no_priority_an_actor_would_keep_the_learners_gpu(plane):
    objects = render("gke-gpu", namespace="equals")
    del workloads(objects)["learner"]["spec"]["template"]["spec"]["priorityClassName"]
    cluster = crowded(plane, "gke-gpu", "equals", objects)
    cluster.restart(workloads(objects)["learner"])
    cluster.wait("learner", lambda pods: pods and pods[0]["status"].get("conditions"))
    assert (placed(cluster.pods("learner")), placed(cluster.pods("actor"))) == (0, 5)
