"""Write k8s/site for a run on GKE, and say what it will cost and what quota it needs.

This needs only Python, and spends nothing. `bash k8s/site/up.sh` then starts the run.
"""

import argparse
import json
import math
import os
import re
import shlex
import shutil
import sys
import time
from pathlib import Path
from typing import NamedTuple

K8S = Path(__file__).resolve().parent
TOOLS = {
    "gcloud": "the Google Cloud CLI",
    "gke-gcloud-auth-plugin": "gcloud components install gke-gcloud-auth-plugin",
    "kubectl": "gcloud components install kubectl",
    "docker": "Docker, which builds the image",
    "tofu": "OpenTofu, or else Terraform",
    "openssl": "OpenSSL, which makes the token",
}
DISK_GB = 40  # as in infra/terraform/cluster.tf
PODS_ON_A_CPU_NODE = 7  # of one core each
FIXED_DOLLARS = 0.22  # an hour: the cluster's fee, its own node, and the NAT
SPOT_SHARE = 0.4  # of the list price. Google's discount is usually from 60 to 91%.


class Machine(NamedTuple):
    """A kind of node. Its price is an estimate, of the list price of an hour in us-central1."""

    name: str
    dollars: float
    cores: int
    chips: int = 0


MACHINES = {
    "cpu_nodes": Machine("t2d-standard-8", 0.34, cores=8),
    "gpu_nodes": Machine("g2-standard-8", 0.85, cores=8, chips=1),
    "tpu_nodes": Machine("ct5lp-hightpu-1t", 1.20, cores=0, chips=1),
    "slice": Machine("ct5lp-hightpu-4t", 4.80, cores=0, chips=4),
}
IMAGES = {
    "gke-cpu": "cpu",
    "gke-gpu-learner": "cuda",
    "gke-gpu": "cuda",
    "gke-tpu": "tpu",
    "gke-tpu-slice": "tpu",
}


def nodes_for(overlay: str, actors: int) -> dict[str, int]:
    """With accelerators each Pod takes a node. On CPUs the learner takes two cores."""
    return {
        "gke-cpu": {"cpu_nodes": math.ceil((actors + 3) / PODS_ON_A_CPU_NODE)},
        "gke-gpu-learner": {
            "gpu_nodes": 1,
            "cpu_nodes": math.ceil((actors + 1) / PODS_ON_A_CPU_NODE),
        },
        "gke-gpu": {"gpu_nodes": actors + 2},
        "gke-tpu": {"tpu_nodes": actors + 2},
        "gke-tpu-slice": {"tpu_nodes": actors + 1, "slice": 4},
    }[overlay]


def quotas(nodes: dict[str, int]) -> dict[str, int]:
    cores = sum(MACHINES[pool].cores * count for pool, count in nodes.items())
    chips = sum(MACHINES[pool].chips * nodes.get(pool, 0) for pool in ("tpu_nodes", "slice"))
    needed = {
        "CPUs, in the region": 6,  # the system pool may have three nodes
        "Preemptible CPUs, in the region": cores,
        "CPUs (all regions)": cores + 6,
        "Persistent Disk SSD (GB), in the region": DISK_GB * (sum(nodes.values()) + 3),
        "Preemptible NVIDIA L4 GPUs, in the region": nodes.get("gpu_nodes", 0),
        "GPUs (all regions)": nodes.get("gpu_nodes", 0),
        "Preemptible TPU v5 Lite PodSlice chips, in the region": chips,
    }
    return {name: amount for name, amount in needed.items() if amount}


def report(nodes: dict[str, int], hours: float) -> str:
    listed = sum(MACHINES[pool].dollars * count for pool, count in nodes.items())
    hourly = FIXED_DOLLARS + SPOT_SHARE * listed
    machines = " and ".join(f"{count} {MACHINES[pool].name}" for pool, count in nodes.items())
    return "\n".join(
        [
            f"The run takes {machines}, as spot nodes, and ends after {hours:g} hours.",
            f"An estimate: ${hourly:.2f} an hour, or ${hourly * hours:.2f} in all. After that, "
            f"${FIXED_DOLLARS:.2f} an hour until down.sh.",
            "It needs these quotas of the Compute Engine API:",
            *(f"  {amount:5}  {name}" for name, amount in quotas(nodes).items()),
        ]
    )


def yaml_path(folder: Path, site: Path) -> str:
    """Quote it as JSON does, which YAML reads, or a # or a colon in it would cut it short."""
    return json.dumps(os.path.relpath(folder, site.resolve()), ensure_ascii=False)


def files(asked: argparse.Namespace, tofu: str) -> dict[str, str]:
    nodes = {"cpu_nodes": 0} | nodes_for(asked.overlay, asked.actors)
    variables = {"project": f'"{asked.project}"', "zone": f'"{asked.zone}"'}
    variables |= {"tpu_slice": '"4x4"'} if nodes.pop("slice", 0) else {}
    repository = f"{asked.zone[:-2]}-docker.pkg.dev/{asked.project}/kosumi"
    kind = IMAGES[asked.overlay]
    values = vars(asked) | {
        "overlay_folder": yaml_path(K8S / "overlays" / asked.overlay, asked.to),
        "monitoring_folder": yaml_path(K8S / "components" / "monitoring", asked.to),
        "root": shlex.quote(str(K8S.parent)),
        "site": shlex.quote(str(asked.to.resolve())),
        "tofu": tofu,
        "registry": repository.partition("/")[0],
        "repository": repository,
        "accelerator": kind,
        "tag": f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}",
    }
    written = {
        path.stem: re.sub(r"@(\w+)@", lambda key: str(values[key[1]]), path.read_text("utf-8"))
        for path in (K8S / "templates").glob("*.in")
    }
    lines = (f"{key} = {value}\n" for key, value in (variables | nodes).items())
    return written | {"terraform.tfvars": "".join(lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", help="the id of a Google Cloud project with billing")
    parser.add_argument("overlay", choices=IMAGES)
    parser.add_argument("actors", type=int)
    parser.add_argument("--hours", type=float, default=4, help="after which the run ends")
    parser.add_argument("--zone", default="us-central1-a")
    parser.add_argument("--to", type=Path, default=K8S / "site", metavar="FOLDER")
    asked = parser.parse_args()
    tofu = next(filter(shutil.which, ("tofu", "terraform")), "tofu")
    if missing := [name for name in TOOLS if not shutil.which(name.replace("tofu", tofu))]:
        sys.exit("Install these first:" + "".join(f"\n  {name}: {TOOLS[name]}" for name in missing))
    for is_right, complaint in (
        (re.fullmatch("[a-z][a-z0-9-]{4,28}[a-z0-9]", asked.project), "Give the project's id."),
        (re.fullmatch("[a-z]+-[a-z]+[0-9]+-[a-z]", asked.zone), "Give a zone, and not a region."),
        (asked.actors >= 1, "A run needs an actor."),
        (0 < asked.hours <= 10**6, "--hours must be more than 0."),
        (not asked.to.exists(), f"{asked.to} exists. Edit it, or delete it first."),
    ):
        if not is_right:
            parser.error(complaint)
    asked.to.mkdir(parents=True)
    for name, text in files(asked, tofu).items():
        (asked.to / name).write_text(text, encoding="utf-8")
    print(report(nodes_for(asked.overlay, asked.actors), asked.hours))
    print(f"To start it: bash {shlex.quote(os.path.relpath(asked.to / 'up.sh'))}")


if __name__ == "__main__":
    main()
