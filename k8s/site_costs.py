"""The nodes that a run on GKE takes, their quotas, and an estimate of their price."""

import math
from typing import NamedTuple

PRICED_REGION = "us-central1"
OVERHEAD_HOURS = 0.5  # for which nodes are billed beyond the run: as they arrive, and as they leave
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
    """A spot node draws on the preemptible quota, or on the standard one if a project has none."""
    t2d, g2 = (MACHINES[pool].cores * nodes.get(pool, 0) for pool in ("cpu_nodes", "gpu_nodes"))
    chips = sum(MACHINES[pool].chips * nodes.get(pool, 0) for pool in ("tpu_nodes", "slice"))
    system = 6  # the system pool may have three nodes
    needed = {
        "CPUs, in the region": system + g2,
        "T2D CPUs, in the region": t2d,
        "Preemptible CPUs, in the region": t2d + g2,
        "CPUs (all regions)": system + t2d + g2,
        "Persistent Disk SSD (GB), in the region": DISK_GB * (sum(nodes.values()) + 3),
        "Preemptible NVIDIA L4 GPUs, in the region": nodes.get("gpu_nodes", 0),
        "GPUs (all regions)": nodes.get("gpu_nodes", 0),
        "Preemptible TPU v5 Lite PodSlice chips, in the region": chips,
    }
    return {name: amount for name, amount in needed.items() if amount}


def hourly_dollars(nodes: dict[str, int]) -> float:
    listed = sum(MACHINES[pool].dollars * count for pool, count in nodes.items())
    return FIXED_DOLLARS + SPOT_SHARE * listed


def hours_for(dollars: float, nodes: dict[str, int]) -> float:
    """Round down, to the hundredth. It is not positive if the overhead would take everything."""
    return math.floor(100 * (dollars / hourly_dollars(nodes) - OVERHEAD_HOURS)) / 100


def report(nodes: dict[str, int], hours: float, region: str) -> str:
    hourly = hourly_dollars(nodes)
    machines = " and ".join(f"{count} {MACHINES[pool].name}" for pool, count in nodes.items())
    length = f"{hours:g} hours" if hours >= 1 else f"{60 * hours:.0f} minutes"
    lines = [
        f"The run takes {machines}, as spot nodes, and ends after {length}.",
        f"An estimate: ${hourly:.2f} an hour, or ${hourly * (hours + OVERHEAD_HOURS):.2f} in all, "
        "with half an hour for the nodes to arrive and leave.",
    ]
    if region != PRICED_REGION:
        lines.append(
            f"Those are the prices of {PRICED_REGION}, and not of {region}. Look yours up: most "
            "regions cost more."
        )
    lines.append("It needs these quotas of the Compute Engine API:")
    lines += [f"  {amount:5}  {name}" for name, amount in quotas(nodes).items()]
    return "\n".join([*lines, still_billed(region)])


def still_billed(region: str) -> str:
    where = "" if region == PRICED_REGION else f" (at the prices of {PRICED_REGION})"
    return (
        f"Still billed after the run's end{where}:\n"
        f"  the cluster, its own node and its NAT: about ${24 * FIXED_DOLLARS:.2f} a day, "
        "until down.sh\n"
        "  the bucket and the images: about $0.02 and $0.10 a GB a month, until you delete them"
    )
