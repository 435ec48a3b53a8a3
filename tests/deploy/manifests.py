"""Rendering k8s/, and reading what comes out as Kubernetes would."""

import os
import tempfile
from pathlib import Path

import yaml

from tests.deploy.programs import ROOT, output

K8S = ROOT / "k8s"
OVERLAYS = sorted(folder.name for folder in (K8S / "overlays").iterdir())
COMPONENTS = {folder.name for folder in (K8S / "components").iterdir()}
OPTIONAL_COMPONENTS = sorted(COMPONENTS - {"gke", "actors-without-store"})  # overlays include those
ROLE = "app.kubernetes.io/component"


def render(overlay, components=(), **kustomization):
    """Return the objects of a user's kustomization that builds on the overlay."""
    with tempfile.TemporaryDirectory() as folder:
        k8s = os.path.relpath(K8S, folder)  # Kustomize refuses absolute paths
        kustomization["resources"] = [f"{k8s}/overlays/{overlay}"]
        kustomization["components"] = [f"{k8s}/components/{name}" for name in components]
        Path(folder, "kustomization.yaml").write_text(yaml.safe_dump(kustomization))
        return list(yaml.safe_load_all(output("kubectl", "kustomize", folder)))


def of_kind(objects, *kinds):
    return {each["metadata"]["name"]: each for each in objects if each["kind"] in kinds}


def workloads(objects):
    return of_kind(objects, "Deployment", "StatefulSet")


def container(pod):
    (only,) = pod["spec"]["containers"]
    return only


def has_labels(pod, labels):
    return labels.items() <= pod["metadata"]["labels"].items()


def may_connect(objects, source, destination, port):
    """Whether the network policies let one Pod open a TCP port of another in its namespace."""
    policies = [policy["spec"] for policy in of_kind(objects, "NetworkPolicy").values()]
    return _allows(policies, source, "egress", "to", destination, port) and _allows(
        policies, destination, "ingress", "from", source, port
    )


def _allows(policies, pod, direction, peers, other, port):
    def selects(holder, candidate):
        selector = holder.get("podSelector")
        if selector is None:
            return False
        for each in selector.get("matchExpressions", []):
            assert each["operator"] == "NotIn"
            if candidate["metadata"]["labels"].get(each["key"]) in each["values"]:
                return False
        return has_labels(candidate, selector.get("matchLabels", {}))

    def covers(rule):
        ports = [(each["port"], each.get("protocol", "TCP")) for each in rule.get("ports", [])]
        return (not ports or (port, "TCP") in ports) and (
            peers not in rule or any(selects(peer, other) for peer in rule[peers])
        )

    binding = [
        policy
        for policy in policies
        if direction.title() in policy["policyTypes"] and selects(policy, pod)
    ]
    return not binding or any(covers(rule) for each in binding for rule in each.get(direction, []))
