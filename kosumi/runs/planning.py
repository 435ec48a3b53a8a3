"""Starting or revising a run: `plan` checks everything, and only `carry_out` writes."""

import contextlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

from board import outside
from board.registry import check_rules, under
from infra.errors import DamagedError, UserError
from infra.recipe.growth import STAGED_SETTINGS
from infra.recipe.recipe import Recipe
from infra.run.ending import ending
from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.records import from_shard, to_shard
from infra.run.revision import Revision
from infra.store.folder import is_bucket
from infra.text import counted, printable, user_path
from kosumi.recipes.assignments import Assignments, Values, read_assignments, values_of
from kosumi.recipes.checks import check, differences, fixed_differences, gate_fault
from kosumi.recipes.composing import Composed, for_a_new_run, for_a_resumed_run
from kosumi.recipes.trust import CODE_PATHS, code_given, given, outside_code, yardsticks_given
from kosumi.runs.gaps import warn_of_gaps
from kosumi.runs.health import retention_notice
from learner.window.memory import check_window
from nets.file import NetworkFile, champion_of, first_intact
from players.names import NetworkSpec, network_spec

LOCK_FILE = ".lock"
UNSTARTED_RUN_MAY_HOLD = {"origin", "recipes", "lost+found"}


@dataclass(frozen=True)
class Plan:
    """A start or a revision of a run that has been checked, and not yet written."""

    run: Run
    revision: Revision
    is_new: bool
    changes: list[str]  # from the revision before
    origin: NetworkFile | None
    source: Run | None  # of games to copy
    steps: int  # for which its newest network has been trained
    notes: list[str]  # on what the user might not expect of the settings
    trusted_yardsticks: Sequence[str] = ()  # which the command itself names, so that they may run

    @property
    def message(self) -> str:
        where, number = self.run.location, self.revision.number
        if self.changes:
            news = f"Revision {number} of {where} changes {', '.join(self.changes)}."
        else:
            news = f"Starting {where}." if self.is_new else f"Resuming {where}."
        return printable(" ".join([news, *self.notes]))


def plan(
    location: str,
    name: str | None,
    assignments: Assignments,
    origin: str | None = None,
    games_from: str | None = None,
    run: Run | None = None,
) -> Plan:
    """`name` is that of --recipe. `run` is the one at `location`, if the caller has opened it."""
    assigned = read_assignments(assignments)
    outside.allow(code_given(name, assigned))
    run = run or Run(location)
    source = Run.existing(games_from) if games_from else None
    if run.exists():
        planned = _plan_a_resumption(run, name, assigned, origin, source)
    else:
        planned = _plan_a_start(run, name, assigned, origin, source)
    return replace(planned, trusted_yardsticks=yardsticks_given(name, assigned))


def _plan_a_start(
    run: Run, name: str | None, assigned: Values, origin: str | None, source: Run | None
) -> Plan:
    network, number = _network_of(origin) if origin else (None, None)
    inherited = _inherited(network) if network else None
    composed = for_a_new_run(name, assigned, inherited)
    recipe = _checked(composed, inherited, network)
    _check_start(run.location, recipe, network, origin, source)
    source_id = source.revision().run_id if source else None
    first = Revision(0, uuid.uuid4().hex, recipe, origin, source_id, composed.source)
    first = replace(first, origin_number=number, games_location=source.location if source else None)
    steps, notes = network.steps if network else 0, composed.notes + _warnings(recipe)
    return Plan(run, first, True, [], network, source, steps, notes)


def _plan_a_resumption(
    run: Run, name: str | None, assigned: Values, origin: str | None, source: Run | None
) -> Plan:
    revision, location = run.revision(), run.location
    is_other_source = source and source.revision().run_id != revision.games_from
    if origin not in (None, revision.origin) or is_other_source:
        flag = "--games-from" if is_other_source else "--from"
        raise UserError(f"{location} has already begun, so {flag} cannot apply. Name a new run.")
    warn_of_gaps(run, lists_games=False)
    network, composed = _origin(run, revision), for_a_resumed_run(name, assigned, revision)
    recipe = _checked(composed, revision.recipe, network)
    if clash := fixed_differences(revision.recipe, recipe):
        raise UserError(
            f"The game, planes and architecture of {location} are fixed, and this would change "
            f"{', '.join(clash)}. Name a new run; --games-from can bring the games along."
        )
    changes = differences(revision.recipe, recipe)
    # A window that the run has had all along need only fit as it is now: the learner caps it.
    check_window(recipe, None if "learner.window_games" in changes else run.ledger().totals)
    if changes:
        number = revision.number + 1
        revision = replace(revision, number=number, recipe=recipe, source=composed.source)
    steps = max(_steps(run), network.steps if network else 0)
    notes = composed.notes + _warnings(recipe)
    return Plan(run, revision, False, list(changes.values()), None, source, steps, notes)


