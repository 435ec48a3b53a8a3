"""Training a run, and reading one, live or finished."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np

from board import outside
from board.registry import arena_for, under
from infra.errors import UserError
from infra.run import layout
from infra.run.records import read_moves
from infra.run.sections import read_game
from kosumi.api.games import Location, PlayedGame, replayed
from kosumi.api.networks import TrainedNetwork, load_network
from kosumi.api.positions import Position
from kosumi.api.precision import each_in_32_bits
from kosumi.recipes.reading import code_given
from kosumi.runs import arrays
from kosumi.runs.export import players_of, result_of, writers_of
from kosumi.runs.history import HistoryRows
from kosumi.runs.status import status_with_store


class Run:
    """A run's store. `open_run` gives one. Each call reads what is there by then."""

    def __init__(self, location: str) -> None:
        self.location, self._run = location, layout.Run.existing(location)
        self._history = HistoryRows(self._run)

    def __repr__(self) -> str:
        return f"<run {self.location}>"

    @property
    def recipe(self) -> dict[str, Any]:
        return dict(self._run.revision().sections)

    def status(self) -> dict[str, Any]:
        """Give what `kosumi status --json` prints."""
        return status_with_store(self._run)

    def network(self, number: int | None = None) -> TrainedNetwork:
        """By default, load the champion."""
        return load_network(self.location if number is None else f"{self.location}@{number}")

    def history(self) -> list[dict[str, Any]]:
        """Give a flat row for each candidate, with None for what is not known of it."""
        return self._history.rows()

    def games(self) -> Iterator[PlayedGame]:
        """Yield the stored games of self-play, oldest first."""
        settings, writers = read_game(self.recipe), writers_of(self._run)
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
            win_rates = ((1 + moves.root_values.astype(float)) / 2).tolist()
            told = players_of(record, is_match=False), result_of(record, writer), record.outcome
            yield PlayedGame(
                *told, positions, policies, win_rates, f"{record.actor:016x}-{record.sequence}"
            )

    def batches(
        self, size: int, seed: int | None = None, symmetries: bool = True
    ) -> Iterator[dict[str, np.ndarray]]:
        """Go once through the stored positions, each under a random symmetry if asked.

        They are shuffled a few hundred games at a time.
        A batch is of one board, whose last may be short.
        """
        if size < 1:
            raise UserError(f"A batch has at least one position, not {size}.")
        records = arrays.stored_games(self._run)
        found = arrays.batches(read_game(self.recipe), records, size, seed, symmetries)
        return each_in_32_bits(found)


def open_run(location: Location, allow: Iterable[str] = ()) -> Run:
    """Open a folder or gs://BUCKET/PREFIX. `allow` is as --allow."""
    outside.allow(allow)
    return Run(os.fspath(location))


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
    assignments = [f"{key}={_toml(each)}" for key, each in (settings or {}).items()]
    allowed = [allow] if isinstance(allow, str) else list(allow)
    outside.allow([*allowed, *code_given(os.fspath(recipe) if recipe else None, assignments)])
    named = {
        "recipe": recipe,
        "minutes": minutes,
        "actors": actors,
        "from": origin,
        "tensorboard": tensorboard,
    }
    flags = [f"--{name}={each}" for name, each in named.items() if each is not None]
    flags += [*(f"--set={each}" for each in assignments), *(f"--allow={each}" for each in allowed)]
    command, last = [sys.executable, "-P", "-m", "kosumi", "train", *flags, "--", location], ""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, process_group=0
    ) as process:
        assert process.stdout
        try:
            for line in process.stdout:
                print(line, end="", flush=True)
                last = line.strip() or last
        except BaseException:  # such as Ctrl-C. Let it save.
            process.terminate()
            print(process.stdout.read(), end="")
            raise
    if process.returncode:
        raise UserError(last.removeprefix("kosumi: "))
    return open_run(location)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return (
            "{"
            + ", ".join(f"{json.dumps(key)} = {_toml(each)}" for key, each in value.items())
            + "}"
        )
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(
        value,
        ensure_ascii=False,
        default=lambda each: each.item() if isinstance(each, np.generic) else os.fspath(each),
    )
