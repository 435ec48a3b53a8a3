"""The `[growth]` section of a recipe: what a run makes larger as it goes on.

A small network with a short search learns fastest at first, and stops learning soonest. Stages are
counted in training steps, so they suit a run that has no end, or is extended later.
"""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from board.go.settings import LARGEST, SMALLEST

STAGED_SETTINGS = {
    "mix": "game",
    "komi_spread": "game",
    "handicap_share": "game",
    "fork_share": "game",
    "blocks": "network",
    "channels": "network",
    "group_pooling": "network",
    "majority_groups": "network",
    "hide_komi": "network",
    "simulations": "search",
    "least_value_range": "search",
    "settled_value": "search",
    "samples_per_position": "learner",
    "score_in_search": "learner",
    "later_ownership_share": "learner",
    "average_steps": "learner",
    "window_start": "learner",
}
"""Each key that a stage may name, and the section that it belongs to."""


@dataclass(frozen=True)
class Stage:
    """Raises settings to these values, from the first candidate at or after `step`."""

    step: Annotated[int, Field(ge=1, le=10**12)]
    blocks: int = 0
    channels: int = 0
    group_pooling: bool = False
    majority_groups: bool = False
    hide_komi: bool = False
    simulations: int = 0
    least_value_range: float = 0
    samples_per_position: float = 0
    average_steps: int = 0
    komi_spread: int = 0
    settled_value: float = 0
    score_in_search: float = 0
    later_ownership_share: float = 0
    window_start: int = 0
    handicap_share: float = 0
    fork_share: float = 0
    mix: dict[str, float] = field(default_factory=dict, hash=False)  # replaces the last


@dataclass(frozen=True)
class GrowthSettings:
    """A run's stages."""

    stages: tuple[Stage, ...] = ()
    """Each stage has a `step`, and the settings that it raises from that step on. It may also give
    a new `mix`."""
    largest_size: Annotated[int, Field(ge=SMALLEST, le=LARGEST)] = LARGEST
    """Go: where a stage's `mix` names a larger board, this one is played instead."""

    def mix_of(self, stage: Stage) -> dict[str, float]:
        mix: dict[str, float] = {}
        for size, share in stage.mix.items():
            if size.isdecimal() and self.largest_size < int(size) <= LARGEST:
                size = str(self.largest_size)
            mix[size] = mix.get(size, 0) + share
        return mix

    def steps_that_name(self, key: str) -> list[int]:
        return sorted({stage.step for stage in self.stages if getattr(stage, key)})

    def without(self, key: str) -> "GrowthSettings":
        """Have no stage change this setting."""
        unset: dict[str, Any] = {key: getattr(Stage(step=1), key)}
        return replace(self, stages=tuple(replace(stage, **unset) for stage in self.stages))
