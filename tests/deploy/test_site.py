"""`make site`, with a real kubectl and stand-ins for the programs that would spend money."""

import json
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
from tests.commands import kosumi
from tests.deploy.manifests import K8S, OVERLAYS, ROLE, container, of_kind, workloads
from tests.deploy.programs import ROOT, output

DOCKER = """
if [ "$1" = build ]; then echo "sha256:$(echo "$CODE" | sha256sum | cut -c -64)" >"$5"; fi
[ "$1" != run ] || exit "${CHECK_STATUS:-0}"
"""


@pytest.fixture
def tools(tmp_path):
    """Give an environment in which they write their arguments down, and an image's id is CODE's."""
    (folder := tmp_path / "bin").mkdir()
    for name in new_site.TOOLS.keys() - {"kubectl", "openssl"}:
        record = f'{{ printf "%s\\t" {name} "$@" | tr "\\n" " "; echo; }} >>{tmp_path}/calls\n'
        (folder / name).write_text(f"#!/bin/sh\n{record}{DOCKER if name == 'docker' else ''}")
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "KUBECONFIG": os.devnull}


def calls(folder):
    return [line.split("\t")[:-1] for line in (folder / "calls").read_text().splitlines()]


def site(environment, *arguments, root=ROOT):
    command = [sys.executable, "-E", "-S", "-m", "k8s.new_site", *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True)


def rendered(folder):
    return list(yaml.safe_load_all(output("kubectl", "kustomize", folder)))


def run_variables(folder):
    found = of_kind(rendered(folder), "ConfigMap").values()
    (data,) = (each["data"] for each in found if "RUN" in each["data"])
    return data


def learners_arguments(folder):
    return container(workloads(rendered(folder))["learner"]["spec"]["template"])["args"]


def checks_of(up, environment, folder):
    """Give the arguments of what up.sh runs in the image. This stops it at its first gcloud."""
    (folder / "bin/gcloud").write_text("#!/bin/sh\nexit 1\n")
    subprocess.run(["bash", up], env=environment, capture_output=True)
    return [each[each.index("train") :] for each in calls(folder) if each[1] == "run"]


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


@pytest.mark.parametrize("overlay", [name for name in OVERLAYS if name.startswith("gke")])
def test_a_site_has_an_end_its_image_and_the_nodes_for_its_actors(tools, tmp_path, overlay):
    done = site(tools, "my-project", overlay, 4, "--hours=2.5", f"--to={tmp_path}/site")
    assert re.search(r"An estimate: \$\d.* an hour", done.stdout), done.stderr
    objects = rendered(tmp_path / "site")
    learner = container(workloads(objects)["learner"]["spec"]["template"])
    assert "--set=learner.end_hours=2.5" in learner["args"]
    assert "/my-project/kosumi/kosumi:" in learner["image"]
    recipe_check, _ = checks_of(tmp_path / "site/up.sh", tools, tmp_path)
    assert "--set=learner.end_hours=2.5" in recipe_check
    assert (
        done := kosumi(*(tmp_path / "run" if each == "/tmp/run" else each for each in recipe_check))
    ).returncode == 0, done.stderr
    variables = (tmp_path / "site/terraform.tfvars").read_text()
    declared = re.findall(r'variable "(\w+)"', (ROOT / "infra/terraform/variables.tf").read_text())
    assert set(tomllib.loads(variables)) <= set(declared)
    assert tomllib.loads(variables).get("gpu_nodes") == {"gke-gpu": 6, "gke-gpu-learner": 1}.get(
        overlay
    )


def test_a_folders_name_stays_text(tools, tmp_path):
    k8s = shutil.copytree(K8S, tmp_path / "My Projects #2: go" / "k8s")
    for to in (tmp_path / "site", k8s / "site"):
        site(tools, "my-project", "gke-gpu", 4, f"--to={to}", root=k8s.parent)
        assert "learner" in workloads(rendered(to))


def test_the_report_lists_the_t2d_quota_and_says_whose_prices_it_gives(tools, tmp_path):
    here, there = (
        site(
            tools, "my-project", "gke-gpu-learner", 13, f"--zone={zone}", f"--to={tmp_path}/{zone}"
        )
        for zone in ("us-central1-b", "europe-west4-a")
    )
    assert "   16  T2D CPUs, in the region" in here.stdout
    assert "prices of" not in here.stdout
    assert "prices of us-central1, and not of europe-west4" in there.stdout


