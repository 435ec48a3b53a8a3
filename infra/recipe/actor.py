"""The `[actor]` section of a recipe."""

from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

MOST_LANES = 65_536
FEWEST_LANES_PER_DEVICE = 8  # with fewer, a device gets no faster


@dataclass(frozen=True)
class ActorSettings:
    """How an actor plays."""

    lanes: Annotated[int, Field(ge=1, le=MOST_LANES)] = 64
    """Games that each actor plays at once. In a mix, smaller boards get more, by their area."""
    game_minutes: Annotated[float, Field(gt=0, le=10**6)] = 15.0
    """If a game would take longer, the actor uses fewer lanes. Keep it well within a Pod's life."""
    resign: bool = False
    """Give up lost games, at a threshold that the learner calibrates. AlphaGo Zero: true."""
    played_out_share: Annotated[float, Field(gt=0, le=1)] = 0.1
    """With `resign`, the share of games that are played to the end, to calibrate the threshold.
    AlphaGo Zero: 0.1."""

    @property
    def resigning_share(self) -> float:
        return 1 - self.played_out_share if self.resign else 0.0

    def scaled(self, ratio: float) -> "ActorSettings":
        """Give a board that is `ratio` times smaller the lanes that make a call as much work."""
        if ratio == 1:
            return self
        step = min(self.lanes, FEWEST_LANES_PER_DEVICE)
        lanes = step * max(1, round(self.lanes * ratio / step))
        return replace(self, lanes=min(lanes, MOST_LANES))
