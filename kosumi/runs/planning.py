"""Starting or revising a run: `plan` checks everything, and only `carry_out` writes."""

import contextlib
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from board import outside
from infra.errors import DamagedError, UserError
from infra.run.ending import LIMITS, ending
from infra.run.history import Moment
from infra.run.layout import Revision, Run
from infra.run.records import Ledger, from_shard, to_shard
from infra.run.sections import Sections, read_game, read_section
from infra.store.folder import is_bucket
from infra.text import counted, printable, user_path
from kosumi.recipes.checks import completed, differences, filled, fixed_differences, gate_fault
from kosumi.recipes.reading import (
    DEFAULT_RECIPE,
    OUTSIDE_KEYS,
    Recipe,
    code_given,
    former_recipe,
    outside_code,
    read_recipe,
    with_settings,
)
from kosumi.runs.gaps import warn_of_gaps
from kosumi.runs.summary import retention_notice
from learner.settings import LearnerSettings
from learner.window.memory import check_window, expected_positions
from nets.boards import every_board, has_mix
from nets.file import NetworkFile, first_intact
from nets.stages import SECTION_OF, at_step, sized_for
from players.names import NetworkSpec, network_named

LOCK_FILE = ".lock"
UNSTARTED_RUN_MAY_HOLD = {"origin", "recipes", "lost+found"}


@dataclass(frozen=True)
class Plan:
    """A start or a revision of a run that has been checked, and not yet written."""

    run: Run
    revision: Revision
    changes: list[str]  # from the revision before
    origin: NetworkFile | None
    source: Run | None  # of games to copy
    steps: int  # for which its newest network has been trained
    notes: list[str]  # on settings that will not do what they seem to

    @property
    def message(self) -> str:
        where, number = self.run.location, self.revision.number
        if self.changes:
            news = f"Revision {number} of {where} changes {', '.join(self.changes)}."
        else:
            news = f"Resuming {where}." if self.run.exists() else f"Starting {where}."
        return printable(" ".join([news, *self.notes]))


def plan(
    location: str,
    recipe: str | None,
    assignments: Sequence[str],
    origin: str | None = None,
    games_from: str | None = None,
    run: Run | None = None,
) -> Plan:
    """`run` is the one at `location`, if the caller has opened it in a way of its own."""
    outside.allow(code_given(recipe, assignments))
    run = run or Run(location)
    last = run.revision() if run.exists() else None
    source = Run.existing(games_from) if games_from else None
    source_id = source.revision().run_id if source else None
    if last is None:
        network = network_named(origin) if origin else None
        sections = _sections(recipe, assignments, _inherited(network) if network else None)
        steps = network.steps if network else 0
        sections = _overriding_stages(sections, assignments, None, steps)
        sections = _grown_for(sections, network, assignments)
        _check_start(location, sections, network, origin, source)
        first = Revision(0, uuid.uuid4().hex, sections, origin, source_id)
        return Plan(run, first, [], network, source, steps, _notes(sections, assignments, steps))

    if origin not in (None, last.origin) or source_id not in (None, last.games_from):
        flag = "--from" if origin not in (None, last.origin) else "--games-from"
        raise UserError(f"{location} has already begun, so {flag} cannot apply. Name a new run.")
    warn_of_gaps(run, lists_games=False)
    before, sections = filled(last.sections), _sections(recipe, assignments, last.sections)
    network = _origin(run, last)
    steps = max(_steps(run), network.steps if network else 0)
    sections = _overriding_stages(sections, assignments, before, steps)
    sections = _grown_for(sections, network, assignments)
    if clash := fixed_differences(before, sections):
        raise UserError(
            f"The game, planes and architecture of {location} are fixed, and this would change "
            f"{', '.join(clash)}. Name a new run; --games-from can bring the games along."
        )
    changed = differences(before, sections)
    # A window that the run has had all along need only fit as it is now: the learner caps it.
    _check_window(sections, None if "learner.window_games" in changed else run.ledger().totals)
    changes, notes = list(changed.values()), _notes(sections, assignments, steps, changed)
    revision = replace(last, number=last.number + 1, sections=sections) if changes else last
    return Plan(run, revision, changes, None, source, steps, notes)


