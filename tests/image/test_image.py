"""The image that .ci/check-image has built, run as the rendered Pods say and with no daemon."""

import json
import os
import re
import secrets
from pathlib import Path

import pytest

from benchmarks.harness.link import Link
from infra.run.layout import Run
from tests.deploy.manifests import container, of_kind, render, workloads
from tests.deploy.programs import Processes, output
from tests.deploy.test_site import checks_of, site, tools  # noqa: F401
from tests.tiny import SETTINGS

GAME = "/own/connect_four.py:ConnectFour"


class Image:
    def __init__(self, folder):
        self.root = Path((folder / "root-path").read_text().strip())
        self.config = json.loads((folder / "image.json").read_text())["OCIv1"]["config"]

    def command(self, arguments, mounts, variables=None, user=None):
        """`mounts` are bwrap's options. The root is read-only, and no capability is left."""
        variables = dict(each.split("=", 1) for each in self.config["Env"]) | (variables or {})
        uid, gid = user or self.config["User"].split(":")
        sandbox = ["bwrap", "--die-with-parent", "--unshare-pid", "--clearenv"]
        for entry in self.root.iterdir():  # one by one, so that mounts can go beside them
            if entry.is_symlink():
                sandbox += ["--symlink", entry.readlink(), f"/{entry.name}"]
            else:
                sandbox += ["--ro-bind", entry, f"/{entry.name}"]
        sandbox += ["--proc", "/proc", "--dev", "/dev", *mounts, "--remount-ro", "/"]
        sandbox += ["--chdir", self.config["WorkingDir"]]
        for name, value in ({"HOME": "/tmp"} | variables).items():
            sandbox += ["--setenv", name, value]
        drop = ["setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups", "--no-new-privs"]
        return [*sandbox, *drop, "--bounding-set=-all", "--inh-caps=-all", *arguments]

    def run(self, *arguments):
        """As `docker run --network none --read-only --tmpfs /tmp` would."""
        mounts = ["--unshare-net", "--perms", "1777", "--tmpfs", "/tmp"]
        return output(*self.command(arguments, mounts))


@pytest.fixture(scope="module")
def image():
    return Image(Path(os.environ["KOSUMI_IMAGE"]))


def test_it_runs_as_a_plain_user_and_holds_no_secret(image):
    assert image.run("id", "-u") == "10001\n"
    assert image.run("sh", "-c", "touch /a /opt/a /runs/a /own/a 2>&1 | wc -l") == "4\n"
    assert image.run("ls", "-A", "/own").split() == ["connect_four.py", "connect_four.toml"]
    assert not list(image.root.rglob(".env"))
    image.run("python3", "-c", "import obstore")


def test_it_passes_the_checks_of_up(image, tools, tmp_path):  # noqa: F811
    site(tools, "my-project", "gke-cpu", 2, f"--to={tmp_path}/site")
    plan, training = checks_of(tmp_path / "site/up.sh", tools, tmp_path)
    image.run(*image.config["Entrypoint"], *plan)
    assert "learner.end_steps = 20" in image.run(*image.config["Entrypoint"], *training)


def pod_command(image, pod, variables, folder, claims, token):
    """Give the command of a Pod's container, with a folder for each of its volumes."""
    security, own = pod["spec"]["securityContext"], container(pod)
    assert own["securityContext"]["readOnlyRootFilesystem"]
    mounts = ["--ro-bind", claims / "hosts", "/etc/hosts"]
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    for mount in own["volumeMounts"]:
        volume = volumes[mount["name"]]
        claim = volume.get("persistentVolumeClaim")
        source = claims / claim["claimName"] if claim else folder / mount["name"]
        source.mkdir(parents=True, exist_ok=True)
        os.chown(source, 0, security["fsGroup"])  # as the kubelet leaves a volume
        source.chmod(0o2775)
        if secret := volume.get("secret"):
            (file := source / secret["items"][0]["path"]).write_text(token)
            file.chmod(secret["defaultMode"])
        mounts += ["--dir", Path(mount["mountPath"]).parent]
        mounts += ["--ro-bind" if mount.get("readOnly") else "--bind", source, mount["mountPath"]]
    variables = variables | {each["name"]: each["value"] for each in own["env"]}
    arguments = [re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], a) for a in own["args"]]
    user = security["runAsUser"], security["runAsGroup"]
    return image.command([*image.config["Entrypoint"], *arguments], mounts, variables, user)


def test_its_pods_train_a_users_game_on_one_volume_until_a_promotion(image, tmp_path):
    literals = ["RUN=/runs/four", "RECIPE=/own/connect_four.toml", f"KOSUMI_ALLOWED_GAMES={GAME}"]
    additions = [
        {"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": f"--set={each}"}
        for each in (*SETTINGS, "evaluator.noise=true")
    ]
    objects = render(
        "one-volume",
        configMapGenerator=[{"name": "run", "behavior": "merge", "literals": literals}],
        patches=[
            {"target": {"kind": "Deployment", "name": "learner"}, "patch": json.dumps(additions)}
        ],
    )
    (settings,) = of_kind(objects, "ConfigMap").values()
    names, token = ("learner", "evaluator", "actor-1", "actor-2"), secrets.token_hex()
    with Link(len(names)) as link, Processes(tmp_path) as processes:
        (tmp_path / "hosts").write_text(f"127.0.0.1 localhost\n{link.addresses[0]} learner\n")
        for name, within in zip(names, link.within, strict=True):
            pod = workloads(objects)[name.partition("-")[0]]["spec"]["template"]
            command = pod_command(image, pod, settings["data"], tmp_path / name, tmp_path, token)
            processes.start(name, [*within, *command])

        def all_play_a_promoted_network():
            logs = map(processes.log, names[2:])
            return all(re.search("Playing with network [1-9]", log) for log in logs)

        processes.wait_until("both actors have a new champion", all_play_a_promoted_network, 900)
    run = Run(str(tmp_path / "runs/four"))
    assert run.standings().totals.champion > 0
    assert {each.stat().st_uid for each in run.store.root.rglob("*")} == {10001}
