"""A run's state, read from the summaries, heartbeats and the tails of its logs."""

from typing import Any

from evaluator.assessment import Assessment
from infra.recipe.recipe import Recipe
from infra.run.layout import Run
from infra.run.limit import limit_of
from infra.run.symptoms import symptoms
from kosumi.runs.health import health_of, is_fresh

Status = dict[str, Any]


def read_status(run: Run) -> Status:
    ledger, assessment = run.ledger().totals, Assessment(run)
    revision, standings, ratings = assessment.revision, assessment.standings, assessment.ratings
    learner, evaluator = run.heartbeat("learner"), run.heartbeat("evaluator")
    signs = symptoms(assessment.moments, learner, revision.recipe.game.sides)
    own = zip(
        ratings.fit.networks, ratings.fit.from_network_zero(ratings.fit.networks), strict=True
    )
    return {
        "run": run.location,
        **assessment.to_json(),
        "placings": list(map(ratings.to_json, ratings.placings)),
        "limit": limit_of(learner, evaluator) if is_fresh(learner) else None,
        "hosts": learner.get("hosts", []) if is_fresh(learner) else [],
        "games": ledger.games,
        "positions": ledger.positions,
        "steps": learner.get("steps", 0),
        "networks": run.newest_network() + 1,
        "champion": standings.champion,
        "champions": standings.champions,
        "ratings": [
            {"network": network, "elo": round(elo, 1), "error": round(error, 1)}
            for network, (elo, error, *_) in own
        ],
        "yardsticks": ratings.yardsticks(),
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
    hours = run.training_seconds(moments) / 3600 if moments else 0
    store = {"bytes": size, "bytes_per_hour": round(size / hours) if hours else None}
    return read_status(run) | {"store": store}


def rating_rows(run: Run) -> list[tuple[int, float, float, bool]]:
    """Give each network's number, Elo, error and whether it was promoted, on the best scale."""
    ratings = Assessment(run).ratings
    networks, champions = ratings.fit.networks, set(ratings.standings.champions)
    placings = ratings.fit.from_network_zero(networks)
    if ratings.placings:
        networks = ratings.on_this_board()
        placings = [ratings.on_ladder(ratings.fit.placing(network)) for network in networks]
    rows = zip(networks, placings, strict=True)
    return [(n, round(each.elo, 1), round(each.error, 1), n in champions) for n, each in rows]


def title(recipe: Recipe, steps: int) -> str:
    staged = recipe.at(steps)
    network = staged.network
    if network.is_outside:
        return f"{staged.game.title}, {network.kind.rpartition(':')[2]} network"
    return f"{staged.game.title}, {network.blocks}x{network.channels} network"