def carry_out(plan: Plan) -> None:
    run, revision = plan.run, plan.revision
    if plan.origin:
        run.store.create(run.origin_name(revision.run_id), plan.origin.to_bytes())
    if plan.changes or not run.exists():
        run.add_revision(revision)
    if plan.source and run.newest_network() < 0:  # until the learner starts, a copy can resume
        journal, games, boards = run.ledger(), plan.source.games, every_board(revision.sections)
        for payload in games.readable(games.numbers()):
            usable = (record for record in from_shard(payload) if record.rules in boards)
            if fresh := journal.totals.unseen(usable):
                journal.append(to_shard(fresh))


def _inherited(origin: NetworkFile) -> Recipe:
    """A run's end and its retention are its own. A branch has neither unless it is given them."""
    own = dict.fromkeys((*LIMITS, "retained_games"), 0)
    return origin.sections | {"learner": origin.sections.get("learner", {}) | own}


def _sections(recipe: str | None, assignments: Sequence[str], inherited: Sections | None) -> Recipe:
    old = filled(inherited) if inherited else None
    base = old if old and recipe is None else read_recipe(recipe or DEFAULT_RECIPE)
    sections = with_settings(base, assignments)
    if old and recipe and (former := former_recipe(recipe)):
        former = with_settings(former, assignments)
        if fixed_differences(old, filled(sections)) and not fixed_differences(old, filled(former)):
            sections = former
    for (name, key), code in outside_code(old or {}).items():  # its file may have moved
        if outside.identity(outside_code(sections).get((name, key), "")) == outside.identity(code):
            sections[name][key] = code
    _check_code(full := completed(sections, old))
    return full


def starts_jax(run: Run, recipe: str | None, assignments: Sequence[str]) -> bool:
    """Say whether planning will, as it does to try out code from outside."""
    given = with_settings(read_recipe(recipe) if recipe else {}, assignments)
    sources = given, run.revision().sections if run.exists() else {}
    return any(":" in str(each.get(n, {}).get(key)) for each in sources for n, key in OUTSIDE_KEYS)


def _check_code(sections: Recipe) -> None:
    """Trace the user's network and loss once, so that their faults show before anything begins."""
    if outside_code(sections).keys() - {("game", "name")}:
        from learner.training.trial import trace_a_step

        trace_a_step(sections)


def _overriding_stages(
    sections: Recipe, assignments: Sequence[str], before: Recipe | None, steps: int
) -> Recipe:
    """Let a --set lower what a stage has raised, by taking its key out of that stage.

    A command that is only repeated, as when a Pod restarts, leaves the stages begun since alone.
    """
    stages = [dict(stage) for stage in sections["growth"]["stages"]]
    for name, key in _staged_among(_paths(assignments)):
        value = sections[name][key]
        for stage in stages:
            if stage["step"] <= steps and stage[key] > value:
                is_new = before is None or before[name][key] != value
                if is_new or (before and at_step(before, stage["step"])[name][key] <= value):
                    stage[key] = 0
    has_new_mix = before is None or before["game"].get("mix") != sections["game"].get("mix")
    if has_new_mix and "game.mix" in _paths(assignments):
        stages = [stage | {"mix": {}} if stage["step"] <= steps else stage for stage in stages]
    return sections | {"growth": {"stages": stages}}


def _grown_for(sections: Recipe, origin: NetworkFile | None, assignments: Sequence[str]) -> Recipe:
    """Begin at the stage of a --from network that grew as this recipe would have grown it.

    One that has learnt another board grew by another recipe, so it is taken at its own size.
    """
    if origin is None:
        return sections
    staged = at_step(sections, origin.steps)
    is_sized = bool({"network.blocks", "network.channels"} & _paths(assignments))
    is_foreign = has_mix(sections) or origin.learnt != (_rules(sections),)
    if is_foreign and not is_sized:
        return sized_for(staged, origin)
    return staged if sized_for(staged, origin) == staged else sections


