"""A run's state, read from the summaries, heartbeats and the tails of its logs."""

import sys
import time
from collections.abc import Sequence
from typing import Any

from evaluator.ratings import Rating, fit, place_yardstick
from infra.run.layout import Run
from infra.run.sections import Sections, read_game
from infra.run.yardsticks import Tallies
from infra.text import printable
from kosumi.runs.curve import elo_curve
from kosumi.runs.health import FRESH_SECONDS, health
from nets.file import Succession
from nets.stages import at_step

MOST_TABLE_ROWS = 25

Status = dict[str, Any]


def read_status(run: Run) -> Status:
    ledger, revision = run.ledger().totals, run.revision()
    standings = Succession(run).of(run.standings().totals)
    learner, evaluator = run.heartbeat("learner"), run.heartbeat("evaluator")
    ratings = fit(standings.matches)
    return {
        "run": run.location,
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
        "yardsticks": yardstick_facts(revision.sections, run.yardsticks().totals, ratings),
        "health": health(learner, evaluator, standings, time.time())._asdict(),
        "matches": [match.facts() for match in standings.matches],
        "revision": revision.number,
        "recipe": revision.sections,
        "learner": learner,
        "evaluator": evaluator,
    }


def yardstick_facts(
    sections: Sections, tallies: Tallies, ratings: Sequence[Rating]
) -> list[dict[str, Any]]:
    """Describe those that have played, and those that the recipe names."""
    named = {each["name"]: each["player"] for each in sections["evaluator"].get("yardsticks", [])}
    players = {name: tally.player for name, tally in tallies.by_name.items()} | named
    facts = []
    for name, player in players.items():
        placing = place_yardstick(tally := tallies.of(name, player), ratings)
        if name in named or placing:
            points = sum(points for points, _ in tally.scores.values())
            facts.append(
                {"name": name, "games": tally.games, "points": points, "trouble": tally.trouble}
                | {
                    "elo": placing and round(placing.elo, 1),
                    "error": placing and round(placing.error, 1),
                }
                | {"bound": placing and placing.bound}
            )
    return facts


def title(sections: Sections, steps: int) -> str:
    staged = at_step(sections, steps)
    board, network = read_game(staged).title, staged["network"]
    return f"{board}, {network['blocks']}x{network['channels']} network"


def is_fresh(heartbeat: dict[str, Any]) -> bool:
    return not heartbeat.get("stopped") and heartbeat.get("time", 0) > time.time() - FRESH_SECONDS


def learner_activity(beat: dict[str, Any]) -> str:
    doing = f"waiting for {beat['waiting_for']}" if beat["waiting_for"] else "training"
    losses = [
        f"{label} {beat[key]['total']:.2f}"
        for key, label in (("losses", "loss"), ("held_out_losses", "held out"))
        if beat[key]
    ]
    return ", ".join([doing, *losses])


def evaluator_activity(beat: dict[str, Any]) -> str:
    if not (match := beat["match"]):
        return "between matches"
    score = f"{match['points']:g} of {match['games']}"
    return f"network {match['network']} has {score} against network {match['opponent']}"


def summary(status: Status) -> str:
    lines = [
        f"{status['run']}: {title(status['recipe'], status['steps'])}, "
        f"recipe revision {status['revision']}",
        f"{status['games']:,} games, {status['positions']:,} positions, "
        f"{status['steps']:,} training steps, {max(status['networks'] - 1, 0):,} candidates",
    ]
    for role, activity in (("learner", learner_activity), ("evaluator", evaluator_activity)):
        if is_fresh(status[role]):
            lines.append(f"The {role} is running: {activity(status[role])}")
    if is_fresh(status["learner"]):
        for actor, causes in list(status["learner"].get("refused_by_actor", {}).items())[-5:]:
            counts = ", ".join(f"{count:,} {cause}" for cause, count in causes.items())
            lines.append(f"Refused from actor {actor}: {counts}")
    if status["health"]["state"] == "stalled":
        lines.append(status["health"]["sentence"])
    lines += map(_yardstick_line, status["yardsticks"])
    return "\n\n".join(filter(None, ["\n".join(lines), _curve(status), elo_table(status)]))


def ratings_csv(status: Status) -> str:
    champions = set(status["champions"])
    rows = (
        f"{each['network']},{each['elo']},{each['error']},{int(each['network'] in champions)}"
        for each in status["ratings"]
    )
    return "\n".join(["network,elo,error,promoted", *rows])


def _yardstick_line(facts: dict[str, Any]) -> str:
    standing = "has not been met yet"
    if facts["elo"] is not None:
        elo = f"{facts['bound'] or 'at'} Elo {facts['elo']:.0f} +/- {facts['error']:.0f}"
        standing = f"is {elo}: champions took {facts['points']:g} of {facts['games']}"
    trouble = f" Its last game failed: {facts['trouble']}" if facts["trouble"] else ""
    return printable(f"Yardstick {facts['name']} {standing}.{trouble}")


def _curve(status: Status) -> str:
    champions = set(status["champions"])
    points = [(r["network"], r["elo"]) for r in status["ratings"] if r["network"] in champions]
    if (
        len(points) < 2 or "utf" not in (sys.stdout.encoding or "").lower()
    ):  # it is drawn in Braille
        return ""
    placed = (each for each in status["yardsticks"] if each["elo"] is not None)
    return elo_curve(points, {printable(each["name"]): each["elo"] for each in placed})


def elo_table(status: Status) -> str:
    """Tabulate the champions, evenly thinned if there are many."""
    ratings = {rating["network"]: rating for rating in status["ratings"]}
    champions = [n for n in status["champions"] if n in ratings or n == status["champion"]]
    stride = -(-len(champions) // MOST_TABLE_ROWS)
    lines = ["network     Elo   95% interval"]
    for number in sorted({0, *champions[::-stride]}):
        rating = ratings.get(number)
        figures = (
            f"{rating['elo']:7.0f}   +/- {rating['error']:<4.0f}"
            if rating
            else "      -   unrated "
        )
        mark = "champion" if number == status["champion"] else ""
        lines.append(f"{number:7} {figures}   {mark}".rstrip())
    return "\n".join(lines)
