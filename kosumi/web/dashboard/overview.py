"""All that the dashboard draws of a run. Its size is bounded, however long the run."""

import json
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from evaluator.ratings import Rating
from evaluator.strength import StrengthEstimator
from infra.errors import UserError
from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.symptoms import symptoms
from kosumi.runs.counts import GameCounter
from kosumi.runs.health import health_of, is_fresh
from kosumi.runs.status import title, yardstick_rows
from kosumi.web.dashboard.changes import Changes
from nets.file import PlayableChampions

MOST_POINTS = 300  # of each kind
MOST_SPANS = 120
LISTED_MATCHES = 100
FOLLOW_SECONDS = 30  # after a longer gap, a summary is quicker than the entries since
AXES = ("seconds", "games", "steps")

Item = TypeVar("Item")


class Overview:
    """A run's charts as JSON. However many ask, the store is read only as often as it is polled."""

    def __init__(self, run: Run) -> None:
        self.run, self._lock = run, threading.Lock()
        self._read_at, self._json = -float("inf"), b""
        self._id: str | None = None

    def json(self) -> bytes:
        with self._lock:
            if (age := time.monotonic() - self._read_at) >= self.run.store.poll_seconds:
                if age > FOLLOW_SECONDS or self._stored_id() != self._id:
                    self._open()
                self._json, self._read_at = json.dumps(self._read()).encode(), time.monotonic()
            return self._json

    def _stored_id(self) -> str | None:
        """The run may have been deleted, and another begun under its name."""
        try:
            return self.run.revision(0).run_id
        except UserError:
            return None

    def _open(self) -> None:
        self._read_at = -float("inf")  # so that if this fails, it is tried again
        self.run = run = Run(self.run.location, self.run.store).checked()
        self._id, self._counter, self._playable = (
            self._stored_id(),
            GameCounter(run),
            PlayableChampions(run),
        )
        self._standings, self._history = run.standings(), run.history()
        self._changes = Changes(run)
        self._tallies, self._rounds, self._estimator = (
            run.yardsticks(),
            run.rounds(),
            StrengthEstimator(),
        )

    def _read(self) -> dict[str, Any]:
        run, standings = self.run, self._playable.of(self._standings.catch_up())
        moments, revision = self._history.catch_up().moments, run.revision()
        learner, evaluator = run.heartbeat("learner"), run.heartbeat("evaluator")
        estimates = self._estimator.estimate(revision.recipe, standings, self._rounds.catch_up())
        ratings, champions = self._estimator.fit.ratings, set(standings.champions)
        placed = [Rating(n, *each[:2]) for n, each in self._estimator.placings.items()]
        is_live, sides = is_fresh(learner), revision.recipe.game.sides
        signs = symptoms(moments, learner, sides)
        return {
            "id": self._id,
            "location": run.location,
            "title": title(revision.recipe, learner.get("steps", 0)),
            "sides": sides,
            **estimates,
            **health_of(run, learner, evaluator, standings, signs)._asdict(),
            **self._counter.counts(learner)._asdict(),
            "steps": learner.get("steps", 0),
            "candidates": max(0, run.newest_network()),
            "actors": learner.get("actors", 0) if is_live else 0,
            "champion": standings.champion,
            "promotions": len(standings.champions) - 1,
            "has_history": bool(moments),
            "placed": _curve(placed, moments),
            "promoted": _curve([each for each in ratings if each.network in champions], moments),
            "rejected": _curve(
                [each for each in ratings if each.network not in champions], moments
            ),
            "yardsticks": yardstick_rows(revision.recipe, self._tallies.catch_up(), ratings),
            "spans": [
                _span(*each) for each in pairwise(_thinned(_from_the_start(moments), MOST_SPANS))
            ],
            "changes": self._changes.between(moments),
            "matches": [match.to_json() for match in standings.matches[: -LISTED_MATCHES - 1 : -1]],
            "playing": evaluator.get("match") if is_live else None,
            "revision": revision.number,
            "recipe": revision.recipe.sections(),
        }


def _curve(ratings: list[Rating], moments: list[Moment]) -> dict[str, Any]:
    """Place each rated network on every axis, between the moments on either side of it."""
    shown, known = _thinned(ratings, MOST_POINTS), _from_the_start(moments)
    networks, numbers = [each.network for each in shown], [each.network for each in known]
    return {
        "network": networks,
        "elo": [round(rating.elo, 1) for rating in shown],
        "error": [round(rating.error, 1) for rating in shown],
    } | {
        axis: np.interp(networks, numbers, [getattr(m, axis) for m in known]).round(1).tolist()
        for axis in AXES
    }


def _from_the_start(moments: list[Moment]) -> list[Moment]:
    """Only a run that began from a trained network has a moment for network 0."""
    return moments if moments and not moments[0].network else [Moment(), *moments]


def _span(start: Moment, end: Moment) -> dict[str, Any]:
    """Describe the stretch between two moments."""
    if not start.network:  # a run that is older than its history did not play it all just now
        start = replace(start, games=end.games - sum(end.outcomes))
        start = end if start.games else start
    games, seconds = end.games - start.games, end.seconds - start.seconds
    outcomes = np.subtract(end.outcomes, start.outcomes).tolist()

    def ratio(top: float, bottom: float) -> float | None:
        return round(top / bottom, 4) if bottom > 0 else None

    return {
        **{axis: getattr(end, axis) for axis in ("network", *AXES)},
        "losses": end.losses,
        "held_out_losses": end.held_out_losses,
        "actors": end.actors,
        "positions_rate": ratio(end.positions - start.positions, seconds),
        "steps_rate": ratio(end.steps - start.steps, seconds),
        "game_length": ratio(end.positions - start.positions, games),
        "outcomes": [ratio(count, sum(outcomes)) for count in outcomes],
        "false_resignations": end.false_resignations,
    }


def _thinned(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Keep the first, the last, and an even choice of the rest."""
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]