def _notes(
    sections: Recipe, assignments: Sequence[str], steps: int, changed: Iterable[str] = ()
) -> list[str]:
    in_force = at_step(sections, steps)
    notes = [
        f"growth.stages has raised {name}.{key} to {in_force[name][key]:g}, which stays in force."
        for name, key in _staged_among({*_paths(assignments), *changed})
        if in_force[name][key] != sections[name][key]
    ]
    if fault := gate_fault(sections):
        notes.append(fault)
    if retained := sections["learner"]["retained_games"]:
        notes.append(retention_notice(retained))
    return notes


def _paths(assignments: Sequence[str]) -> set[str]:
    given = with_settings({}, assignments)
    return {f"{name}.{key}" for name, section in given.items() for key in section}


def _staged_among(paths: set[str]) -> list[tuple[str, str]]:
    """List the sections and keys that a stage can raise, but for the network's fixed size."""
    staged = ((name, key) for key, name in SECTION_OF.items() if name != "network")
    return [(name, key) for name, key in staged if f"{name}.{key}" in paths]


def _steps(run: Run) -> int:
    with contextlib.suppress(DamagedError):  # it has no network yet
        return first_intact(run, range(run.newest_network(), -1, -1))[1].steps
    return 0


def _origin(run: Run, revision: Revision) -> NetworkFile | None:
    with contextlib.suppress(DamagedError):  # once there is a network 0, the run can do without it
        return NetworkFile.origin_of(run, revision) if revision.origin else None
    return None


def _check_start(
    location: str,
    sections: Recipe,
    network: NetworkFile | None,
    origin: str | None,
    source: Run | None,
) -> None:
    if not is_bucket(location):
        _check_room(location)
    _check_window(sections, None)
    if network and (clash := fixed_differences(_moved(network, origin, sections), sections)):
        raise UserError(
            f"--from {origin} does not fit the recipe, which changes {', '.join(clash)}. "
            "For a new architecture, use --games-from."
        )
    if network:
        _check_origin(network)
    steps, games = network.steps if network else 0, source.ledger().totals.games if source else 0
    if limit := ending(sections, Moment(steps=steps, games=games)):
        raise UserError(
            f"This run would begin at step {steps:,} with {counted(games, 'game')}, which is past "
            f"its end, {limit}. Raise that with --set."
        )
    theirs, ours = every_board(source.revision().sections) if source else {}, every_board(sections)
    if source and not theirs.keys() & ours.keys():
        raise UserError(
            f"--games-from {source.location} has games of {', '.join(theirs)}, "
            f"not {', '.join(ours)}."
        )


def _check_origin(network: NetworkFile) -> None:
    from nets.architectures import check_weights  # only now, as it loads JAX

    outside.leave_accelerators_if_asked()
    check_weights(network)


def _moved(network: NetworkFile, origin: str | None, sections: Recipe) -> Recipe:
    """Give a --from network's recipe this one's board. Raises UserError if it cannot play there."""
    own = filled(network.sections)
    if own["game"]["name"] == sections["game"]["name"] and "size" in own["game"]:
        NetworkSpec(f"--from {origin}", network).check(read_game(sections))
        own["game"]["size"] = sections["game"]["size"]
    return own


def _check_window(sections: Sections, played: Ledger | None) -> None:
    settings = read_section(sections, "learner", LearnerSettings)
    positions = expected_positions(settings, played) if played else None
    for board in every_board(sections).values():
        check_window(read_game(board), settings, positions)


def _rules(sections: Sections) -> str:
    return read_game(sections).sizes.rules


def _check_room(location: str) -> None:
    path = user_path(location)
    if path.exists() and not path.is_dir():
        raise UserError(
            f"{location} is a file, and a run is a folder. A recipe goes after --recipe."
        )
    if {child.name for child in path.glob("[!.]*")} - UNSTARTED_RUN_MAY_HOLD:
        raise UserError(
            f"{location} holds other files and is not a run. Name a new or empty folder."
        )
