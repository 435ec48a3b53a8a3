"""Make a ladder for any game and size. docs/strength.md has an example.

`choose` copies networks beside a new ladder file, weakest first. `play` then plays whichever games
the file still lacks, and rewrites its ratings after each few. It can be stopped and run again, with
larger numbers too, and several copies can run at once, one for each core.
"""

import argparse
import math
import os
import random
import sys
from collections import defaultdict
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from filelock import FileLock

from board.machine.files import write_file
from board.outside import allow
from evaluator.ratings import Rating, fit, fit_players
from infra.errors import KosumiError
from nets.file import NetworkFile
from players.ladder.file import Ladder, Mark, Rung, read_ladder
from players.ladder.games import LANES, RungGames
from players.names import Effort, NetworkSpec, Spec, game_between, network_spec, parse
from players.player import Player

SPACING_ELO = 250  # between the champions that are taken from a run
PLAYING = "game", "network", "search", "analysis"  # the recipe that decide how a rung plays
OPENING_MOVES = 4
GAMES_AT_A_TIME = 2  # of a player that is not a rung


def networks_of(spec: NetworkSpec) -> list[NetworkFile]:
    """A whole run stands for its first network, its champion, and champions between them."""
    if not spec.run or spec.number is not None:
        return [spec.file]
    standings, chosen, below = spec.run.standings().totals, [], -math.inf
    for number, elo, _ in fit(standings.matches):
        if number in standings.champions[:-1] and elo >= below + SPACING_ELO:
            chosen.append(NetworkFile.of_run(spec.run, number))
            below = elo
    return [*chosen, spec.file]


def is_same(one: NetworkFile, other: NetworkFile) -> bool:
    """Ladders for several boards may share their networks."""
    is_alike = all(getattr(one.recipe, name) == getattr(other.recipe, name) for name in PLAYING)
    return is_alike and jax.tree.all(jax.tree.map(np.array_equal, one.weights, other.weights))


def choose(path: Path, names: list[str], simulations: list[int], size: int | None) -> None:
    """Each network has the fewest `simulations`, and the last has each of the others too."""
    specs = [network_spec(name) for name in names]
    game, rungs = game_between(specs, size=size), []
    files = [file for spec in specs for file in networks_of(spec)]
    path.parent.mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(files, start=1):
        target = f"rung-{number}.safetensors"
        if not (stored := path.with_name(target)).exists():
            write_file(stored, file.to_bytes())
        elif not is_same(NetworkFile.from_bytes(stored.read_bytes(), str(stored)), file):
            sys.exit(f"{stored} is another ladder's. Choose another folder.")
        rungs.append(Rung(target, simulations[0]))
    rungs += [replace(rungs[-1], simulations=count) for count in simulations[1:]]
    write_file(path, Ladder(path.stem, asdict(game), OPENING_MOVES, rungs).to_bytes())


def label(mark: Mark) -> str:
    return f"{Path(mark.network).stem} playing" if mark.network else mark.name


def rated(ladder: Ladder, anchor_elo: float) -> Ladder:
    """Fit all the results at once. The outside player is the anchor, or else the lowest rung is."""
    outside = [mark.name for mark in ladder.marks if not mark.network]
    played = {name for result in ladder.results for name in result[:2]}
    anchor = next(name for name in (*outside, ladder.rungs[0].name, *played) if name in played)
    found = defaultdict(lambda: Rating(0, 0, 0), fit_players(ladder.results, anchor))
    shift = anchor_elo if anchor in outside else 0

    def placed(mark: Mark) -> Mark:
        """Rungs flatter a network that searches, so any games with the anchor stand alone."""
        direct = [each for each in ladder.results if each[:2] == (anchor, label(mark))]
        rating = (fit_players(direct, anchor) if direct else found)[label(mark)]
        return replace(mark, elo=round(rating.elo + shift), error=round(rating.error))

    rungs = [replace(rung, elo=round(found[rung.name].elo + shift)) for rung in ladder.rungs]
    return replace(ladder, rungs=rungs, marks=list(map(placed, ladder.marks)))


def record(path: Path, result: tuple[str, str, float, int], mark: Mark | None, elo: float) -> None:
    with FileLock(path.with_suffix(".lock")):
        ladder, (*pair, points, games) = read_ladder(path), result
        totals = {(first, second): (made, of) for first, second, made, of in ladder.results}
        made, of = totals.get(result[:2], (0, 0))
        totals[result[:2]] = made + points, of + games
        is_new = mark and label(mark) not in map(label, ladder.marks)
        marks = [*ladder.marks, mark] if mark and is_new else ladder.marks
        results = [(*names, *score) for names, score in totals.items()]
        write_file(path, rated(replace(ladder, results=results, marks=marks), elo).to_bytes())
    print(f"{' against '.join(pair)}: {made + points:g} of {of + games}", flush=True)


