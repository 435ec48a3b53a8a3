"""A run's status as text."""

import sys
from typing import Any

from rich.filesize import decimal

from board.sizes import board_name
from evaluator.strength import written
from infra.recipe.recipe import Recipe
from infra.text import counted, printable
from kosumi.display.curve import elo_curve
from kosumi.runs.health import is_fresh, retention_notice
from kosumi.runs.status import Status, title

MOST_TABLE_ROWS = 25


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
    recipe = Recipe.read(status["recipe"])
    lines = [
        f"{printable(status['run'])}: {title(recipe, status['steps'])}, "
        f"recipe revision {status['revision']}",
        f"{status['games']:,} games, {status['positions']:,} positions, "
        f"{status['steps']:,} training steps, {max(status['networks'] - 1, 0):,} candidates",
    ]
    if status["origin"]:
        lines.append(f"It began from the network {printable(status['origin'])}.")
    if status["games_from"]:
        lines.append(f"It began with the games of {printable(status['games_from'])}.")
    if "store" in status:
        lines.append(_store_line(status["store"], recipe.learner.retained_games))
    if len(boards := status["learner"].get("window_boards", {})) > 1:
        held = (f"{games:,} of {board_name(rules)}" for rules, games in boards.items())
        lines.append(printable(f"Games in the window: {', '.join(held)}"))
    for role, activity in (("learner", learner_activity), ("evaluator", evaluator_activity)):
        if is_fresh(status[role]):
            lines.append(f"The {role} is running: {activity(status[role])}")
    if is_fresh(learner := status["learner"]):
        wanted = learner.get("actors_wanted", 1)
        lines.append(f"It has {counted(learner.get('actors', 0), 'actor')}, and wants {wanted}.")
        for actor, causes in list(status["learner"].get("refused_by_actor", {}).items())[-5:]:
            counts = ", ".join(f"{count:,} {cause}" for cause, count in causes.items())
            lines.append(f"Refused from actor {actor}: {counts}")
    if status["health"]["state"] == "stalled" or status["learner"].get("ended"):
        lines.append(printable(status["health"]["sentence"]))
    else:
        lines += map(printable, status["symptoms"].values())
    lines += map(_yardstick_line, status["yardsticks"])
    heading, *details = lines
    parts = f"{heading}\n{_assessment(status)}".strip(), "\n".join(details), _curve(status)
    return "\n\n".join(filter(None, [*parts, elo_table(status)]))


def _store_line(store: dict[str, Any], retained: int) -> str:
    line = f"The store holds {decimal(store['bytes'])}"
    if store["bytes_per_hour"]:
        line += f", and has grown by {decimal(store['bytes_per_hour'])} for each hour of training"
    return f"{line}. {retention_notice(retained)}" if retained else f"{line}."


def _assessment(status: Status) -> str:
    strength, trend = status["strength"], status["trend"]
    told = [*(strength["sentences"] if strength else []), *([trend["sentence"]] if trend else [])]
    return "\n".join(map(printable, told))


def ratings_csv(status: Status) -> str:
    champions = set(status["champions"])
    rows = (
        f"{each['network']},{each['elo']},{each['error']},{int(each['network'] in champions)}"
        for each in status["ratings"]
    )
    return "\n".join(["network,elo,error,promoted", *rows])


def _yardstick_line(yardstick: dict[str, Any]) -> str:
    standing = "has not been met yet"
    if yardstick["elo"] is not None:
        elo = (
            f"{yardstick['bound'] or 'at'} Elo {yardstick['elo']:.0f} +/- {yardstick['error']:.0f}"
        )
        score = f"{yardstick['points']:g} of {yardstick['games']}"
        standing = f"is {elo} from network 0: champions took {score}"
    trouble = f" Its last game failed: {yardstick['trouble']}" if yardstick["trouble"] else ""
    return printable(f"Yardstick {yardstick['name']} {standing}.{trouble}")


def _curve(status: Status) -> str:
    """Draw the champions on the ladder's scale, if they have been placed on it."""
    placed = status["strength"] and len(status["placings"]) > 1
    points = [(each["network"], each["elo"]) for each in _champions(status, placed)]
    if len(points) < 2 or "utf" not in (sys.stdout.encoding or "").lower():  # it is in Braille
        return ""
    others = status["strength"]["marks"] if placed else status["yardsticks"]
    return elo_curve(
        points, {printable(o["name"]): o["elo"] for o in others if o["elo"] is not None}
    )


def _champions(status: Status, placed: bool) -> list[dict[str, Any]]:
    champions = set(status["champions"])
    return [r for r in status["placings" if placed else "ratings"] if r["network"] in champions]


def elo_table(status: Status) -> str:
    """Tabulate the champions, evenly thinned if there are many."""
    placed = bool(status["strength"])
    rows = {each["network"]: written({"bound": None} | each) for each in _champions(status, placed)}
    rows.setdefault(status["champion"], "unrated")
    numbers = sorted(rows)
    stride = -(-len(numbers) // MOST_TABLE_ROWS)
    lines = [f"network   Elo {'on the ladder' if placed else 'from network 0'}, at 95%"]
    for number in sorted({numbers[0], *numbers[::-stride]}):
        elo, _, error = rows[number].partition(" +/- ")
        mark = "champion" if number == status["champion"] else ""
        lines.append(f"{number:7} {elo:>8} {error and '+/- ' + error:10} {mark}".rstrip())
    return "\n".join(lines)
