"""The containers' own command lines and environments form clusters that train."""

import contextlib
import json
import os
import re
import secrets
from urllib.parse import urlencode

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.harness.fake_gcs import BUCKET, FakeGcs
from benchmarks.harness.minio import CREDENTIALS
from infra.run.layout import Run
from kosumi.recipes.composing import load_recipe
from learner.window.memory import WINDOW_SHARE
from tests import tiny
from tests.commands import kosumi
from tests.deploy.control_plane import make_certificate
from tests.deploy.manifests import K8S, OVERLAYS, ROLE, container, of_kind, render, workloads
from tests.deploy.node import Node, get, loopback_addresses, start_container, stop_containers
from tests.deploy.programs import ROOT, free_port, output

MONITORING = K8S / "components" / "monitoring"
TWO_HOSTS = """
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: learner, namespace: kosumi}
spec:
  replicas: 2
  template: {spec: {containers: [{name: kosumi, env: [{name: HOSTS, value: "2"}]}]}}
"""


class Cluster:
    """The roles of one namespace, started and ready."""

    def __init__(self, control_plane, namespace, processes, objects, variables, tls=False):
        control_plane.apply(objects)
        self.token = control_plane.set_token(namespace)
        self.processes = processes
        self.node = node = Node(control_plane, namespace, processes)
        self.roles = {
            name: pod["metadata"]["labels"][ROLE]
            for name, pod in node.pods.items()
            if ROLE in pod["metadata"]["labels"]
        }
        self.learner, *self.other_hosts = self.named("learner")
        if tls:
            self._issue_certificate()

        # Until a learner creates the run the others can only wait, alive and not ready.
        for name in (waiting := self.roles.keys() - self.named("learner")):
            node.start(name, variables)
        for name in waiting:
            self._wait_for_probe(name, "startupProbe")
            assert node.passes(name, "livenessProbe")
            assert not node.passes(name, "readinessProbe")
        for name in self.named("learner"):
            node.start(name, variables)
        for name in self.named("learner"):
            self._wait_for_probe(name, "startupProbe")
        for name in self.roles.keys() - self.other_hosts:
            self._wait_for_probe(name, "readinessProbe")

    def named(self, role):
        return sorted(name for name in self.roles if self.roles[name] == role)

    def _issue_certificate(self):
        certificate, key = self.processes.folder / "tls.crt", self.processes.folder / "tls.key"
        make_certificate(certificate, key, self.node.addresses[self.learner])
        files = [f"--from-file={each}" for each in (certificate, key, f"ca.crt={certificate}")]
        create = ["create", "secret", "generic", "learner-tls", *files]
        self.node.control_plane.kubectl("-n", self.node.namespace, *create)

    def _wait_for_probe(self, name, kind):
        self.processes.wait_until(f"{name} passes {kind}", lambda: self.node.passes(name, kind))

    def families(self, name):
        status, text = self.node.metrics(name, self.token)
        assert status == 200
        return list(text_string_to_metric_families(text))

    def wait_for_count(self, name, metric):
        def counted():
            samples = (sample for family in self.families(name) for sample in family.samples)
            return any(sample.name == metric and sample.value > 0 for sample in samples)

        self.processes.wait_until(f"{metric} rises", counted)

    def check_that_it_trains(self):
        self.wait_for_count(self.learner, "kosumi_learner_games_total")
        self.wait_for_count(self.learner, "kosumi_learner_steps_total")
        self.wait_for_count(*self.named("evaluator"), "kosumi_evaluator_games_total")
        (dashboard,) = self.named("dashboard")
        overview = f"http://{self.node.addresses[dashboard]}:8600/api/runs/0"
        self.processes.wait_until(  # it reads the count from the learner's next heartbeat
            "the dashboard counts games", lambda: json.loads(get(overview, self.token)[1])["games"]
        )
        assert get(overview)[0] == 401
        for name in self.roles:
            assert self.node.passes(name, "livenessProbe")
            assert self.node.metrics(name, self.token)[0] == 200
            assert self.node.metrics(name, token=None)[0] == 401

    def check_that_it_ends(self, run):
        """Give it an end that it has passed. Its roles must exit, and be scaled to nothing."""
        tiny.revise(run, "learner.end_steps=1")
        for name in self.named("learner") + self.named("evaluator"):
            assert self.processes.running[name].wait(240) == 0, self.processes.logs()

        def replicas():
            found = self.node.control_plane.get(self.node.namespace, "deployments,statefulsets")
            return {name: each["spec"]["replicas"] for name, each in workloads(found).items()}

        tiny.eventually(lambda: not replicas()["learner"])
        assert {name for name, count in replicas().items() if count} == {"dashboard", "release"}
        self.check_that_it_stops()

    def check_that_it_stops(self):
        grace = self.node.pods[self.learner]["spec"]["terminationGracePeriodSeconds"]
        statuses = stop_containers(self.processes, self.roles, grace)
        assert statuses == dict.fromkeys(self.roles, 0), self.processes.logs()
        log = self.processes.log(self.learner)
        assert json.loads(log.splitlines()[-1])
        assert self.token not in log


