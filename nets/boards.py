"""The boards of a run. Go may have several, of which each stage plays its own *mix*.

A board goes by the `rules` of its records. One network serves them all, and each has its own
compiled programs: padded to 19x19, a game of 9x9 would cost four times as much.
"""

from dataclasses import asdict
from typing import NamedTuple

from board.registry import entry_for, under
from infra.run.sections import Sections, read_game
from nets.stages import at_step


class Board(NamedTuple):
    """One of the boards in a mix."""

    sections: Sections  # the recipe, as it would be for this board alone
    share: float  # of self-play's time


def mix_of(sections: Sections) -> dict[str, Board]:
    """Give the boards of a recipe in force, the smallest first."""
    game = read_game(sections)
    mix = entry_for(game.name).mix(game)
    whole = sum(share for _, share in mix)
    return {
        board.sizes.rules: Board({**sections, "game": asdict(board)}, share / whole)
        for board, share in mix
    } or {game.sizes.rules: Board(sections, 1.0)}


def every_board(sections: Sections) -> dict[str, Sections]:
    """Give those of all its stages, beginning with the first's."""
    steps = sorted(stage["step"] for stage in sections.get("growth", {}).get("stages", []))
    mixes = [mix_of(sections), *(mix_of(at_step(sections, step)) for step in steps)]
    names = dict.fromkeys(rules for mix in mixes for rules in mix)
    return {rules: on_board(sections, rules) for rules in names}


def leading_board(sections: Sections) -> str:
    """Name the board with the greatest share, or the largest of those."""
    mix = mix_of(sections)
    return max(reversed(mix), key=lambda rules: mix[rules].share)


def has_mix(sections: Sections) -> bool:
    stages = sections.get("growth", {}).get("stages", [])
    return any(each.get("mix") for each in [sections["game"], *stages])


def on_board(sections: Sections, rules: str) -> Sections:
    if not has_mix(sections):
        return sections
    return {**sections, "game": asdict(under(read_game(sections), rules))}
