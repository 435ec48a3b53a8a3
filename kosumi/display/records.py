"""Game records, their reviews, and what has been learnt from them, as text."""

from typing import Any

from board.records.example import Record
from infra.text import counted, printable
from kosumi.operations.analyse import Reviewed
from kosumi.operations.records import place_of

TOLD_MISTAKES = 3


def record_line(name: str, number: int, game: Record) -> str:
    moves, winner = (game.described()[key] for key in ("moves", "winner"))
    result = {None: "no winner", "draw": "a draw"}.get(winner, f"{winner} wins")
    place = place_of(name, number)
    return printable(f"{place}: {game.title()}, {counted(moves, 'move')}, {result}")


def review_summary(reviewed: Reviewed) -> str:
    review, place = reviewed.review, place_of(reviewed.file, reviewed.number)
    lines = [f"{place}: {counted(review.length, 'move')}. {reviewed.terms} Wrote {reviewed.path}"]
    lines.append(f"  {review.credit}")
    for player, side in enumerate(reviewed.game.sides):
        own = [each for each in review.mistakes if each.player == player]
        lines.append(f"  {side}: {counted(len(own), 'mistake')}")
        lines += (
            f"    {each.number} {each.played} loses {each.loss()}. {each.better} is better."
            for each in own[:TOLD_MISTAKES]
        )
        if rest := sorted(own[TOLD_MISTAKES:]):
            lines.append(f"    Also {', '.join(f'{each.number} {each.played}' for each in rest)}.")
    return "\n".join(map(printable, lines))


def imitation_summary(found: dict[str, Any]) -> str:
    """Take what `imitate --json` prints."""
    heading = (
        f"Network {found['network']} is the champion, after {found['steps']:,} steps: "
        f"{found['passes']:.1f} passes."
    )
    if not (test := found["held_out"]):
        return f"{heading}\nNo game is held out, so nothing was measured. Add more."
    value = "" if test["value_error"] is None else f", value error {test['value_error']:.3f}"
    return (
        f"{heading}\nOn {test['positions']:,} positions of "
        f"{counted(test['games'], 'held-out game')}: top-1 {test['top_1']:.1%} "
        f"± {100 * test['top_1_error']:.1f}, top-5 {test['top_5']:.1%}{value}."
    )
