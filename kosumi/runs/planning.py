"""Starting or revising a run: `plan` checks everything, and only `carry_out` writes."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from board import plugin
from infra.errors import UserError
from infra.run.layout import Revision, Run
from infra.run.records import Ledger, from_shard, to_shard
from infra.run.sections import Sections, read_game, read_section
from infra.store.folder import is_bucket
from kosumi.recipes.reading import (
    DEFAULT_RECIPE,
    Recipe,
    completed,
    differences,
    fixed_differences,
    former_recipe,
    game_given,
    read_recipe,
    with_settings,
)
from learner.settings import LearnerSettings
from learner.window.memory import check_window, expected_positions
from nets.file import NetworkFile
from nets.stages import at_step, sized_for
from players.names import network_named

LOCK_FILE = ".lock"
UNSTARTED_RUN_MAY_HOLD = {"origin", "recipes", "lost+found"}


@dataclass(frozen=True)
class Plan:
    run: Run
    revision: Revision
    changes: list[str]  # from the revision before
    origin: NetworkFile | None
    source: Run | None  # of games to copy

    @property
    def message(self) -> str:
        where = self.run.location
        if self.changes:
            return f"Revision {self.revision.number} of {where} changes {', '.join(self.changes)}."
        return f"Resuming {where}." if self.run.exists() else f"Starting {where}."


def plan(
    location: str,
    recipe: str | None,
    assignments: Sequence[str],
    origin: str | None = None,
    games_from: str | None = None,
    run: Run | None = None,
) -> Plan:
    """`run` is the one at `location`, if the caller has opened it in a way of its own."""
    plugin.allow(game_given(recipe, assignments))
    run = run or Run(location)
    last = run.revision() if run.exists() else None
    network = network_named(origin) if origin and not last else None
    inherited = last or network
    sections = _sections(recipe, assignments, inherited.sections if inherited else None)
    source = Run.existing(games_from) if games_from else None
    source_id = source.revision().run_id if source else None

    if last is None:
        if not is_bucket(location):
            _check_room(location)
        _check_window(sections, None)
        if network and sized_for(staged := at_step(sections, network.steps), network) == staged:
            sections = staged  # it grew as this recipe would have grown it
        if network and (clash := fixed_differences(completed(network.sections), sections)):
            raise UserError(
                f"--from {origin} does not fit the recipe, which changes {', '.join(clash)}. "
                "For a new architecture, use --games-from."
            )
        if source and (theirs := _rules(source.revision().sections)) != _rules(sections):
            raise UserError(
                f"--games-from {games_from} has games of {theirs}, not {_rules(sections)}."
            )
        return Plan(
            run, Revision(0, uuid.uuid4().hex, sections, origin, source_id), [], network, source
        )

    if origin not in (None, last.origin) or source_id not in (None, last.games_from):
        flag = "--from" if origin not in (None, last.origin) else "--games-from"
        raise UserError(f"{location} has already begun, so {flag} cannot apply. Name a new run.")
    before = completed(last.sections)
    if clash := fixed_differences(before, sections):
        raise UserError(
            f"The game, planes and architecture of {location} are fixed, and this would change "
            f"{', '.join(clash)}. Name a new run; --games-from can bring the games along."
        )
    changed = differences(before, sections)
    # A window that the run has had all along need only fit as it is now: the learner caps it.
    _check_window(sections, None if "learner.window_games" in changed else run.ledger().totals)
    changes = list(changed.values())
    revision = replace(last, number=last.number + 1, sections=sections) if changes else last
    return Plan(run, revision, changes, None, source)


def carry_out(plan: Plan) -> None:
    run, revision = plan.run, plan.revision
    if plan.origin:
        run.store.create(run.origin_name(revision.run_id), plan.origin.to_bytes())
    if plan.changes or not run.exists():
        run.add_revision(revision)
    if plan.source and run.newest_network() < 0:  # until the learner starts, a copy can resume
        journal, games = run.ledger(), plan.source.games
        for payload in games.readable(games.numbers()):
            if fresh := journal.totals.unseen(from_shard(payload)):
                journal.append(to_shard(fresh))


def _sections(recipe: str | None, assignments: Sequence[str], inherited: Sections | None) -> Recipe:
    if recipe is None:
        return completed(with_settings(inherited or read_recipe(DEFAULT_RECIPE), assignments))
    sections = completed(with_settings(read_recipe(recipe), assignments))
    if inherited and (former := former_recipe(recipe)):
        old, former = completed(inherited), completed(with_settings(former, assignments))
        if fixed_differences(old, sections) and not fixed_differences(old, former):
            return former
    return sections


def _check_window(sections: Sections, played: Ledger | None) -> None:
    settings = read_section(sections, "learner", LearnerSettings)
    positions = expected_positions(settings, played) if played else None
    check_window(read_game(sections), settings, positions)


def _rules(sections: Sections) -> str:
    return read_game(sections).sizes.rules


def _check_room(location: str) -> None:
    path = Path(location).expanduser()
    if path.exists() and not path.is_dir():
        raise UserError(
            f"{location} is a file, and a run is a folder. A recipe goes after --recipe."
        )
    if {child.name for child in path.glob("[!.]*")} - UNSTARTED_RUN_MAY_HOLD:
        raise UserError(
            f"{location} holds other files and is not a run. Name a new or empty folder."
        )
