"""The `[search]` section of a recipe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

MOST_SIMULATIONS = 100_000


@dataclass(frozen=True)
class SearchSettings:
    rule: Literal["gumbel", "puct"] = "gumbel"
    """Gumbel search learns from very few simulations. AlphaGo Zero: PUCT."""
    simulations: Annotated[int, Field(ge=1, le=MOST_SIMULATIONS)] = 16
    """For each move of self-play. AlphaGo Zero: 1,600."""
    reuse_subtree: bool = True
    """Keep the tree below the move played, up to as many nodes as there are simulations."""
    score_weight: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of a value that is the margin, not the win. Needs `network.score`."""
    rollout_share: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Go, in `gtp`, `match` and `play`: the share of a value that is a playout's. AlphaGo: 0.5."""
    considered_moves: Annotated[int, Field(ge=1, le=256)] = 8
    """Gumbel: how many root moves enter sequential halving."""
    value_scale: Annotated[float, Field(gt=0, le=100)] = 0.1
    """Gumbel: the best move's logit gains (50 + most visits) times this over the worst's."""
    least_value_range: Annotated[float, Field(ge=0, le=2)] = 0.0
    """Gumbel: if the best and the worst value are closer than this, that gain shrinks in step."""
    match_value_scale: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Gumbel: outside self-play, use this `value_scale` and no `least_value_range`. 0: off."""
    exploration: Annotated[float, Field(gt=0, le=100)] = 1.5
    """PUCT: the weight of the prior against values that run from -1 to 1."""
    first_play: Literal["parent", "draw"] = "parent"
    """PUCT: an untried move has its parent's value, or that of a draw. AlphaGo Zero: a draw."""
    first_play_reduction: Annotated[float, Field(ge=0, le=2)] = 0.2
    """PUCT: it then loses this, times the root of the prior already tried. AlphaGo Zero: 0."""
    noise_alpha: Annotated[float, Field(ge=0.001, le=100)] = 0.15
    """PUCT: the Dirichlet noise's concentration on each root move. AlphaGo Zero: 0.03."""
    noise_share: Annotated[float, Field(ge=0, le=1)] = 0.25
    """PUCT: the share of the root's prior that is noise. AlphaGo Zero: 0.25."""
    temperature: Annotated[float, Field(ge=0, le=100)] = 1.0
    """PUCT: early moves are drawn by visits to the power of 1 over this. AlphaGo Zero: 1."""
    temperature_moves: Annotated[int, Field(ge=0, le=10_000)] = 30
    """PUCT: from this move on, the most visited is played. AlphaGo Zero: 30."""
    settled_value: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Self-play hurries once a value is this far from 0: no search, and no training. 0: off."""
    settled_share: Annotated[float, Field(ge=0, le=1)] = 0.2
    """The share of those moves that are searched all the same, so that endings are learnt."""
