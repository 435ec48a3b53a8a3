"""Write k8s/site for a run on GKE, and say what it will cost and what quota it needs.

This needs only Python, and spends nothing. `bash k8s/site/up.sh` then starts the run.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from k8s import site_recipe
from k8s.site_costs import hours_for, nodes_for, report, still_billed

K8S = Path(__file__).resolve().parent
TOOLS = {
    "gcloud": "the Google Cloud CLI",
    "gke-gcloud-auth-plugin": "gcloud components install gke-gcloud-auth-plugin",
    "kubectl": "gcloud components install kubectl",
    "docker": "Docker, which builds the image",
    "tofu": "OpenTofu, or else Terraform",
    "openssl": "OpenSSL, which makes the token",
}
DEFAULT_HOURS, TRIAL_HOURS, TRIAL_ACTORS = 4, 0.167, 2
IMAGES = {
    "gke-cpu": "cpu",
    "gke-gpu-learner": "cuda",
    "gke-gpu": "cuda",
    "gke-tpu": "tpu",
    "gke-tpu-slice": "tpu",
}


def yaml_path(folder: Path, site: Path) -> str:
    """Quote it as JSON does, which YAML reads, or a # or a colon in it would cut it short."""
    return json.dumps(os.path.relpath(folder, site.resolve()), ensure_ascii=False)


def run_variables(asked: argparse.Namespace) -> dict[str, str]:
    """Give what every Pod is told. A trial, and each recipe, has a run of its own."""
    name, variables = asked.overlay, {}
    if recipe := asked.recipe:
        name += "-" + re.sub(r"[^\w-]", "-", Path(recipe.name).stem)
        variables["RECIPE"] = recipe.name
        if recipe.allowed:
            variables["KOSUMI_ALLOWED_GAMES"] = "\n".join(recipe.allowed)
    if asked.trial:
        name += "-trial"
    return {"RUN": f"gs://{asked.project}-kosumi/{name}", **variables}


def files(asked: argparse.Namespace, tofu: str) -> dict[str, str]:
    nodes = {"cpu_nodes": 0} | nodes_for(asked.overlay, asked.actors)
    variables = {"project": f'"{asked.project}"', "zone": f'"{asked.zone}"'}
    variables |= {"tpu_slice": '"4x4"'} if nodes.pop("slice", 0) else {}
    repository = f"{asked.region}-docker.pkg.dev/{asked.project}/kosumi"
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
        "extras": asked.recipe.extras if asked.recipe else "",
        "literals": "\n".join(
            f"      - {json.dumps(f'{name}={value}', ensure_ascii=False)}"
            for name, value in run_variables(asked).items()
        ),
        "still_billed": still_billed(asked.region),
    }
    written = {
        path.stem: re.sub(r"@(\w+)@", lambda key: str(values[key[1]]), path.read_text("utf-8"))
        for path in (K8S / "templates").glob("*.in")
    }
    lines = (f"{key} = {value}\n" for key, value in (variables | nodes).items())
    return written | {"terraform.tfvars": "".join(lines)}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", help="the id of a Google Cloud project with billing")
    parser.add_argument("overlay", choices=IMAGES)
    parser.add_argument("actors", type=int)
    parser.add_argument("--recipe", metavar="NAME|own/FILE", help="by default the overlay's")
    end = parser.add_mutually_exclusive_group()
    end.add_argument("--hours", type=float, default=DEFAULT_HOURS, help="after which the run ends")
    end.add_argument("--dollars", type=float, help="end when the estimate reaches this")
    end.add_argument("--trial", action="store_true", help="ten minutes, with two actors at most")
    parser.add_argument("--zone", default="us-central1-a")
    parser.add_argument("--to", type=Path, metavar="FOLDER", help="k8s/site, or k8s/trial")
    asked = parser.parse_args()
    asked.to = asked.to or K8S / ("trial" if asked.trial else "site")
    asked.region = asked.zone[:-2]
    if asked.trial:
        asked.hours, asked.actors = TRIAL_HOURS, min(asked.actors, TRIAL_ACTORS)
    for is_right, complaint in (
        (re.fullmatch("[a-z][a-z0-9-]{4,28}[a-z0-9]", asked.project), "Give the project's id."),
        (re.fullmatch("[a-z]+-[a-z]+[0-9]+-[a-z]", asked.zone), "Give a zone, and not a region."),
        (asked.actors >= 1, "A run needs an actor."),
        (0 < asked.hours <= 10**6, "--hours must be more than 0."),
        (asked.dollars is None or 0 < asked.dollars <= 10**6, "--dollars must be more than 0."),
        (not asked.to.exists(), f"{asked.to} exists. Edit it, or delete it first."),
    ):
        if not is_right:
            parser.error(complaint)
    if asked.dollars:
        asked.hours = hours_for(asked.dollars, nodes_for(asked.overlay, asked.actors))
        if asked.hours <= 0:
            parser.error("Starting those nodes would cost more than --dollars. Use fewer actors.")
    try:
        asked.recipe = asked.recipe and site_recipe.read(asked.recipe)
    except ValueError as error:
        parser.error(str(error))
    return asked


def main() -> None:
    asked = read_arguments()
    tofu = next(filter(shutil.which, ("tofu", "terraform")), "tofu")
    if missing := [name for name in TOOLS if not shutil.which(name.replace("tofu", tofu))]:
        sys.exit("Install these first:" + "".join(f"\n  {name}: {TOOLS[name]}" for name in missing))
    asked.to.mkdir(parents=True)
    for name, text in files(asked, tofu).items():
        (asked.to / name).write_text(text, encoding="utf-8")
    print(report(nodes_for(asked.overlay, asked.actors), asked.hours, asked.region))
    print(f"To start it: bash {shlex.quote(os.path.relpath(asked.to / 'up.sh'))}")


if __name__ == "__main__":
    main()
