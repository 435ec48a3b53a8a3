"""The `[search]` and `[analysis]` sections of a recipe: one for each of the two searches."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field

MOST_SIMULATIONS = 100_000
USUAL_SIMULATIONS = 400  # for a move against a person
SIMULATIONS_PER_CONSIDERED_MOVE = 16  # with more to spend, a match looks at more moves
MOST_CONSIDERED_MOVES = 16


@dataclass(frozen=True)
class SearchSettings:
    """The batched search, of self-play and the evaluator's matches."""

    rule: Literal["gumbel", "puct"] = "gumbel"
    """Gumbel search learns from very few simulations. AlphaGo Zero: PUCT."""
    simulations: Annotated[int, Field(ge=1, le=MOST_SIMULATIONS)] = 16
    """Simulations for each move of self-play. AlphaGo Zero: 1,600."""
    reuse_subtree: bool = True
    """Keep the subtree of the move that is played, with at most as many nodes as `simulations`."""
    score_weight: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The search maximises a mix of the result and the score. This is the score's share. Needs
    `network.score`."""
    rollout_share: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Go, in `gtp`, `match` and `play`: the share of a leaf's value that comes from a playout.
    AlphaGo: 0.5."""
    considered_moves: Annotated[int, Field(ge=1, le=256)] = 8
    """Gumbel: how many root moves enter sequential halving."""
    value_scale: Annotated[float, Field(gt=0, le=100)] = 0.1
    """Gumbel: how strongly the search's values change the policy. The paper's c_scale."""
    least_value_range: Annotated[float, Field(ge=0, le=2)] = 0.0
    """Gumbel: values are normalised by their range, or by this if their range is smaller."""
    match_value_scale: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Gumbel: outside self-play, use this `value_scale` and no `least_value_range`. 0: off."""
    late_noise: Annotated[float, Field(ge=0, le=1)] = 1.0
    """Gumbel: after the opening, self-play chooses its move with only this share of the noise."""
    exploration: Annotated[float, Field(gt=0, le=100)] = 1.5
    """PUCT: c_puct, the weight of the prior against values that run from -1 to 1."""
    first_play: Literal["parent", "draw"] = "parent"
    """PUCT: an untried move starts with the value of its parent, or of a draw. AlphaGo Zero: a
    draw."""
    first_play_reduction: Annotated[float, Field(ge=0, le=2)] = 0.2
    """PUCT: an untried move's value is lowered by this times the square root of the total prior of
    the moves tried. AlphaGo Zero: 0."""
    noise_alpha: Annotated[float, Field(ge=0.001, le=100)] = 0.15
    """PUCT: the Dirichlet noise's concentration on each root move. AlphaGo Zero: 0.03."""
    noise_share: Annotated[float, Field(ge=0, le=1)] = 0.25
    """PUCT: the share of the root's prior that is noise. AlphaGo Zero: 0.25."""
    temperature: Annotated[float, Field(ge=0, le=100)] = 1.0
    """PUCT: early moves are drawn in proportion to `visits ** (1 / temperature)`. AlphaGo Zero:
    1."""
    temperature_moves: Annotated[int, Field(ge=0, le=10_000)] = 30
    """PUCT: from this move number on, self-play chooses the most visited move. AlphaGo Zero: 30."""
    settled_value: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Once the value is this far from 0, most moves are neither searched nor trained on. 0: off."""
    settled_share: Annotated[float, Field(ge=0, le=1)] = 0.2
    """The share of moves that are still searched after `settled_value`, to learn endings."""

    def for_match(self, simulations: int) -> "SearchSettings":
        """Search afresh at each move, and never hurry."""
        affordable = min(simulations // SIMULATIONS_PER_CONSIDERED_MOVE, MOST_CONSIDERED_MOVES)
        considered = min(max(self.considered_moves, affordable), simulations)
        settings = replace(self, simulations=simulations, considered_moves=considered)
        if self.match_value_scale:
            settings = replace(settings, value_scale=self.match_value_scale, least_value_range=0)
        return replace(settings, reuse_subtree=False, settled_value=0, late_noise=1)


@dataclass(frozen=True)
class AnalysisSettings:
    """The search of one position, by which a network plays people and other programs."""

    exploration: Annotated[float, Field(gt=0, le=100)] = 1.1
    """c_puct: the weight of the prior against values that run from -1 to 1."""
    first_play_reduction: Annotated[float, Field(ge=0, le=2)] = 0.2
    """An untried move starts with its parent's value, lowered by this times the square root of the
    total prior of the moves tried."""
    usual_spread: Annotated[float, Field(ge=0, le=2)] = 0.0
    """Explore more where a node's values have a standard deviation above this. 0: off."""
    prior_temperature: Annotated[float, Field(ge=0.1, le=100)] = 1.5
    """A value over 1 flattens the policy, which is too sharp for a long search."""
    virtual_loss: Annotated[float, Field(ge=0, le=10)] = 0.5
    """The penalty on a move while its leaf waits for the network, which sends the next descent
    elsewhere."""
    caution: Annotated[float, Field(ge=0, le=100)] = 2.0
    """Moves are ranked by a lower confidence bound: the mean value minus this many standard
    errors."""
    fewest_visits_share: Annotated[float, Field(ge=0, le=1)] = 0.15
    """A move can be chosen only if it has at least this share of the top move's visits."""
    leaves: Annotated[int, Field(ge=0, le=1024)] = 0
    """Positions in each call of the network. 0: 8, or 16 for a search of 800 or more."""
