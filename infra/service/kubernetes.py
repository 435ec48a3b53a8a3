"""The one request that Kosumi makes of Kubernetes: scaling a role in its namespace to nothing."""

import os
from http import HTTPStatus
from pathlib import Path

import requests

from infra.errors import UserError

ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount"
KINDS = "deployments", "statefulsets"  # a learner on several hosts is of the second
TIMEOUT_SECONDS = 30


class Workloads:
    """The workloads beside this Pod, through its service account."""

    def __init__(self) -> None:
        self._account = Path(os.environ.get("KOSUMI_SERVICE_ACCOUNT", ACCOUNT_FOLDER))
        host, port = (os.environ.get(f"KUBERNETES_SERVICE_{key}") for key in ("HOST", "PORT"))
        if not host or not (self._account / "token").exists():
            raise UserError("--kubernetes is for a Pod that has a service account's token.")
        server = f"[{host}]" if ":" in host else host
        namespace = (self._account / "namespace").read_text()
        self._url = f"https://{server}:{port}/apis/apps/v1/namespaces/{namespace}"

    def scale_to_nothing(self, name: str) -> None:
        """Raises OSError if it fails. A workload that does not exist costs nothing already."""
        headers = {
            "Authorization": f"Bearer {(self._account / 'token').read_text()}",  # which is renewed
            "Content-Type": "application/merge-patch+json",
        }
        with requests.Session() as session:
            session.trust_env = False  # no proxy stands between a Pod and its cluster
            for kind in KINDS:
                answer = session.patch(
                    f"{self._url}/{kind}/{name}/scale",
                    json={"spec": {"replicas": 0}},
                    headers=headers,
                    verify=str(self._account / "ca.crt"),
                    timeout=TIMEOUT_SECONDS,
                )
                if answer.status_code != HTTPStatus.NOT_FOUND:
                    return answer.raise_for_status()
        return None
