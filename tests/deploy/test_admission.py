"""What a real API server makes of the manifests."""

import base64
import itertools

import pytest

from tests.deploy.manifests import (
    K8S,
    OPTIONAL_COMPONENTS,
    OVERLAYS,
    ROLE,
    container,
    may_connect,
    of_kind,
    render,
    workloads,
)


def roles(pods):
    return sorted(filter(None, (pod["metadata"]["labels"].get(ROLE) for pod in pods)))


@pytest.mark.parametrize("components", [[], OPTIONAL_COMPONENTS], ids=["alone", "with-components"])
@pytest.mark.parametrize("overlay", OVERLAYS)
def test_an_overlay_is_admitted_and_gets_its_pods(control_plane, overlay, components):
    namespace = f"{overlay}-{len(components)}"
    control_plane.apply(render(overlay, components, namespace=namespace))
    hosts = 4 if overlay == "gke-tpu-slice" else 1
    pods = control_plane.wait_for_pods(namespace)
    assert roles(pods) == ["actor", "dashboard", "evaluator", *["learner"] * hosts, "release"]


def test_the_example_is_admitted_and_names_its_own_image(control_plane):
    control_plane.kubectl("apply", "--kustomize", K8S / "example")
    images = {container(pod)["image"] for pod in control_plane.wait_for_pods("kosumi")}
    assert {image for image in images if "kosumi" in image} == {"REPOSITORY/kosumi:cuda-1"}


def test_the_namespace_objects_to_a_pod_that_could_become_root(control_plane):
    objects = render("shared-volume", namespace="careless")
    actor = workloads(objects)["actor"]["spec"]["template"]
    container(actor)["securityContext"]["allowPrivilegeEscalation"] = True
    with pytest.raises(AssertionError, match='would violate PodSecurity "restricted'):
        control_plane.apply(objects)
    pod = actor | {"apiVersion": "v1", "kind": "Pod"}
    pod["metadata"] = {"name": "actor", "namespace": "careless"}
    with pytest.raises(AssertionError, match='forbidden: violates PodSecurity "restricted'):
        control_plane.apply([pod])


def test_a_later_apply_keeps_the_number_of_actors_and_the_token(control_plane):
    objects = render("gke-cpu", namespace="scaled")
    control_plane.apply(objects)
    assert "data" not in of_kind(control_plane.get("scaled", "secrets"), "Secret")["token"]
    token = control_plane.set_token("scaled")
    control_plane.kubectl("-n", "scaled", "scale", "deployment/actor", "--replicas=5")

    control_plane.apply(objects)
    assert roles(control_plane.wait_for_pods("scaled")).count("actor") == 5
    secret = of_kind(control_plane.get("scaled", "secrets"), "Secret")["token"]
    assert base64.b64decode(secret["data"]["token"]).decode() == token


def test_a_host_of_a_slice_comes_back_even_after_a_clean_exit(control_plane):
    def host_2():
        return of_kind(control_plane.get("preempted", "pods"), "Pod").get("learner-2")

    control_plane.apply(render("gke-tpu-slice", namespace="preempted"))
    control_plane.wait_for_pods("preempted")
    first = host_2()["metadata"]["uid"]
    patch = ["--subresource=status", "--patch", '{"status": {"phase": "Succeeded"}}']
    control_plane.kubectl("-n", "preempted", "patch", "pod", "learner-2", *patch)
    control_plane.processes.wait_until(
        "the host is replaced", lambda: (pod := host_2()) and pod["metadata"]["uid"] != first, 60
    )


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_network_policies_open_only_what_is_needed(overlay):
    objects = render(overlay, OPTIONAL_COMPONENTS)
    pods = {name: each["spec"]["template"] for name, each in workloads(objects).items()}
    ports = {"games": 50051, "health": 8081, "metrics": 9464, "coordinator": 8476, "queries": 9090}
    ports["pages"] = 8600
    expected = {("actor", "learner", "games")}
    expected |= {
        ("prometheus", role, "metrics")
        for role in ("actor", "dashboard", "evaluator", "learner", "release")
    }
    if overlay == "gke-tpu-slice":
        expected |= {("learner", "learner", port) for port in ports}
    assert expected == {
        (source, destination, port)
        for source, destination, port in itertools.product(pods, pods, ports)
        if may_connect(objects, pods[source], pods[destination], ports[port])
    }
