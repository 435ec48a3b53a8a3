"""One Elo scale for the lineage on 9x9, with each search sized to take the same time a move.

    python -m benchmarks.learning.lineage --picture ladder.svg --anchor "GNU Go" \
        Random=random UCT=uct: \
        "Policy alone=ag/supervised.safetensors" AlphaGo=ag/alphago.safetensors \
        "GNU Go=gtp:gnugo --mode gtp --chinese-rules --capture-all-dead" Self-play=bundled

`uct:` gets as many playouts as fit. A network whose value was never trained plays its policy alone.
An outside engine takes its own time, which is reported with the others'.
"""

import argparse
import json
import time
from html import escape
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import duels
from benchmarks.harness.duels import ARENA, duel
from benchmarks.harness.pictures import svg
from board.go.goban import Goban
from evaluator.ratings import Fit, Link
from players.names import NetworkSpec, parse
from players.player import Player

TRIAL_EFFORT = 256
SAMPLED_MOVES = (4, 12, 24, 36, 48)
UCT = "uct:"
ROW, LEFT, WIDTH = 30, 190, 440


class Rung(NamedTuple):
    label: str
    elo: int
    error: int


def seconds_a_move(player: Player[Goban]) -> float:
    empty, taken = ARENA.first, []
    for moves in (0, *SAMPLED_MOVES):  # the first compiles
        player.begin(empty)
        position, started = ARENA.opening(moves, seed=moves), time.perf_counter()
        player.move(position)
        taken.append(time.perf_counter() - started)
    return sum(taken[1:]) / len(SAMPLED_MOVES)


def sized(name: str, seconds: float) -> tuple[Player[Goban], int | None]:
    """Return the player, and its simulations or playouts."""

    def player(effort: int) -> Player[Goban]:
        return duels.player(f"{UCT}{effort}" if name == UCT else name, effort)

    if name != UCT:
        if not isinstance(spec := parse(name), NetworkSpec):
            return player(0), None
        recipe = spec.file.recipe
        if not recipe.learner.value_weight and recipe.network.towers != 2:
            return player(1), 1
    effort = TRIAL_EFFORT
    for _ in range(2):  # a larger search has wider batches, and is faster
        effort = max(1, round(effort * seconds / seconds_a_move(player(effort))))
    return player(effort), effort


def picture(rungs: list[Rung]) -> str:
    lowest = min(rung.elo - rung.error for rung in rungs)
    scale = WIDTH / (max(rung.elo + rung.error for rung in rungs) - lowest)
    height = ROW * (len(rungs) + 1)
    parts = [f'<path d="M{LEFT - scale * lowest:.0f} 10V{height - 10}" stroke="#c5c9d3"/>']
    for row, (label, elo, error) in enumerate(sorted(rungs, key=lambda rung: -rung.elo), start=1):
        low, middle, high = (LEFT + scale * (elo + each - lowest) for each in (-error, 0, error))
        y, figure = ROW * row, f"{elo:+,} ± {error}" if error else "0 Elo"
        parts += [
            f'<text x="{LEFT - 15}" y="{y + 5}" text-anchor="end">{escape(label)}</text>',
            f'<path d="M{low:.0f} {y}H{high:.0f}" stroke="#8fb4ee" stroke-width="4"/>',
            f'<circle cx="{middle:.0f}" cy="{y}" r="6" fill="#2563c9"/>',
            f'<text x="{high + 12:.0f}" y="{y + 5}">{figure}</text>',
        ]
    return svg(LEFT + WIDTH + 120, height, parts)


def rated(points: dict[tuple[str, str], int], games: int, anchor: str) -> list[Rung]:
    """Fit one rating to each player, from the points that the first of each two has made."""
    fit = Fit([Link(*pair, made, games) for pair, made in points.items()], {anchor: 0})
    placings = {label: fit.placing(label) for label in (anchor, *chain(*points))}
    return [Rung(label, round(each.elo), round(each.error)) for label, each in placings.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="+", metavar="LABEL=PLAYER", help="the weakest first")
    parser.add_argument("--anchor", metavar="LABEL", help="is Elo 0; by default the first")
    parser.add_argument("--reach", type=int, default=2, help="how many earlier ones each meets")
    parser.add_argument("--seconds", type=float, default=0.15)
    parser.add_argument("--games", type=int, default=20, help="between each two")
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    names = dict(each.split("=", 1) for each in arguments.players)
    if (anchor := arguments.anchor or next(iter(names))) not in names or arguments.games % 2:
        parser.error("--anchor must be one of the labels, and --games even")
    players, points = dict[str, Player[Goban]](), {}
    for label, name in names.items():
        player, effort = sized(name, arguments.seconds)
        print(json.dumps({label: {"effort": effort, "seconds": round(seconds_a_move(player), 3)}}))
        for other in list(players)[-arguments.reach :]:
            figures = duel(player, players[other], arguments.games)
            print(json.dumps({f"{label} against {other}": figures}), flush=True)
            points[label, other] = int(figures["points"])
        players[label] = player
    for player in players.values():
        player.close()
    print(json.dumps(rungs := rated(points, arguments.games, anchor)))
    if arguments.picture:
        arguments.picture.write_text(picture(rungs), encoding="utf-8")


if __name__ == "__main__":
    main()
