"""A real Kubernetes API server and its controllers on loopback. With no node, Pods stay Pending."""

import json
import secrets
import subprocess

import yaml

from tests.deploy.manifests import workloads
from tests.deploy.programs import free_port, output

CONTROLLERS = [
    "deployment",
    "replicaset",
    "statefulset",
    "serviceaccount",
    "persistentvolume-binder",
]


class ControlPlane:
    def __init__(self, processes):
        self.processes, self.folder = processes, processes.folder
        self.port = free_port()
        self.certificate, key = self.folder / "api.crt", self.folder / "api.key"
        make_certificate(self.certificate, key, "127.0.0.1")
        password = secrets.token_hex()
        (self.folder / "users.csv").write_text(f"{password},tests,1,system:masters\n")
        self.configuration = self.write_configuration("administrator", password)

        etcd = f"http://127.0.0.1:{free_port()}"
        self._start(
            "etcd",
            data_dir=self.folder / "etcd",
            listen_client_urls=etcd,
            advertise_client_urls=etcd,
            listen_peer_urls=f"http://127.0.0.1:{free_port()}",
        )
        self._start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",  # which would refuse a loopback address
            secure_port=self.port,
            service_cluster_ip_range="10.96.0.0/16",
            tls_cert_file=self.certificate,
            tls_private_key_file=key,
            token_auth_file=self.folder / "users.csv",
            authorization_mode="RBAC",
            service_account_issuer="tests",
            service_account_key_file=key,
            service_account_signing_key_file=key,
        )
        ready = [*self._kubectl(), "get", "--raw=/readyz"]
        processes.wait_until(
            "the API server is ready",
            lambda: subprocess.run(ready, capture_output=True, check=False).returncode == 0,
        )
        self._start(
            "kube-controller-manager",
            kubeconfig=self.configuration,
            controllers=",".join(CONTROLLERS),
            leader_elect="false",
            secure_port=0,
        )

    def start_scheduler(self):
        self._start(
            "kube-scheduler", kubeconfig=self.configuration, leader_elect="false", secure_port=0
        )

    def _start(self, program, **flags):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        self.processes.start(program, [program, *options])

    def write_configuration(self, user, token):
        server = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self.certificate),
        }
        path = self.folder / f"{user}.kubeconfig"
        configuration = {
            "clusters": [{"name": "loopback", "cluster": server}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "tests", "context": {"cluster": "loopback", "user": user}}],
            "current-context": "tests",
        }
        path.write_text(json.dumps(configuration))
        return path

    def _kubectl(self):
        return ["kubectl", f"--kubeconfig={self.configuration}", f"--cache-dir={self.folder}"]

    def kubectl(self, *arguments, text=None):
        return output(*self._kubectl(), "--warnings-as-errors", *arguments, input=text)

    def apply(self, objects):
        self.kubectl("apply", "--validate=strict", "--filename=-", text=yaml.safe_dump_all(objects))

    def get(self, namespace, kinds):
        return json.loads(self.kubectl("get", kinds, "-n", namespace, "-o", "json"))["items"]

    def wait_for_pods(self, namespace):
        """Return the Pods once every workload has all of its own."""

        def all_pods():
            objects = self.get(namespace, "deployments,statefulsets,pods")
            pods = [each for each in objects if each["kind"] == "Pod"]
            wanted = sum(each["spec"]["replicas"] for each in workloads(objects).values())
            return pods if len(pods) == wanted else None

        return self.processes.wait_until(f"{namespace} has its Pods", all_pods, seconds=60)

    def set_token(self, namespace):
        """Do what the manual says."""
        token = secrets.token_hex(32)
        patch = json.dumps({"stringData": {"token": token}})
        self.kubectl("-n", namespace, "patch", "secret", "token", "--patch", patch)
        return token


def make_certificate(certificate, key, address):
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests"]
    output(*request, "-addext", f"subjectAltName=IP:{address}", "-keyout", key, "-out", certificate)
