"""A run's state, read from the summaries, heartbeats and the tails of its logs."""

from collections.abc import Sequence
from typing import Any

from evaluator.ratings import Rating, place_yardstick
from evaluator.strength import StrengthEstimator
from infra.recipe.recipe import Recipe
from infra.run.layout import Run
from infra.run.symptoms import symptoms
from infra.run.yardsticks import Tallies
from kosumi.runs.health import health_of
from nets.file import PlayableChampions

Status = dict[str, Any]


def read_status(run: Run) -> Status:
    ledger, revision = run.ledger().totals, run.revision()
    standings = PlayableChampions(run).of(run.standings().totals)
    learner, evaluator = run.heartbeat("learner"), run.heartbeat("evaluator")
    estimator = StrengthEstimator()
    estimates = estimator.estimate(revision.recipe, standings, run.rounds().totals)
    ratings, placings = estimator.fit.ratings, estimator.placings.items()
    signs = symptoms(run.history().totals.moments, learner, revision.recipe.game.sides)
    return {
        "run": run.location,
        **estimates,
        "placings": [{"network": network} | each.to_json() for network, each in placings],
        "games": ledger.games,
        "positions": ledger.positions,
        "steps": learner.get("steps", 0),
        "networks": run.newest_network() + 1,
        "champion": standings.champion,
        "champions": standings.champions,
        "ratings": [
            {"network": network, "elo": round(elo, 1), "error": round(error, 1)}
            for network, elo, error in ratings
        ],
        "yardsticks": yardstick_rows(revision.recipe, run.yardsticks().totals, ratings),
        "health": health_of(run, learner, evaluator, standings, signs)._asdict(),
        "symptoms": signs,
        "matches": [match.to_json() for match in standings.matches],
        "revision": revision.number,
        "origin": revision.origin_name,
        "games_from": revision.games_location,
        "recipe": revision.recipe.sections(),
        "learner": learner,
        "evaluator": evaluator,
    }


def status_with_store(run: Run) -> Status:
    """Add the store's size, which takes a listing of every object, and its mean growth."""
    size, moments = run.store.size(), run.history().totals.moments
    hours = moments[-1].seconds / 3600 if moments else 0
    store = {"bytes": size, "bytes_per_hour": round(size / hours) if hours else None}
    return read_status(run) | {"store": store}


def yardstick_rows(
    recipe: Recipe, tallies: Tallies, ratings: Sequence[Rating]
) -> list[dict[str, Any]]:
    """Describe those that have played, and those that the recipe names."""
    named = {each.name: each.player for each in recipe.evaluator.yardsticks}
    players = {name: tally.player for name, tally in tallies.by_name.items()} | named
    rows = []
    for name, player in players.items():
        placing = place_yardstick(tally := tallies.of(name, player), ratings)
        if name in named or placing:
            points = sum(points for points, _ in tally.scores.values())
            rows.append(
                {"name": name, "games": tally.games, "points": points, "trouble": tally.trouble}
                | {
                    "elo": placing and round(placing.elo, 1),
                    "error": placing and round(placing.error, 1),
                }
                | {"bound": placing and placing.bound}
            )
    return rows


def title(recipe: Recipe, steps: int) -> str:
    staged = recipe.at(steps)
    network = staged.network
    if network.is_outside:
        return f"{staged.game.title}, {network.kind.rpartition(':')[2]} network"
    return f"{staged.game.title}, {network.blocks}x{network.channels} network"
