"""Taking records into a run, training on them, and making the result its champion."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from board.errors import RecordError
from board.records.example import Example
from infra.errors import UserError
from infra.run.layout import Run
from infra.service.signals import deferred_signals
from infra.text import counted, printable
from kosumi.operations.records import Skipped, games_in, place_of
from kosumi.operations.train import locked
from kosumi.recipes.reading import bundled_names
from kosumi.runs import planning

if TYPE_CHECKING:
    from learner.supervised.imitation import Imitation

LINE_SECONDS, SAVE_SECONDS = 10, 60
GLANCE_POSITIONS, FINAL_POSITIONS = 2000, 200_000  # held out: at each checkpoint, and at the end
MOST_NAMED = 20  # games that are skipped

Say = Callable[[str], None]

logger = logging.getLogger(__name__)


def plan_for(
    location: str, files: Sequence[Path], recipe: str | None, assignments: Sequence[str]
) -> planning.Plan:
    """A new run's recipe is by default the one for the first game in the files."""
    if (run := Run(location)).exists():
        if run.ledger().totals.games:
            raise UserError(
                f"{location} has begun self-play, and records come first. Name a new run."
            )
        next(games_in(files), None)  # which says so if a file is missing
        return planning.plan(location, recipe, assignments)
    games = (game for *_, game in games_in(files) if not isinstance(game, RecordError))
    if (first := next(games, None)) is None:
        raise UserError("No game can be read. Give SGF or PGN files; `kosumi records` says more.")
    if recipe is None:
        recipe = "".join(map(str, first.game.values())) + "-records"
        if recipe not in bundled_names():
            recipe, assignments = "go9-records", [f"game.size={first.game['size']}", *assignments]
    return planning.plan(location, recipe, assignments)


def imitate(
    plan: planning.Plan, files: Sequence[Path], minutes: float | None, passes: float, say: Say
) -> dict[str, Any]:
    """Stop after `minutes`, which include the reading, or when the run has made `passes`.

    Give what `imitate --json` prints. A signal cuts the training short, and what it has is kept.
    """
    deadline = time.monotonic() + 60 * (minutes or float("inf"))
    with locked(plan.run.location):
        say(plan.message)
        planning.carry_out(plan)
        from learner.supervised.imitation import Imitation

        imitation = Imitation(plan.run)
        skipped = _take_in(imitation, files, say)
        with deferred_signals() as must_stop:
            _train(imitation, deadline, passes, say, must_stop)
            was_stopped = must_stop()
        imitation.save()
        number = imitation.publish()
        accuracy = imitation.evaluation.measure(imitation.state.average, FINAL_POSITIONS)
    split = imitation.dataset.training
    return {
        "network": number,
        "steps": imitation.progress.steps,
        "passes": round(imitation.passes, 2),
        "games": split.games,
        "positions": split.positions,
        "skipped": skipped,
        "was_stopped": was_stopped,
        "held_out": accuracy and accuracy._asdict(),
    }


def _take_in(imitation: "Imitation", files: Sequence[Path], say: Say) -> dict[str, int]:
    dataset, skipped = imitation.dataset, Skipped()

    def skip(place: str, reason: str, detail: str) -> None:
        skipped[reason] += 1
        if detail and skipped.total() - skipped["duplicate"] <= MOST_NAMED:
            logger.warning("%s", printable(f"Skipped {place}: {reason}: {detail}."))

    def examples() -> Iterator[tuple[str, Example]]:
        line_due = time.monotonic() + LINE_SECONDS
        for count, (name, number, game) in enumerate(games_in(files)):
            if time.monotonic() >= line_due:
                line_due += LINE_SECONDS
                say(f"Read {count:,} games so far.")
            try:
                if isinstance(game, RecordError):
                    raise game
                if (example := game.example()).rules != imitation.game.rules:
                    raise RecordError("another game", f"it is {example.rules}")
                if not example.actions:
                    raise RecordError("no moves", "there is nothing to learn")
                yield place_of(name, number), example
            except RecordError as error:
                skip(place_of(name, number), error.reason, error.detail)

    for fault in dataset.add(examples()):
        skip(*fault)
    games, positions = counted(dataset.training.games, "game"), dataset.training.positions
    total = f"{games} to learn from, with {positions:,} positions, and {dataset.held_out.games:,}"
    total = f"The run has {total} held out{skipped.clause()}."
    if not positions:
        raise UserError(f"{total} Give records of {imitation.game.rules}.")
    say(total)
    return dict(skipped)


def _train(
    imitation: "Imitation", deadline: float, passes: float, say: Say, must_stop: Callable[[], bool]
) -> None:
    started = said_at = saved_at = time.monotonic()
    while not must_stop() and imitation.passes < passes:
        now = time.monotonic()
        if now >= deadline and imitation.progress.steps:
            break
        share = min(1, max(imitation.passes / passes, (now - started) / max(deadline - started, 1)))
        imitation.train(share)
        if now >= said_at + LINE_SECONDS:
            said_at, line = now, f"{share:4.0%}  step {imitation.progress.steps:,}, "
            line += f"{imitation.passes:.2f} passes, loss {imitation.loss:.3f}"
            if now >= saved_at + SAVE_SECONDS:
                saved_at = now
                imitation.save()
                if accuracy := imitation.evaluation.measure(
                    imitation.state.average, GLANCE_POSITIONS
                ):
                    line += f" | top-1 about {accuracy.top_1:.0%}"
            say(line)
