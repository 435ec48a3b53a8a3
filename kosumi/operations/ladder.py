"""Making a ladder for any game and size.

`choose` copies networks beside a new ladder file. `play` then plays whichever games the file still
lacks, and rewrites its ratings after each few. It can be stopped and run again, with larger numbers
too, and several copies can run at once, one for each core.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from board.machine.files import write_file
from evaluator.ratings import Fit, Link, link_of
from infra.errors import UserError
from nets.file import NetworkFile
from players.ladder.file import Ladder, Mark, Rung, read_ladder
from players.ladder.games import LANES, RungGames
from players.names import Effort, NetworkSpec, Spec, game_between

SPACING_ELO = 250  # between the champions that are taken from a run
OPENING_MOVES = 4
ENOUGH_GAMES = 40
TIMEOUT_SECONDS = 600

Rated = TypeVar("Rated", Rung, Mark)
Score = tuple[str, str, float, int]
"""Two players, the first one's points, and the games."""


def choose(
    path: Path, specs: Sequence[NetworkSpec], simulations: Sequence[int], size: int | None
) -> Ladder:
    """Each network gets the fewest `simulations`, and the last gets each of the others too."""
    if path.exists():
        raise UserError(f"{path} exists. Name a new file.")
    game, files = game_between(specs, size=size), [f for spec in specs for f in _networks(spec)]
    names = [f"{path.stem}-{number}.safetensors" for number in range(1, len(files) + 1)]
    if taken := next((name for name in names if path.with_name(name).exists()), None):
        raise UserError(f"{path.with_name(taken)} exists. Choose another folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    for name, file in zip(names, files, strict=True):
        write_file(path.with_name(name), file.to_bytes())
    fewest, *others = sorted(set(simulations))
    rungs = [*(Rung(name, fewest) for name in names), *(Rung(names[-1], each) for each in others)]
    write_file(path, (ladder := Ladder(path.stem, asdict(game), OPENING_MOVES, rungs)).to_bytes())
    return ladder


def _networks(spec: NetworkSpec) -> list[NetworkFile]:
    """A whole run stands for its first network, its champion, and champions between them."""
    if not spec.run or spec.number is not None:
        return [spec.file]
    standings, chosen, below = spec.run.standings().totals, [], -math.inf
    fit = Fit(list(map(link_of, standings.matches)), {0: 0})
    for number in standings.champions[:-1]:
        if number in fit and (elo := fit.placing(number).elo) >= below + SPACING_ELO:
            chosen.append(NetworkFile.of_run(spec.run, number))
            below = elo
    return [*chosen, spec.file]


def rated(ladder: Ladder) -> Ladder:
    """Fit all the results. The first outside player keeps its Elo, or else the lowest rung is 0."""
    anchor = next((m for m in ladder.marks if not m.network), Mark(ladder.rungs[0].name))
    fit = Fit(_counted(ladder), {anchor.name: anchor.elo})

    def placed(player: Rated, name: str) -> Rated:
        elo, error, *_ = fit.placing(name)
        return replace(player, elo=round(elo), error=round(error)) if name in fit else player

    rungs = [placed(rung, rung.name) for rung in ladder.rungs]
    marks = [placed(mark, mark.label) for mark in ladder.marks]
    return replace(ladder, rungs=rungs, marks=marks)


def _counted(ladder: Ladder) -> list[Link]:
    """A search gains more against its own family than against a stranger.

    So once a network with one search has met strangers often enough, its games against the
    family's shorter searches are left out.
    """
    searches: dict[str, float] = {rung.name: rung.simulations for rung in ladder.rungs}
    searches |= {mark.label: math.inf for mark in ladder.playing_marks}
    links, with_strangers = [Link(*each) for each in ladder.results], Counter[str]()
    for first, second, _, games in ladder.results:
        if not {first, second} <= {*searches}:
            with_strangers.update({first: games, second: games})

    def is_flattering(link: Link) -> bool:
        family = [name for name in searches if name in link[:2]]
        is_uneven = len({searches[name] for name in family}) == 2
        return is_uneven and with_strangers[max(family, key=searches.__getitem__)] >= ENOUGH_GAMES

    return [link for link in links if not is_flattering(link)]


def record(path: Path, score: Score, mark: Mark | None = None) -> Score:
    """Add a score to the file, and return that pair's total."""
    with FileLock(path.with_suffix(".lock")):
        ladder = read_ladder(path)
        totals = {(first, second): (made, of) for first, second, made, of in ladder.results}
        made, of = totals.get(score[:2], (0, 0))
        totals[score[:2]] = made + score[2], of + score[3]
        marks = ladder.marks
        if mark and mark.label not in (each.label for each in marks):
            marks = [*marks, mark]
        results = [(*names, *total) for names, total in totals.items()]
        write_file(path, rated(replace(ladder, results=results, marks=marks)).to_bytes())
    return (*score[:2], *totals[score[:2]])


def _refit(path: Path) -> None:
    """Someone may have edited the file's rungs or results."""
    with FileLock(path.with_suffix(".lock")):
        write_file(path, rated(read_ladder(path)).to_bytes())


def play_rungs(path: Path, most: int) -> Iterator[Score]:
    """Each meets the two before it. Games that cost more are fewer, by the root of their cost."""
    games = RungGames(read_ladder(path))
    rungs = games.ladder.rungs
    while True:
        played = {each[:2]: each[3] for each in read_ladder(path).results}
        lacking = [
            (upper, lower)
            for place, upper in enumerate(rungs)
            for gap, lower in enumerate(reversed(rungs[max(0, place - 2) : place]), start=1)
            if played.get((upper.name, lower.name), 0) + LANES / 2
            <= most / gap**2 / math.sqrt(upper.simulations / rungs[0].simulations)
        ]
        if not lacking:
            _refit(path)
            return
        upper, lower = random.choice(lacking[:2])  # so that few programs are needed at a time
        points = games.at_once(games.ladder.network(upper.network), upper.simulations, lower, LANES)
        yield record(path, (upper.name, lower.name, points, LANES))


def play_mark(path: Path, mark: Mark, spec: Spec, most: int) -> Iterator[Score]:
    """Have a player that is not a rung play pairs of games against those that are near it."""
    games = RungGames(read_ladder(path))
    spec.check(games.ladder.settings)
    with closing(spec.player(games.arena, Effort(timeout=TIMEOUT_SECONDS))) as player:
        while True:
            ladder = read_ladder(path)
            played = Counter({rung: n for one, rung, _, n in ladder.results if one == mark.label})
            if played.total() >= most:
                return
            known = (each.elo for each in ladder.marks if each.label == mark.label)
            elo = next(known, ladder.elo_of(mark.network or ladder.rungs[-1].network, 16))
            rung = ladder.next_rung(elo, Effort().simulations if mark.network else None, played)
            score = mark.label, rung.name, games.one_by_one(player, rung, 2), 2
            yield record(path, score, mark)