# The other two have the command lines and the variables of these.
@pytest.mark.parametrize("overlay", ["gke-cpu", "gke-gpu-learner", "gke-tpu-slice"])
def test_a_gke_overlay_trains_in_a_bucket_and_ends(control_plane, processes, overlay, monkeypatch):
    namespace, run = f"{overlay}-trains", f"gs://{BUCKET}/run"
    objects = render(
        overlay,
        namespace=namespace,
        patches=[{"patch": TWO_HOSTS}] if overlay == "gke-tpu-slice" else [],
        configMapGenerator=[{"name": "run", "behavior": "merge", "literals": [f"RUN={run}"]}],
    )
    with FakeGcs() as gcs:
        variables = {"STORAGE_EMULATOR_HOST": gcs.url}
        cluster = Cluster(control_plane, namespace, processes, objects, variables)
        cluster.check_that_it_trains()
        if overlay == "gke-cpu":
            cluster.check_that_it_stops()
        else:
            monkeypatch.setenv("STORAGE_EMULATOR_HOST", gcs.url)
            cluster.check_that_it_ends(Run(run))
    assert any(name.startswith("run/games/") for name in gcs.objects)
    assert not gcs.requests["other"], "the roles are granted nothing but objects"


def test_the_s3_overlay_trains_with_no_key_in_its_actors(
    control_plane, processes, minio, s3_location
):
    endpoint = minio.variables["AWS_ENDPOINT_URL"]
    literals = [f"RUN={s3_location}", f"AWS_ENDPOINT_URL={endpoint}"]
    settings = [{"name": "run", "behavior": "merge", "literals": literals}]
    objects = render("s3", namespace="s3-trains", configMapGenerator=settings)
    of_kind(objects, "Secret")["s3"]["stringData"] = dict(
        zip(("id", "secret"), CREDENTIALS.values(), strict=True)
    )
    with pytest.MonkeyPatch.context() as patch:  # so that only the Pods' own key can work
        patch.setenv("AWS_SECRET_ACCESS_KEY", "not-the-secret")
        cluster = Cluster(control_plane, "s3-trains", processes, objects, {})
    cluster.check_that_it_trains()
    assert "AWS_" not in json.dumps(container(cluster.node.pods[cluster.named("actor")[0]]))
    cluster.check_that_it_ends(Run(s3_location))


def test_a_shared_volume_trains_with_tls_while_prometheus_watches(control_plane, processes):
    objects = render("shared-volume", ["tls", "monitoring", "autoscaling"], namespace="watched")
    cluster = Cluster(control_plane, "watched", processes, objects, {}, tls=True)
    query = start_prometheus(cluster.node)
    cluster.check_that_it_trains()

    def roles_scraped():
        return sorted(series["metric"]["role"] for series in query("max_over_time(up[1h]) == 1"))

    processes.wait_until(
        "every role is scraped", lambda: roles_scraped() == sorted(cluster.roles.values()), 60
    )
    suffixes = {"counter": "_total", "histogram": "_bucket"}
    exported = {
        family.name + suffixes.get(family.type, "")
        for name in cluster.roles
        for family in cluster.families(name)
    }
    expressions = [*alert_expressions(), *dashboard_expressions(), autoscaler_expression(objects)]
    named = set(re.findall(r"\b(?:kosumi|process)_\w+", " ".join(expressions)))
    assert named - exported == set()

    for expression in [*dashboard_expressions(), autoscaler_expression(objects)]:
        if re.search("strength_elo|reference_elo", expression):  # 5x5 has no ladder
            continue
        asked = expression.replace("$namespace", "watched").replace("$__rate_interval", "1m")
        processes.wait_until(f"{asked} has data", lambda asked=asked: query(asked), 30)
    (wanted,) = query(autoscaler_expression(objects).replace("$namespace", "watched"))
    assert float(wanted["value"][1]) >= 1
    cluster.check_that_it_stops()


