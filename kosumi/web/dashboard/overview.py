"""All that the dashboard draws of a run. Its size is bounded, however long the run."""

import json
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from evaluator.assessment import Assessment, chart_marks
from evaluator.ratings import Placing
from evaluator.strength import RunRatings
from infra.errors import UserError
from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.limit import limit_of
from infra.run.symptoms import symptoms
from kosumi.runs.counts import GameCounter
from kosumi.runs.curve import stretches
from kosumi.runs.health import health_of, is_fresh
from kosumi.runs.status import title
from kosumi.web.dashboard.changes import Changes

MOST_POINTS = 300  # of each kind
MOST_SPANS = 120
STEADY_GAMES, FEWEST_GAMES = 200, 50  # that a rate or a share of wins is taken over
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
        self._id, self._counter = self._stored_id(), GameCounter(run)
        self._assessment, self._changes = Assessment(run), Changes(run)

    def _read(self) -> dict[str, Any]:
        run, assessment = self.run, self._assessment.catch_up()
        standings, moments, revision = assessment.standings, assessment.moments, assessment.revision
        learner, evaluator = run.heartbeat("learner"), run.heartbeat("evaluator")
        estimates, ratings = assessment.to_json(), assessment.ratings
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
            "seconds": run.training_seconds(moments),
            "candidates": max(0, run.newest_network()),
            "actors": learner.get("actors", 0) if is_live else 0,
            "champion": standings.champion,
            "promotions": len(standings.champions) - 1,
            "has_history": bool(moments),
            "has_ladder": ratings.has_ladder,
            **_elo_chart(ratings, estimates["strength"], moments),
            "yardsticks": ratings.yardsticks(),
            "limit": limit_of(learner, evaluator) if is_live else None,
            "hosts": learner.get("hosts", []) if is_live else [],
            "spans": _spans(_thinned(_from_the_start(moments), MOST_SPANS)),
            "changes": self._changes.between(moments),
            "matches": [match.to_json() for match in standings.matches[: -LISTED_MATCHES - 1 : -1]],
            "playing": evaluator.get("match") if is_live else None,
            "revision": revision.number,
            "recipe": revision.recipe.sections(),
        }


def _elo_chart(
    ratings: RunRatings, strength: dict[str, Any] | None, moments: list[Moment]
) -> dict[str, Any]:
    """All is on one scale: the ladder's if the run has one, or else that from network 0."""
    fit, champions = ratings.fit, ratings.standings.champions
    yardsticks = [each for each in ratings.yardsticks() if each["games"]]
    placings, levels = dict[int, Placing](), []
    if not ratings.has_ladder:
        placings = dict(zip(fit.networks, fit.from_network_zero(fit.networks), strict=True))
        levels = [(each["name"], each["elo"], each["bound"]) for each in yardsticks]
    elif strength:
        rejected = _thinned(sorted({*ratings.on_this_board()} - {*champions}), MOST_POINTS)
        measured = _thinned(list(ratings.placings), MOST_POINTS)
        placings = {n: ratings.shown(fit.placing(n)) for n in sorted([*measured, *rejected])}
        marks = chart_marks(placings[strength["network"]].elo, strength["marks"])
        levels = [(each["name"], each["playing_elo"], None) for each in marks]
        levels += [(each["name"], each["strength"], each["bound"]) for each in yardsticks]
    promoted = sorted({*placings} & {*champions})
    shown = _thinned(promoted, MOST_POINTS)
    after_gaps = [part[0] for part in stretches(shown, champions)[1:]]
    rejected = _thinned(sorted({*placings} - {*champions}), MOST_POINTS)
    return {
        "promoted": _curve(shown, placings, moments) | {"after_gaps": after_gaps},
        "rejected": _curve(rejected, placings, moments),
        "levels": [{"name": name, "elo": elo, "bound": bound} for name, elo, bound in levels],
    }


def _curve(
    networks: Sequence[int], placings: dict[int, Placing], moments: list[Moment]
) -> dict[str, Any]:
    """Place each rated network on every axis, between the moments on either side of it."""
    known = _from_the_start(moments)
    numbers = [each.network for each in known]
    return {
        "network": networks,
        "elo": [round(placings[network].elo, 1) for network in networks],
        "error": [round(placings[network].error, 1) for network in networks],
    } | {
        axis: np.interp(networks, numbers, [getattr(m, axis) for m in known]).round(1).tolist()
        for axis in AXES
    }


def _from_the_start(moments: list[Moment]) -> list[Moment]:
    """Only a run that began from a trained network has a moment for network 0."""
    return moments if moments and not moments[0].network else [Moment(), *moments]


def _spans(moments: Sequence[Moment]) -> list[dict[str, Any]]:
    """Games come in bursts, so each span reaches back far enough to hold a good many."""
    spans = []
    for place, end in enumerate(moments[1:], start=1):
        earlier = (
            each for each in reversed(moments[:place]) if end.games - each.games >= STEADY_GAMES
        )
        spans.append(_span(next(earlier, moments[0]), end))
    return spans


def _span(start: Moment, end: Moment) -> dict[str, Any]:
    """Describe the stretch between two moments."""
    if not start.network:  # a run that is older than its history did not play it all just now
        start = replace(start, games=end.games - sum(end.outcomes))
        start = end if start.games else start
    games, seconds = end.games - start.games, end.seconds - start.seconds
    outcomes = np.subtract(end.outcomes, start.outcomes).tolist()

    def ratio(top: float, bottom: float) -> float | None:
        return round(top / bottom, 4) if bottom > 0 and games >= FEWEST_GAMES else None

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
