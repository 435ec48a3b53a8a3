"""What a network says of a position, with moves in the game's own notation."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from board.errors import IllegalMoveError
from kosumi.api.positions import Position
from search import line as searched


class Evaluation(NamedTuple):
    """What a network says with no search, for the player to move. None for a missing head."""

    policy: dict[str, float]  # each legal move's chance, the likeliest first
    win_rate: float  # a draw counts a half
    lead: float | None  # in points
    ownership: Float[np.ndarray, "height width"] | None  # 1 is the mover's. Go's top row is first.


class Line(NamedTuple):
    """A move as the search judges it, for the player who would make it."""

    move: str
    visits: int
    win_rate: float
    lead: float | None
    variation: list[str]  # the move, and its expected sequel
    prior: float


def evaluation_of(
    outputs: dict[str, np.ndarray],
    lane: int,
    legal: Bool[np.ndarray, " actions"],
    name_of: Callable[[int], str],
) -> Evaluation:
    actions = np.flatnonzero(legal)
    logits = outputs["policy_logits"][lane, actions]
    ranked, weights = (
        np.argsort(-logits, kind="stable"),
        np.exp(logits - logits.max(initial=-np.inf)),
    )
    names, chances = map(name_of, actions[ranked].tolist()), weights[ranked] / weights.sum()
    return Evaluation(
        dict(zip(names, chances.tolist(), strict=True)),
        float(outputs["win_rate"][lane]),
        float(outputs["lead"][lane]) if "lead" in outputs else None,
        outputs["ownership"][lane].copy() if "ownership" in outputs else None,
    )


def line_of(position: Position, line: searched.Line, has_lead: bool) -> Line:
    names, lead = _followed(position, line.variation), float(line.lead) if has_lead else None
    return Line(names[0], int(line.visits), float(line.win_rate), lead, names, float(line.prior))


def _followed(position: Position, actions: list[int]) -> list[str]:
    """Stop where the search, which knows less of the game's history, has broken a rule."""
    made = len(position.moves)
    with contextlib.suppress(IllegalMoveError):
        for action in actions:
            position = position._after(action)
    return list(position.moves[made:])
