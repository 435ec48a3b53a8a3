"""Training a run, and reading one, live or finished."""

import json
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from board import outside
from board.errors import GameError
from board.machine import extras
from board.registry import arena_for, under
from infra.errors import KosumiError, UserError
from infra.run import layout
from infra.run.records import read_moves, win_rates
from infra.text import user_path
from kosumi.api.arguments import (
    MAPPING,
    NUMBER,
    PATH,
    WHOLE,
    Kind,
    allowed_code,
    expect,
    optional,
    wrong_type,
)
from kosumi.api.games import Location, PlayedGame, replayed
from kosumi.api.networks import TrainedNetwork, load_network
from kosumi.api.positions import Position
from kosumi.api.precision import each_in_32_bits, in_32_bits
from kosumi.display.training import train_and_show
from kosumi.operations.hardware import MOST_ACTORS, leave_accelerators_to_the_roles
from kosumi.operations.train import LocalCluster
from kosumi.runs import arrays, planning
from kosumi.runs.export import players_of, result_of, writers_of
from kosumi.runs.history import HistoryRows
from kosumi.runs.status import status_with_store
from kosumi.web.dashboard.training import TrainingDashboard


class Run:
    """A run's store. `open_run` gives one. Each call reads what is there by then."""

    def __init__(self, location: str) -> None:
        self.location, self._run = location, layout.Run.existing(location)
        self._history = HistoryRows(self._run)

    def __repr__(self) -> str:
        return f"<run {self.location}>"

    @property
    def recipe(self) -> dict[str, Any]:
        return self._run.revision().recipe.sections()

    def status(self) -> dict[str, Any]:
        """Give what `kosumi status --json` prints."""
        return status_with_store(self._run)

    def network(self, number: int | None = None) -> TrainedNetwork:
        """By default, load the champion."""
        expect(optional(WHOLE), number=number)
        return load_network(self.location if number is None else f"{self.location}@{number}")

    def history(self) -> list[dict[str, Any]]:
        """Give a flat row for each candidate, with None for what is not known of it."""
        return self._history.rows()

    def games(self) -> Iterator[PlayedGame]:
        """Yield the stored games of self-play, oldest first."""
        settings, writers = self._run.revision().recipe.game, writers_of(self._run)
        arenas = cache(lambda rules: arena_for(under(settings, rules)))
        for record in arrays.stored_games(self._run):
            game, arena = under(settings, record.rules), arenas(record.rules)
            writer = writers(record.rules)
            moves, first = read_moves(record), Position(game, arena, arena.begun(record.setup))
            positions, ends = replayed(first, moves.actions.tolist()), np.cumsum(moves.policy_sizes)
            targets = (
                np.split(each, ends)[:-1] for each in (moves.policy_actions, moves.policy_shares)
            )
            policies = [
                dict(zip(map(position._named, actions.tolist()), shares.tolist(), strict=True))
                for position, actions, shares in zip(positions, *targets, strict=False)
            ]
            chances = win_rates(record).tolist()
            told = players_of(record, is_match=False), result_of(record, writer), record.outcome
            yield PlayedGame(
                *told, positions, policies, chances, f"{record.actor:016x}-{record.sequence}"
            )

    def batches(
        self, size: int, seed: int | None = None, symmetries: bool = True
    ) -> Iterator[dict[str, np.ndarray]]:
        """Go once through the stored positions, each under a random symmetry if asked.

        They are shuffled a few hundred games at a time.
        A batch is of one board, whose last may be short.
        """
        expect(WHOLE, size=size)
        expect(optional(WHOLE), seed=seed)
        expect(Kind((bool, np.bool_), "True or False"), symmetries=symmetries)
        if seed is not None and seed < 0:
            raise UserError(f"seed must be at least 0, not {seed}.")
        if size < 1:
            raise UserError(f"A batch has at least one position, not {size}.")
        records = arrays.stored_games(self._run)
        found = arrays.batches(self._run.revision().recipe.game, records, size, seed, symmetries)
        return each_in_32_bits(found)


def open_run(location: Location, allow: Iterable[str] = ()) -> Run:
    """Open a folder or gs://BUCKET/PREFIX. `allow` is as --allow."""
    expect(PATH, location=location)
    outside.allow(allowed_code(allow))
    return Run(os.fspath(location))


@in_32_bits
def train(
    location: Location,
    recipe: Location | None = None,
    *,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    actors: int | None = None,
    origin: Location | None = None,
    tensorboard: Location | None = None,
    allow: Iterable[str] = (),
) -> Run:
    """Start or resume a run, as `kosumi train` does, and print its progress until it ends.

    `settings` are those of --set, and `origin` is --from. The roles are processes of their own.
    """
    expect(PATH, location=location)
    expect(optional(PATH), recipe=recipe, origin=origin, tensorboard=tensorboard)
    expect(optional(NUMBER), minutes=minutes)
    expect(optional(MAPPING), settings=settings)
    expect(optional(WHOLE), actors=actors)
    if not (minutes is None or 0 < minutes < math.inf):
        raise UserError(f"minutes must be more than 0, not {minutes}.")
    if not (actors is None or 1 <= actors <= MOST_ACTORS):
        raise UserError(f"actors must be from 1 to {MOST_ACTORS:,}, not {actors}.")
    if tensorboard:
        extras.require("tensorboard")
    outside.allow(allowed := allowed_code(allow))
    leave_accelerators_to_the_roles()
    name, player = (os.fspath(each) if each else None for each in (recipe, origin))
    assignments = json.loads(json.dumps(dict(settings or {}), default=_plain))
    try:
        plan = planning.plan(os.fspath(location), name, assignments, player)
        cluster = LocalCluster(plan, actors, allowed)
        dashboard = TrainingDashboard(plan.run.location)
        folder = user_path(tensorboard) if tensorboard else None
        train_and_show(cluster, minutes, dashboard, folder, sys.stdout)
    except (KosumiError, GameError) as error:  # `UserError` is the one that `kosumi` exports
        raise UserError(str(error)) from None
    return open_run(location)


def _plain(value: Any) -> Any:
    """A setting may be one of NumPy's numbers, or a path."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise wrong_type("Each value in settings", "one that a recipe could hold", value)
