"""A stand-in for a node: it runs containers' command lines as processes on loopback.

Every container gets a loopback address of its own, so it keeps the ports that it was given. Only
addresses, paths, the recipe and the kind of device differ from what a cluster would run.
"""

import base64
import json
import random
import re
import signal
import urllib.error
import urllib.request

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.commands import COMMAND, environment
from tests.deploy.manifests import container, has_labels, may_connect, of_kind
from tests.tiny import SETTINGS

TINY_RECIPE = ["--recipe=go5", *(f"--set={setting}" for setting in SETTINGS)]
PEER_OPTION = re.compile(r"(--learner|--coordinator)=(.+):(\d+)")


def loopback_addresses(names):
    network = f"127.{random.randrange(1, 255)}.{random.randrange(1, 255)}"
    return {name: f"{network}.{number}" for number, name in enumerate(names, 1)}


def start_container(processes, name, arguments, variables, address, mounts, find_peer):
    """`mounts` maps a path in the container to a folder. `find_peer` stands in for DNS."""

    def localised(argument):
        if argument.startswith("--recipe="):
            return TINY_RECIPE
        if peer := PEER_OPTION.fullmatch(argument):
            return [f"{peer[1]}={find_peer(peer[2], int(peer[3]))}"]
        for path, folder in mounts.items():
            if (found := re.fullmatch(f"(--[a-z-]+=)?{path}(/.*)", argument)) is not None:
                return [f"{found[1] or ''}{folder}{found[2]}"]
        assert not re.match("(--[a-z-]+=)?/", argument), f"no volume holds {argument}"
        return [argument.replace("=0.0.0.0:", f"={address}:")]

    command = [*COMMAND, *(each for argument in arguments for each in localised(argument))]
    variables = environment() | variables | {"JAX_PLATFORMS": "cpu"}
    processes.start(name, command, env=variables, cwd=processes.folder)


def stop_containers(processes, names, seconds):
    """Send SIGTERM to all at once, as a preemption does, and return their exit statuses."""
    for name in names:
        processes.running[name].send_signal(signal.SIGTERM)
    return {name: processes.running[name].wait(seconds) for name in names}