def carry_out(plan: Plan) -> None:
    run, revision = plan.run, plan.revision
    if plan.origin:
        run.store.create(run.origin_name(revision.run_id), plan.origin.to_bytes())
    if plan.changes or not run.exists():
        run.add_revision(revision)
    if plan.source and run.newest_network() < 0:  # until the learner starts, a copy can resume
        journal, games, boards = run.ledger(), plan.source.games, revision.recipe.boards
        for payload in games.readable(games.numbers()):
            usable = (record for record in from_shard(payload) if record.rules in boards)
            if fresh := journal.totals.unseen(usable):
                journal.append(to_shard(fresh))


def starts_jax(run: Run, name: str | None, assignments: Assignments) -> bool:
    """Say whether planning will, as it does to try out code from outside."""
    stored = values_of(run.revision().recipe) if run.exists() else {}
    sources = given(name, assignments), stored
    return any(":" in str(values.get(path)) for values in sources for path in CODE_PATHS)


def _network_of(player: str) -> tuple[NetworkFile, int | None]:
    """Give its number too, if it is a run's champion."""
    spec = network_spec(player)
    if spec.run and spec.number is None:
        return NetworkFile.of_run(spec.run, number := champion_of(spec.run)), number
    return spec.file, None


def _inherited(origin: NetworkFile) -> Recipe:
    """A run's end and its retention are its own. A branch has neither unless it is given them."""
    learner = replace(
        origin.recipe.learner, end_hours=0, end_steps=0, end_games=0, retained_games=0
    )
    return replace(origin.recipe, learner=learner)


def _checked(composed: Composed, inherited: Recipe | None, origin: NetworkFile | None) -> Recipe:
    recipe = composed.recipe
    check_rules(recipe.game)
    check(recipe, inherited)
    if outside_code(recipe).keys() - {"game.name"}:
        from learner.training.trial import trace_a_step  # only now, as it loads JAX

        trace_a_step(recipe)
    return _grown_for(recipe, origin, composed.source.assigned) if origin else recipe


def _grown_for(recipe: Recipe, origin: NetworkFile, assigned: Sequence[str]) -> Recipe:
    """Begin at the stage of a --from network that grew as this recipe would have grown it.

    One that has learnt another board grew by another recipe, so it is taken at its own size.
    """
    staged = recipe.at(origin.steps)
    sized = staged.sized_for(origin.recipe.network)
    sizes = [f"network.{key}" for key, section in STAGED_SETTINGS.items() if section == "network"]
    is_size_given = any(each in assigned for each in sizes)
    is_foreign = recipe.has_mix or origin.learnt != (recipe.game.sizes.rules,)
    if is_foreign and not is_size_given:
        return sized
    return staged if sized == staged else recipe


def _warnings(recipe: Recipe) -> list[str]:
    warnings = []
    if fault := gate_fault(recipe.evaluator):
        warnings.append(fault)
    if retained := recipe.learner.retained_games:
        warnings.append(retention_notice(retained))
    return warnings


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
    recipe: Recipe,
    network: NetworkFile | None,
    origin: str | None,
    source: Run | None,
) -> None:
    if not is_bucket(location):
        _check_room(location)
    check_window(recipe)
    if network and (clash := fixed_differences(_moved(network, origin, recipe), recipe)):
        raise UserError(
            f"--from {origin} does not fit the recipe, which changes {', '.join(clash)}. "
            "For a new architecture, use --games-from."
        )
    if network:
        _check_origin(network)
    steps, games = network.steps if network else 0, source.ledger().totals.games if source else 0
    if limit := ending(recipe.learner, Moment(steps=steps, games=games)):
        raise UserError(
            f"This run would begin at step {steps:,} with {counted(games, 'game')}, which is past "
            f"its end, {limit}. Raise that with --set."
        )
    theirs, ours = source.revision().recipe.boards if source else [], recipe.boards
    if source and set(theirs).isdisjoint(ours):
        raise UserError(
            f"--games-from {source.location} has games of {', '.join(theirs)}, "
            f"not {', '.join(ours)}."
        )


def _check_origin(network: NetworkFile) -> None:
    from nets.architectures import check_weights  # only now, as it loads JAX

    outside.leave_accelerators_if_asked()
    check_weights(network)


def _moved(network: NetworkFile, origin: str | None, recipe: Recipe) -> Recipe:
    """Give a --from network's recipe this one's board. Raises UserError if it cannot play there."""
    own = network.recipe
    if own.game.name != recipe.game.name:
        return own
    NetworkSpec(f"--from {origin}", network).check(recipe.game)
    return replace(own, game=under(own.game, recipe.game.sizes.rules))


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
