"""The ways in which the search improves on minimax. Each can be switched off."""

from dataclasses import dataclass, fields, replace
from typing import Self


@dataclass(frozen=True)
class Techniques:
    """A switch for each technique."""

    # These only save work: at a fixed depth the value stays that of minimax.
    alpha_beta: bool = True  # skip the moves after one that the opponent would never allow
    capture_order: bool = True  # most valuable victim first, by the least valuable attacker
    killers: bool = True  # then quiet moves that refuted other lines at this ply
    history: bool = True  # then quiet moves by how often they have refuted anything
    sequels: bool = True  # and by how often they have done so after the last two moves
    iterative_deepening: bool = True  # each depth in turn, to order the moves of the next
    best_move_first: bool = True  # before all of those, what was best here last time
    principal_variation: bool = True  # try to prove later moves worse with a window of one
    aspiration: bool = True  # begin with a narrow window around the last depth's value
    mate_distances: bool = True  # leave lines that cannot beat a mate already found

    # These change the value.
    transpositions: bool = True  # reuse a position's value, which may be from a deeper search
    draws: bool = True  # by repetition, the fifty-move rule and insufficient material
    tapering: bool = True  # blend in endgame values as pieces leave the board
    quiescence: bool = True  # play out captures before evaluating
    check_extensions: bool = True  # a check costs no depth
    exchanges: bool = True  # put off or skip moves that lose material on their square
    corrections: bool = True  # adjust the evaluation by its errors in like positions
    null_move: bool = True  # leave a position that is too good even after passing
    reductions: bool = True  # search late quiet moves less deeply, unless they surprise
    futility: bool = True  # near the leaves, trust an evaluation that is far outside the window

    def without_guesses(self) -> Self:
        """For a search that must miss no mate within its depth."""
        return replace(self, exchanges=False, null_move=False, reductions=False, futility=False)

    @classmethod
    def names(cls) -> list[str]:
        return [each.name for each in fields(cls)]

    @classmethod
    def only(cls, *names: str) -> Self:
        """With no names, plain minimax."""
        return cls(**dict.fromkeys(cls.names(), False) | dict.fromkeys(names, True))