def get(url, token=None):
    """Return the status and the body, or two Nones if nothing listens."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers), timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()
    except urllib.error.URLError:
        return None, None


class Node:
    """Runs the Pods that the control plane has made in one namespace."""

    def __init__(self, control_plane, namespace, processes):
        self.control_plane, self.namespace, self.processes = control_plane, namespace, processes
        self.pods = of_kind(control_plane.wait_for_pods(namespace), "Pod")
        self.addresses = loopback_addresses(self.pods)

    def start(self, name, extra_variables):
        pod = self.pods[name]
        objects = self.control_plane.get(
            self.namespace, "configmaps,secrets,services,networkpolicies"
        )
        variables = self._variables(pod, objects)
        arguments = [
            re.sub(r"\$\((\w+)\)", lambda found: variables[found[1]], argument)
            for argument in container(pod)["args"]
        ]
        start_container(
            self.processes,
            name,
            arguments,
            variables | extra_variables | self._service_account(pod),
            self.addresses[name],
            self.mount(name),
            lambda host, port: self._find_peer(pod, objects, host, port),
        )
        status = json.dumps({"status": {"phase": "Running", "podIP": self.addresses[name]}})
        patch = ["patch", "pod", name, "--subresource=status", "--patch", status]
        self.control_plane.kubectl("-n", self.namespace, *patch)

    def _service_account(self, pod):
        if not pod["spec"]["automountServiceAccountToken"]:
            return {}
        account, plane = pod["spec"]["serviceAccountName"], self.control_plane
        (folder := self.processes.folder / f"{account}-account").mkdir(exist_ok=True)
        token = plane.kubectl("-n", self.namespace, "create", "token", account).strip()
        files = {
            "token": token,
            "namespace": self.namespace,
            "ca.crt": plane.certificate.read_text(),
        }
        for name, text in files.items():
            (folder / name).write_text(text)
        server = {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": str(plane.port),
        }
        return server | {"KOSUMI_SERVICE_ACCOUNT": str(folder)}

    def _variables(self, pod, objects):
        variables = {}
        for source in container(pod).get("envFrom", []):
            variables |= of_kind(objects, "ConfigMap")[source["configMapRef"]["name"]]["data"]
        for variable in container(pod).get("env", []):
            if "value" in variable:
                variables[variable["name"]] = variable["value"]
            elif source := variable["valueFrom"].get("secretKeyRef"):
                data = of_kind(objects, "Secret")[source["name"]]["data"][source["key"]]
                variables[variable["name"]] = base64.b64decode(data).decode()
            else:
                field = variable["valueFrom"]["fieldRef"]["fieldPath"]
                label = re.fullmatch(r"metadata\.labels\['(.+)'\]", field)[1]
                variables[variable["name"]] = pod["metadata"]["labels"][label]
        return variables

    def mount(self, name):
        """Fill a folder for each of the Pod's volumes, and return them by their paths in it."""
        objects = self.control_plane.get(self.namespace, "configmaps,secrets,pvc")
        folders = {}
        for volume in self.pods[name]["spec"]["volumes"]:
            folder, files = self.processes.folder / name / volume["name"], {}
            if claim := volume.get("persistentVolumeClaim"):
                assert claim["claimName"] in of_kind(objects, "PersistentVolumeClaim")
                folder = self.processes.folder / claim["claimName"]
            elif source := volume.get("configMap"):
                files = of_kind(objects, "ConfigMap")[source["name"]]["data"]
            elif source := volume.get("secret"):
                data = of_kind(objects, "Secret")[source["secretName"]]["data"]
                files = {
                    item["path"]: base64.b64decode(data[item["key"]]).decode()
                    for item in source["items"]
                }
            folder.mkdir(parents=True, exist_ok=True)
            for path, text in files.items():
                (folder / path).write_text(text)
            folders[volume["name"]] = folder
        mounts = container(self.pods[name])["volumeMounts"]
        return {mount["mountPath"]: folders[mount["name"]] for mount in mounts}

    def _find_peer(self, source, objects, host, port):
        """Follow SERVICE or POD.SERVICE to the one Pod behind it, if the policies allow."""
        hostname, _, service_name = host.rpartition(".")
        service = of_kind(objects, "Service")[service_name]["spec"]
        behind = [pod for pod in self.pods.values() if has_labels(pod, service["selector"])]
        if hostname:
            assert service["clusterIP"] == "None"
            assert service["publishNotReadyAddresses"]
            (pod,) = [each for each in behind if each["spec"]["hostname"] == hostname]
            assert pod["spec"]["subdomain"] == service_name
        else:
            (pod,) = behind
            (target,) = [each["targetPort"] for each in service["ports"] if each["port"] == port]
            port = self._port(pod, target)
        assert may_connect(objects, source, pod, port)
        return f"{self.addresses[pod['metadata']['name']]}:{port}"

    def _port(self, pod, name):
        return {port["name"]: port["containerPort"] for port in container(pod)["ports"]}[name]

    def passes(self, name, kind):
        """Make one probe as the kubelet does: in plaintext and with no token."""
        probe = container(self.pods[name])[kind]
        target = f"{self.addresses[name]}:{probe['grpc']['port']}"
        request = health_pb2.HealthCheckRequest(service=probe["grpc"]["service"])
        with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
            try:
                reply = health_pb2_grpc.HealthStub(channel).Check(request, probe["timeoutSeconds"])
            except grpc.RpcError:
                return False
        return reply.status == reply.SERVING

    def metrics(self, name, token):
        port = self._port(self.pods[name], "metrics")
        return get(f"http://{self.addresses[name]}:{port}/metrics", token)
