"""One Elo scale for the lineage on 9x9, with each search sized to take the same time a move.

    python -m benchmarks.ladder --picture ladder.svg "GNU Go=gtp:gnugo --mode gtp --chinese-rules" \
        Supervised=ag/supervised.safetensors AlphaGo=ag/alphago.safetensors Self-play=bundled

Random moves are Elo 0, and UCT is always there. A network whose value was never trained plays its
policy alone. An outside engine takes its own time, which is reported with the others'.
"""

import argparse
import json
import time
from html import escape
from itertools import combinations
from pathlib import Path

from benchmarks.duels import KOMI, SIZE, duel
from board.go.goban import Goban
from evaluator.ratings import Rating, fit
from infra.standings import Match
from players.names import RANDOM, UCT, is_network, network_named, player_named
from players.player import Player
from players.referee import opening

TRIAL_EFFORT = 256
SAMPLED_MOVES = (4, 12, 24, 36, 48)
PATIENCE_SECONDS = 60
ROW, LEFT, WIDTH = 30, 110, 520


def seconds_a_move(player: Player) -> float:
    empty, taken = Goban.begin(SIZE, KOMI), []
    for moves in (0, *SAMPLED_MOVES):  # the first compiles
        player.begin(empty)
        position, started = opening(empty, moves, seed=moves), time.perf_counter()
        player.move(position, cleanup=False)
        taken.append(time.perf_counter() - started)
    return sum(taken[1:]) / len(SAMPLED_MOVES)


def sized(name: str, seconds: float) -> tuple[Player, int | None]:
    """Return the player, and its simulations or playouts."""

    def player(effort: int) -> Player:
        return player_named(f"{UCT}{effort}" if name == UCT else name, effort, PATIENCE_SECONDS, 0)

    if name != UCT and not is_network(name):
        return player(0), None
    if name != UCT:
        sections = network_named(name).sections
        if not sections["learner"]["value_weight"] and sections["network"].get("towers") != 2:
            return player(1), 1
    effort = TRIAL_EFFORT
    for _ in range(2):  # a larger search has wider batches, and is faster
        effort = max(1, round(effort * seconds / seconds_a_move(player(effort))))
    return player(effort), effort


def picture(labels: list[str], ratings: list[Rating]) -> str:
    scale = WIDTH / max(elo + error for _, elo, error in ratings)
    parts = []
    for row, (number, elo, error) in enumerate(sorted(ratings, key=lambda each: -each.elo)):
        y, (low, end, high) = (
            ROW * (row + 1),
            (LEFT + scale * max(0, elo + e) for e in (-error, 0, error)),
        )
        parts += [
            f'<text x="{LEFT - 10}" y="{y + 5}" text-anchor="end">{escape(labels[number])}</text>',
            f'<path d="M{LEFT} {y}H{end:.0f}" stroke="#8fb4ee" stroke-width="18"/>',
            f'<path d="M{low:.0f} {y}H{high:.0f}" stroke="#1d1f24" stroke-width="2"/>',
            f'<text x="{high + 8:.0f}" y="{y + 5}">{elo:,.0f} Elo</text>',
        ]
    size = f'width="{LEFT + WIDTH + 90}" height="{ROW * (len(ratings) + 1)}"'
    opening_tag = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    )
    return "\n".join([opening_tag, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="*", metavar="LABEL=PLAYER")
    parser.add_argument("--seconds", type=float, default=0.2)
    parser.add_argument("--games", type=int, default=20, help="between each two")
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    names = {"Random": RANDOM, "UCT": UCT} | dict(each.split("=", 1) for each in arguments.players)
    labels, players, matches = list(names), [], []
    for label, name in names.items():
        player, effort = sized(name, arguments.seconds)
        players.append(player)
        print(json.dumps({label: {"effort": effort, "seconds": round(seconds_a_move(player), 3)}}))
    for older, newer in combinations(range(len(players)), 2):
        facts = duel(players[newer], players[older], arguments.games)
        print(json.dumps({f"{labels[newer]} against {labels[older]}": facts}), flush=True)
        # The fit reads only the totals, and with komi 7.5 there is no draw.
        sweeps, splits = divmod(int(facts["points"]), 2)
        pairs = facts["games"] // 2 - sweeps - splits, 0, splits, 0, sweeps
        matches.append(Match(newer, older, "rating", 0, pairs, "rated"))
    for player in players:
        player.close()
    ratings = fit(matches)
    print(json.dumps({labels[n]: [round(elo), round(error)] for n, elo, error in ratings}))
    if arguments.picture:
        arguments.picture.write_text(picture(labels, ratings))


if __name__ == "__main__":
    main()
