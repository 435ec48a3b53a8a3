"""`make site`, with a real kubectl and stand-ins for the programs that would spend money."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from k8s import new_site
from tests.deploy.manifests import K8S, OVERLAYS, container, of_kind, workloads
from tests.deploy.programs import ROOT, output


@pytest.fixture
def tools(tmp_path):
    """Give an environment in which they only write their arguments down."""
    (folder := tmp_path / "bin").mkdir()
    for name in new_site.TOOLS.keys() - {"kubectl", "openssl"}:
        (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{tmp_path}/calls\n')
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def site(environment, *arguments):
    command = [sys.executable, "-I", "-S", K8S / "new_site.py", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_missing_tools_and_mistakes_are_reported_before_anything_is_written(tools, tmp_path):
    to = f"--to={tmp_path}/site"
    lacking = site(
        {"PATH": str(Path(shutil.which("kubectl")).parent)}, "my-project", "gke-gpu", 4, to
    )
    assert "docker: " in lacking.stderr
    assert "kubectl: " not in lacking.stderr
    assert "project's id" in site(tools, "a; reboot", "gke-gpu", 4, to).stderr
    assert (
        "not a region" in site(tools, "my-project", "gke-gpu", 4, to, "--zone=us-central1").stderr
    )
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize("overlay", sorted({*OVERLAYS} - {"shared-volume"}))
def test_a_site_has_an_end_its_image_and_the_nodes_for_its_actors(tools, tmp_path, overlay):
    done = site(tools, "my-project", overlay, 4, "--hours=2.5", f"--to={tmp_path}/site")
    assert re.search(r"An estimate: \$\d.* an hour", done.stdout), done.stderr
    objects = list(yaml.safe_load_all(output("kubectl", "kustomize", tmp_path / "site")))
    learner = container(workloads(objects)["learner"]["spec"]["template"])
    assert "--set=learner.end_hours=2.5" in learner["args"]
    assert f"/my-project/kosumi/kosumi:{new_site.IMAGES[overlay]}-" in learner["image"]
    variables = (tmp_path / "site/terraform.tfvars").read_text()
    declared = re.findall(r'variable "(\w+)"', (ROOT / "infra/terraform/variables.tf").read_text())
    assert set(tomllib.loads(variables)) <= set(declared)
    assert tomllib.loads(variables).get("gpu_nodes") == {"gke-gpu": 6, "gke-gpu-learner": 1}.get(
        overlay
    )


def test_a_folders_name_stays_text(tools, tmp_path):
    k8s = shutil.copytree(K8S, tmp_path / "My Projects #2: go" / "k8s")
    command = [sys.executable, k8s / "new_site.py", "my-project", "gke-gpu", "4"]
    for to in (tmp_path / "site", k8s / "site"):
        subprocess.run([*command, f"--to={to}"], env=tools, check=True)
        assert "learner" in workloads(list(yaml.safe_load_all(output("kubectl", "kustomize", to))))


def test_up_starts_the_run_and_can_be_run_again(control_plane, tools, tmp_path):
    site(tools, "my-project", "gke-gpu", 3, f"--to={tmp_path}/my site")
    tokens, cluster = (
        set(),
        tools | {"KUBECONFIG": str(control_plane.configuration), "HOME": str(tmp_path)},
    )
    for _ in range(2):
        output("bash", tmp_path / "my site/up.sh", env=cluster)
        objects = control_plane.get("kosumi", "deployments,secrets")
        tokens.add(of_kind(objects, "Secret")["token"]["data"]["token"])
    actor = workloads(objects)["actor"]["spec"]
    assert (actor["replicas"], len(tokens)) == (3, 1)
    assert (
        f"docker push {container(actor['template'])['image']}\n" in (tmp_path / "calls").read_text()
    )