def play_rungs(path: Path, most: int, anchor_elo: float) -> None:
    """Each meets the two below it. Games that cost more are fewer, by the root of their cost."""
    games = RungGames(read_ladder(path))
    while True:
        rungs, played = (
            games.ladder.rungs,
            {each[:2]: each[3] for each in read_ladder(path).results},
        )
        lacking = [
            (upper, lower)
            for place, upper in enumerate(rungs)
            for gap, lower in enumerate(rungs[:place][::-1][:2], start=1)
            if played.get((upper.name, lower.name), 0) + LANES / 2
            <= most / gap**2 / math.sqrt(upper.simulations / rungs[0].simulations)
        ]
        if not lacking:
            return
        upper, lower = random.choice(lacking[:2])  # so that few programs are needed at a time
        points = games.at_once(games.ladder.network(upper.network), upper.simulations, lower, LANES)
        record(path, (upper.name, lower.name, points, LANES), None, anchor_elo)


def play_mark(path: Path, mark: Mark, player: Player[Any], most: int, anchor_elo: float) -> None:
    games = RungGames(read_ladder(path))
    while True:
        ladder = read_ladder(path)
        elos = {rung.name: rung.elo for rung in ladder.rungs}
        own = (result for result in ladder.results if result[0] == label(mark))
        rows = [(elos[rung], points, count) for _, rung, points, count in own]
        if sum(row[2] for row in rows) >= most:
            return
        guess = ladder.elo_of(mark.network or ladder.rungs[-1].network, 16)
        rung = ladder.next_rung(rows, guess)
        points = games.one_by_one(player, rung, GAMES_AT_A_TIME)
        record(path, (label(mark), rung.name, points, GAMES_AT_A_TIME), mark, anchor_elo)


def play(path: Path, arguments: argparse.Namespace) -> None:
    play_rungs(path, arguments.games, arguments.anchor_elo)
    arena, ladder = (games := RungGames(read_ladder(path))).arena, games.ladder
    guests: list[tuple[Mark, Spec, int]] = []
    if arguments.anchor:
        name, _, player = arguments.anchor.partition("=")
        guests.append((Mark(name, rank=arguments.rank), parse(player), arguments.anchor_games))
    for network, _, name in (each.partition("=") for each in arguments.playing):
        playing = NetworkSpec(network, ladder.network(network))
        guests.append((Mark(name, network=network), playing, arguments.playing_games))
    for mark, spec, most in guests:
        with closing(spec.player(arena, Effort(timeout=600))) as guest:
            play_mark(path, mark, guest, most, arguments.anchor_elo)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allow", action="append", default=[], metavar="CLASS")
    actions = parser.add_subparsers(dest="action", required=True)
    choosing, playing = map(actions.add_parser, ("choose", "play"))
    for each in (choosing, playing):
        each.add_argument("ladder", type=Path, metavar="FILE.json")
    choosing.add_argument("players", nargs="+", metavar="PLAYER", help="networks, or a whole run")
    choosing.add_argument("--simulations", nargs="+", type=int, default=[2, 8, 32, 128])
    choosing.add_argument("--size", type=int)
    playing.add_argument("--games", type=int, default=400, help="between the cheapest neighbours")
    playing.add_argument("--anchor", metavar="NAME=PLAYER", help="the outside player")
    playing.add_argument("--anchor-elo", type=float, default=1800)
    playing.add_argument("--anchor-games", type=int, default=200)
    playing.add_argument("--rank", default="", help="the anchor's, among people")
    playing.add_argument("--playing", nargs="*", default=[], metavar="FILE[=NAME]")
    playing.add_argument("--playing-games", type=int, default=60)
    arguments = parser.parse_args()
    os.environ.setdefault("PJRT_NPROC", "1")
    allow(arguments.allow)
    if arguments.action == "choose" and arguments.ladder.exists():
        parser.error(f"{arguments.ladder} exists. Name a new file.")
    try:
        if arguments.action == "play":
            play(arguments.ladder, arguments)
        else:
            choose(
                arguments.ladder, arguments.players, sorted(arguments.simulations), arguments.size
            )
    except KosumiError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
