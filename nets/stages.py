"""The `[growth]` section of a recipe: what a run makes larger as it goes on.

A small network with a short search learns fastest at first, and stops learning soonest. Stages are
counted in training steps, so they suit a run that has no end, or is extended later.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from infra.run.sections import Sections, read_section
from nets.file import NetworkFile

SECTION_OF = {
    "komi_spread": "game",
    "handicap_share": "game",
    "fork_share": "game",
    "blocks": "network",
    "channels": "network",
    "simulations": "search",
    "least_value_range": "search",
    "settled_value": "search",
    "samples_per_position": "learner",
    "score_in_search": "learner",
    "average_steps": "learner",
}


@dataclass(frozen=True)
class Stage:
    """Least values for some settings, from the first candidate at or after `step`."""

    step: Annotated[int, Field(ge=1, le=10**12)]
    blocks: int = 0
    channels: int = 0
    simulations: int = 0
    least_value_range: float = 0
    samples_per_position: float = 0
    average_steps: int = 0
    komi_spread: int = 0
    settled_value: float = 0
    score_in_search: float = 0
    handicap_share: float = 0
    fork_share: float = 0
    mix: dict[str, float] = field(default_factory=dict, hash=False)  # replaces the last


@dataclass(frozen=True)
class GrowthSettings:
    """A run's stages."""

    stages: tuple[Stage, ...] = ()
    """Each has a `step`, and settings that are at least so large from then on, or a new `mix`."""


def at_step(sections: Sections, step: int) -> dict[str, dict[str, Any]]:
    """Apply the stages that have begun to a completed recipe."""
    staged = {name: dict(section) for name, section in sections.items()}
    stages = read_section(sections, "growth", GrowthSettings).stages
    for stage in sorted(stages, key=lambda stage: stage.step):
        if stage.step <= step:
            if stage.mix:
                staged["game"]["mix"] = stage.mix
            for key, name in SECTION_OF.items():
                if least := getattr(stage, key):
                    section = staged.setdefault(name, {})
                    section[key] = max(section.get(key, 0), least)
    return staged


def sized_for(sections: Sections, *networks: NetworkFile) -> dict[str, dict[str, Any]]:
    """Give a recipe the smallest tower that holds each of these networks."""
    sized = {name: dict(section) for name, section in sections.items()}
    for key in ("blocks", "channels"):
        if sizes := [size for each in networks if (size := each.sections["network"].get(key))]:
            sized["network"][key] = max(sizes)
    return sized


def holds(sections: Sections, network: NetworkFile) -> bool:
    """Say whether a recipe's tower is at least as deep and as wide as this network's."""
    size = sized_for(sections, network)["network"]
    return all(size[key] <= sections["network"][key] for key in ("blocks", "channels"))
