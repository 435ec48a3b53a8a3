"""The `[learner]` section of a recipe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from board.outside import NAME

Weight = Annotated[float, Field(ge=0, le=1000)]
Count = Annotated[int, Field(ge=1, le=10**12)]


@dataclass(frozen=True)
class LearnerSettings:
    """The optimiser, the losses, the window, and when to publish."""

    optimiser: Literal["muon", "adam", "sgd"] = "muon"
    """Muon trains the convolutions and leaves the rest to Adam. AlphaGo Zero: SGD."""
    learning_rate: Annotated[float, Field(gt=0, le=1e30)] = 0.003
    """The learning rate before any decay. AlphaGo Zero: 0.01."""
    drop_steps: tuple[Count, ...] = ()
    """The learning rate falls to a tenth at each of these steps. AlphaGo Zero: 400,000 and
    600,000."""
    halving_steps: Annotated[int, Field(ge=0, le=10**12)] = 0
    """The learning rate has halved by this step, and goes on falling as one over the square root of
    the steps. 0: off."""
    warmup_steps: Annotated[int, Field(ge=0, le=10**9)] = 20
    """The learning rate rises from zero over these first steps."""
    tied_steps: Annotated[int, Field(ge=0, le=10**12)] = 2000
    """With `network.symmetric`, the weights stay tied for this many steps."""
    momentum: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """The optimiser's momentum. AlphaGo Zero: 0.9."""
    weight_decay: Annotated[float, Field(ge=0, le=1)] = 0.01
    """Each step shrinks the weights by this times the learning rate."""
    batch_size: Annotated[int, Field(ge=1, le=65_536)] = 128
    """Samples in each training step. AlphaGo Zero: 2,048."""
    samples_per_position: Annotated[float, Field(ge=0.01, le=1000)] = 3.0
    """Training samples for each position played. The learner or the actors wait to keep to it."""
    backlog_steps: Count = 1000
    """The actors are held back while the learner is behind by more than this many steps."""
    first_positions: Count = 2000
    """Training starts when this many positions have been played."""
    window_games: Count = 100_000
    """Training draws on at most this many of the newest games. AlphaGo Zero: 500,000."""
    window_start: Annotated[int, Field(ge=0, le=10**12)] = 10_000
    """The replay buffer holds every position until it has this many. After that it grows more
    slowly than the run. 0: only `window_games` limits it."""
    retained_games: Annotated[int, Field(ge=0, le=10**12)] = 0
    """Keep this many of the newest games, and those in the replay buffer. Older games and rejected
    candidates are deleted. 0: keep everything."""
    stale_promotions: Count = 50
    """A game is refused if the network that made its last move is more than this many promotions
    old."""
    held_out_share: Annotated[float, Field(ge=0, le=0.5)] = 0.02
    """The share of games that are never trained on, to measure the losses fairly."""
    policy_loss: Literal["cross_entropy", "squared"] = "cross_entropy"
    """`squared` is the squared error of a sigmoid for each move, as in early networks."""
    value_loss: Literal["cross_entropy", "squared"] = "cross_entropy"
    """The loss of the value head. AlphaGo Zero: squared."""
    loss: Annotated[str, Field(pattern=f"^({NAME})?$")] = ""
    """`FILE.py:function`, which is given the usual losses and returns those to train on."""
    value_weight: Weight = 1.0
    """The weight of the value loss, where the policy loss has 1. AlphaGo Zero: 1."""
    score_weight: Weight = 0.5
    """The weight of the score loss, if the network has that head."""
    ownership_weight: Weight = 3.0
    """The weight of the ownership loss, if the network has that head."""
    search_value_share: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The share of the value target that comes from the search's values later in the game. The rest
    is the result. AlphaGo Zero: 0."""
    later_ownership_share: Annotated[float, Field(ge=0, le=0.95)] = 0.0
    """The share of the ownership target that is the network's own prediction some moves later."""
    score_in_search: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    """Search values mix the result with the score. This much of `search.score_weight` is removed
    before they are used as value targets."""
    average_steps: Count = 1
    """Candidates are a moving average of the weights over about this many steps."""
    publish_steps: Count = 100
    """Steps between candidates. AlphaGo Zero: 1,000."""
    publish_growth: Annotated[float, Field(ge=0, le=1)] = 0.02
    """The gap between candidates is at least this share of the steps so far, so an older run
    publishes less often."""
    false_resignations: Annotated[float, Field(ge=0, le=0.5)] = 0.05
    """The share of resignations that may be mistakes. AlphaGo Zero: 0.05."""
    blank_start: bool = False
    """Start with a network that prefers no move. A random one can beat the first candidates."""
    end_hours: Annotated[float, Field(ge=0, le=10**6)] = 0.0
    """The run ends after this many hours of its learner's time, over all restarts. 0: never."""
    end_steps: Annotated[int, Field(ge=0, le=10**12)] = 0
    """The run ends at this step. 0: never."""
    end_games: Annotated[int, Field(ge=0, le=10**12)] = 0
    """The run ends when it has stored this many games. 0: never."""
    seed: Annotated[int, Field(ge=0, lt=2**28)] | None = None
    """Fixes the first weights, the batches, the gate's openings and each numbered actor's play."""

    @property
    def has_an_end(self) -> bool:
        return bool(self.end_hours or self.end_steps or self.end_games)