def test_an_end_can_be_in_dollars_or_that_of_a_trial(tools, tmp_path):
    done = site(tools, "my-project", "gke-gpu", 4, "--dollars=100", f"--to={tmp_path}/site")
    assert "$2.26 an hour, or $99.98 in all" in done.stdout
    assert "--set=learner.end_hours=43.74" in learners_arguments(tmp_path / "site")
    poor = site(tools, "my-project", "gke-gpu", 4, "--dollars=1", f"--to={tmp_path}/poor")
    assert "more than --dollars" in poor.stderr

    done = site(tools, "my-project", "gke-gpu", 40, "--trial", f"--to={tmp_path}/trial")
    assert "4 g2-standard-8, as spot nodes, and ends after 10 minutes" in done.stdout
    assert "--set=learner.end_hours=0.167" in learners_arguments(tmp_path / "trial")
    assert run_variables(tmp_path / "trial")["RUN"] != run_variables(tmp_path / "site")["RUN"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_recipe_and_code_are_named_as_the_image_has_them(tools, tmp_path, encoding):
    root = shutil.copytree(K8S, tmp_path / "kosumi/k8s").parent
    shutil.copytree(ROOT / "kosumi/recipes", root / "kosumi/recipes")
    (own := root / "own").mkdir()
    (own / "base.toml").write_text('extends = "go5"\n[game]\nname = "four.py:Four"')
    text = 'extends = "base.toml"  # é\n[learner]\nloss = "losses.more:loss"\n'
    (own / "my #1.toml").write_text(text, encoding=encoding, newline="\r\n")

    def written(recipe):
        return site(tools, "my-project", "gke-cpu", 4, f"--recipe={recipe}", root=root)

    assert "Put it beside the recipe" in written("own/my #1.toml").stderr
    assert "go into the image" in written(ROOT / "examples/connect_four.toml").stderr
    (own / "four.py").touch()
    assert written("own/my #1.toml").returncode == 0
    assert run_variables(root / "k8s/site") == {
        "RUN": "gs://my-project-kosumi/gke-cpu-my--1",
        "RECIPE": "/own/my #1.toml",
        "KOSUMI_ALLOWED_GAMES": "/own/four.py:Four\nlosses.more:loss",
    }
    shutil.rmtree(root / "k8s/site")
    written("chess")
    assert "--build-arg EXTRAS=chess " in (root / "k8s/site/up.sh").read_text()


def test_an_image_that_fails_its_check_costs_nothing(tools, tmp_path):
    site(tools, "my-project", "gke-gpu", 3, f"--to={tmp_path}/site")
    up = subprocess.run(["bash", tmp_path / "site/up.sh"], env=tools | {"CHECK_STATUS": "2"})
    assert up.returncode == 2
    assert [each[:2] for each in calls(tmp_path)] == [["docker", "build"], ["docker", "run"]]


@pytest.mark.parametrize("overlay", ["gke-gpu", "gke-tpu-slice"])
def test_up_rolls_out_changed_code_and_only_that(control_plane, tools, tmp_path, overlay):
    site(tools, "my-project", overlay, 3, f"--to={tmp_path}/my site")
    cluster = tools | {"KUBECONFIG": str(control_plane.configuration), "HOME": str(tmp_path)}
    learners = ["--selector", f"{ROLE}=learner"]
    control_plane.kubectl("apply", "--filename", K8S / "base/namespace.yaml")
    for kinds in ("deployments,statefulsets", "replicasets,controllerrevisions", "pods"):
        control_plane.kubectl("-n", "kosumi", "delete", kinds, "--all")  # nothing collects garbage

    def up(code):
        said = output("bash", tmp_path / "my site/up.sh", env=cluster | {"CODE": code})
        assert "Still billed" in said.splitlines()[-4]
        image = [each[2] for each in calls(tmp_path) if each[1] == "push"][-1]
        objects = control_plane.get("kosumi", "deployments,secrets")
        actor = workloads(objects)["actor"]["spec"]
        assert (actor["replicas"], container(actor["template"])["image"]) == (3, image)

        def new_learners():
            found = control_plane.kubectl("-n", "kosumi", "get", "pods", *learners, "-o", "json")
            pods = json.loads(found)["items"]
            is_whole = len(pods) == (4 if overlay == "gke-tpu-slice" else 1)
            is_new = all(container(pod)["image"] == image for pod in pods)
            return is_whole and is_new and {pod["metadata"]["uid"] for pod in pods}

        pods = control_plane.processes.wait_until("the learner has the image", new_learners, 60)
        return of_kind(objects, "Secret")["token"]["data"]["token"], image, pods

    first, again, changed = up("old"), up("old"), up("new")
    assert first == again
    assert [old == new for old, new in zip(first, changed, strict=True)] == [True, False, False]
