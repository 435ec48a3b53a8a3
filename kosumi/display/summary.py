"""A run's status as text."""

import sys
from collections.abc import Sequence
from typing import Any

from rich.filesize import decimal

from board.sizes import board_name
from evaluator.assessment import chart_marks, written
from evaluator.ratings import Placing
from infra.recipe.recipe import Recipe
from infra.text import counted, printable
from kosumi.display.curve import elo_curve
from kosumi.runs.curve import stretches
from kosumi.runs.health import is_fresh, retention_notice
from kosumi.runs.status import Status, title

MOST_TABLE_ROWS, MOST_HOSTS = 25, 10


def learner_activity(beat: dict[str, Any]) -> str:
    doing = "training" if beat["losses"] else "starting"
    if beat["waiting_for"]:
        doing = f"waiting for {beat['waiting_for']}"
    losses = [
        f"{label} {beat[key]['total']:.2f}"
        for key, label in (("losses", "loss"), ("held_out_losses", "held out"))
        if beat[key]
    ]
    return ", ".join([doing, *losses])


def evaluator_activity(beat: dict[str, Any]) -> str:
    if not (match := beat["match"]):
        return "between matches"
    playing = f"network {match['network']} is playing network {match['opponent']}"
    if not match["games"]:
        return playing
    return f"{playing}, and has won {match['points']:g} of {match['games']}"


def summary(status: Status) -> str:
    recipe = Recipe.read(status["recipe"])
    lines = [
        f"{printable(status['run'])}: {title(recipe, status['steps'])}, "
        f"recipe revision {status['revision']}",
        f"{counted(status['games'], 'game')}, {counted(status['positions'], 'position')}, "
        f"{counted(status['steps'], 'training step')}, "
        f"{counted(max(status['networks'] - 1, 0), 'candidate')}",
    ]
    if status["origin"]:
        lines.append(f"It began from the network {printable(status['origin'])}.")
        if status["networks"] <= 1:
            lines.append("It collects games before it trains, so its first candidate takes longer.")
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
        actors = counted(learner.get("actors", 0), "actor")
        lines.append(f"The learner has {actors}, and wants {wanted}.")
        lines += _host_lines(status["hosts"])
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


def _host_lines(hosts: Sequence[dict[str, Any]]) -> list[str]:
    lines = [
        printable(
            f"  {each['host'] or 'unnamed'}: {counted(each['actors'], 'actor')}, "
            f"{each['positions_per_second']:,.0f} positions a second"
        )
        for each in hosts[:MOST_HOSTS]
    ]
    if others := hosts[MOST_HOSTS:]:
        lines.append(f"  and {counted(len(others), 'more host')}, which --json lists")
    return lines


def _assessment(status: Status) -> str:
    told = list(status["strength"]["sentences"]) if status["strength"] else []
    if status["trend"]:
        told.append(status["trend"]["sentence"])
    if limit := status["limit"]:
        shares = ", ".join(f"{role} {share:.0%}" for role, share in limit["waiting"].items())
        told += [limit["sentence"], f"Time spent waiting: {shares}."]
    return "\n".join(map(printable, told))


def ratings_csv(rows: Sequence[tuple[int, float, float, bool]]) -> str:
    lines = (f"{network},{elo},{error},{int(promoted)}" for network, elo, error, promoted in rows)
    return "\n".join(["network,elo,error,promoted", *lines])


def _yardstick_line(yardstick: dict[str, Any]) -> str:
    standing = "has not been met yet"
    if yardstick["games"]:
        elo = f"{written(Placing.of(yardstick))} Elo from network 0"
        if yardstick["strength"] is not None:
            placing = Placing(
                yardstick["strength"], yardstick["strength_error"], yardstick["bound"]
            )
            elo = f"{written(placing)} Elo"
        standing = f"is {elo}: champions took {yardstick['points']:g} of {yardstick['games']}"
    trouble = f" Its last game failed: {yardstick['trouble']}" if yardstick["trouble"] else ""
    return printable(f"Yardstick {yardstick['name']} {standing}.{trouble}")


def _champions(status: Status) -> tuple[str, dict[int, Placing]]:
    """Name the scale of the headline, and give the champions on it."""
    scale, rows, prefix = "from network 0", status["ratings"], ""
    if strength := status["strength"]:
        scale, rows = "on the ladder", status["placings"]
        if strength["playing_elo"] is not None:
            scale, prefix = "as it plays people", "playing_"
    champions = set(status["champions"])
    return scale, {r["network"]: Placing.of(r, prefix) for r in rows if r["network"] in champions}


def _curve(status: Status) -> str:
    _, placings = _champions(status)
    if len(placings) < 2 or "utf" not in (sys.stdout.encoding or "").lower():  # it is in Braille
        return ""
    levels = {each["name"]: each["elo"] for each in status["yardsticks"] if each["games"]}
    if status["strength"]:
        marks = chart_marks(placings[max(placings)].elo, status["strength"]["marks"])
        levels = {each["name"]: each["playing_elo"] for each in marks}
    parts = stretches(list(placings), status["champions"])
    points = [[(network, placings[network].elo) for network in part] for part in parts]
    return elo_curve(points, {printable(name): elo for name, elo in levels.items()})


def elo_table(status: Status) -> str:
    """Tabulate the champions, evenly thinned if there are many."""
    scale, placings = _champions(status)
    rows = {network: written(placing) for network, placing in placings.items()}
    rows.setdefault(status["champion"], "unrated")
    numbers = sorted(rows)
    stride = -(-len(numbers) // MOST_TABLE_ROWS)
    lines = [f"network   Elo {scale}, at 95%"]
    for number in sorted({numbers[0], *numbers[::-stride]}):
        elo, _, error = rows[number].partition(" +/- ")
        mark = "champion" if number == status["champion"] else ""
        lines.append(f"{number:7} {elo:>8} {error and '+/- ' + error:10} {mark}".rstrip())
    return "\n".join(lines)