def start_prometheus(node):
    """Run the component's Prometheus, with its own service account. Return a way to query it."""
    (name,) = [name for name in node.pods if name.startswith("prometheus")]
    pod, mounts = node.pods[name], node.mount(name)
    account = pod["spec"]["serviceAccountName"]
    token = node.control_plane.kubectl("-n", node.namespace, "create", "token", account).strip()

    def localised(text):
        for path, folder in mounts.items():
            text = re.sub(f"(?<=[= ]){path}", str(folder), text)
        return text

    path = mounts["/etc/prometheus"] / "prometheus.yaml"
    settings = yaml.safe_load(localised(path.read_text()))
    settings["global"]["scrape_interval"] = "2s"
    settings["scrape_configs"][0]["kubernetes_sd_configs"][0] |= {
        "kubeconfig_file": str(node.control_plane.write_configuration(account, token)),
        "namespaces": {"names": [node.namespace]},
    }
    path.write_text(yaml.safe_dump(settings))
    address = f"127.0.0.1:{free_port()}"
    arguments = [
        localised(each).replace("0.0.0.0:9090", address) for each in container(pod)["args"]
    ]
    node.processes.start(name, ["prometheus", *arguments])
    ready = f"http://{address}{container(pod)['readinessProbe']['httpGet']['path']}"
    node.processes.wait_until("Prometheus is ready", lambda: get(ready)[0] == 200)

    def query(expression):
        status, body = get(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        assert status == 200, body
        return json.loads(body)["data"]["result"]

    return query


def alert_expressions():
    groups = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
    return [rule["expr"] for group in groups for rule in group["rules"]]


def dashboard_expressions():
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]


def autoscaler_expression(objects):
    """The query that the adapter makes for the autoscaler."""
    (metric,) = of_kind(objects, "HorizontalPodAutoscaler")["actor"]["spec"]["metrics"]
    values = yaml.safe_load((K8S / "components/autoscaling/adapter-values.yaml").read_text())
    rules = {rule["seriesQuery"]: rule["metricsQuery"] for rule in values["rules"]["external"]}
    series = metric["external"]["metric"]["name"]
    query = rules[series].replace("<<.Series>>", series)
    return query.replace("<<.LabelMatchers>>", 'namespace="$namespace"')


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_an_overlay_has_the_devices_and_the_memory_for_its_recipe(overlay):
    objects = render(overlay)
    (settings,) = of_kind(objects, "ConfigMap").values()
    recipe = load_recipe(settings["data"]["RECIPE"])

    def limits(role):
        return container(workloads(objects)[role]["spec"]["template"])["resources"]["limits"]

    def devices(role):
        hosts = workloads(objects)[role]["spec"].get("replicas", 1)
        return hosts * limits(role).get("google.com/tpu", 1)

    assert recipe.learner.batch_size % devices("learner") == 0
    assert recipe.actor.lanes % devices("actor") == 0
    game = recipe.game
    window = recipe.learner.window_games * game.size**2 * game.sizes.position_bytes
    assert window <= WINDOW_SHARE * int(limits("learner")["memory"].removesuffix("Gi")) * 2**30


def test_a_slice_agrees_with_itself_about_its_size():
    learner = workloads(render("gke-tpu-slice"))["learner"]["spec"]
    pod, hosts = learner["template"], learner["replicas"]
    variables = {each["name"]: each.get("value") for each in container(pod)["env"]}
    width, height = pod["spec"]["nodeSelector"]["cloud.google.com/gke-tpu-topology"].split("x")
    assert (
        int(width) * int(height) == hosts * container(pod)["resources"]["limits"]["google.com/tpu"]
    )
    assert variables["HOSTS"] == str(hosts)
    names = [f"learner-{index}.{learner['serviceName']}" for index in range(hosts)]
    assert variables["TPU_WORKER_HOSTNAMES"].split(",") == names


def compose_services(token):
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format=json"]
    variables = {"PATH": os.environ["PATH"], "KOSUMI_TOKEN": token}
    return json.loads(output(*command, cwd=ROOT, env=variables))["services"]


def test_compose_needs_a_token():
    with pytest.raises(AssertionError, match="put a random token"):
        compose_services(token="")


def test_compose_trains(processes):
    services = compose_services(token := secrets.token_hex())
    addresses = loopback_addresses(services)
    (processes.folder / "runs").mkdir()
    for name, service in services.items():
        start_container(
            processes,
            name,
            service["command"],
            service["environment"],
            addresses[name],
            {each["target"]: processes.folder / each["source"] for each in service["volumes"]},
            lambda host, port: f"{addresses[host]}:{port}",
        )

    def trained():
        with contextlib.suppress(json.JSONDecodeError):  # until the run exists
            return json.loads(kosumi("status", processes.folder / "runs/go9", "--json").stdout)[
                "steps"
            ]

    processes.wait_until("the learner steps", trained)
    page = f"http://{addresses['dashboard']}:8600/"
    processes.wait_until("the dashboard answers", lambda: get(page, token)[0] == 200)
    assert stop_containers(processes, services, seconds=15) == dict.fromkeys(services, 0)
