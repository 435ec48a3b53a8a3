"""Matches, ratings and comparisons as text."""

from typing import Any

from evaluator.assessment import headline, written
from evaluator.ratings import Placing
from infra.text import counted, printable
from kosumi.operations.match import Contest
from kosumi.operations.rate import RatedRound
from players.matches.loop import Outcome
from players.matches.score import Score


def game_line(contest: Contest, outcome: Outcome) -> str:
    """Describe the game that has just joined the score."""
    points, ending = contest.score.points, outcome.ending
    number, moves = len(points), len(contest.arena.actions(outcome.end))
    how = f"forfeit: {ending.forfeit}" if ending.forfeit else f"{moves} moves"
    fate = {1.0: "wins", 0.0: "loses"}.get(points[-1], "draws")
    return (
        f"Game {number}: the first player {fate} as {contest.game.sides[1 - number % 2]}, "
        f"{ending.result} ({how}). {sum(points):g} of {number}"
    )


def score_summary(score: Score) -> str:
    figures = score.to_json()
    (low, high), games = figures["interval"], figures["games"]
    if low is None:
        elo = f"below {high:+}, with 95% confidence"
    elif high is None:
        elo = f"above {low:+}, with 95% confidence"
    else:
        elo = f"{figures['elo']:+} (95% interval {low:+} to {high:+})"
    counts = "Won {wins}, drew {draws}, lost {losses}".format(**figures)
    if score.forfeits:
        counts += f"; forfeits: {len(score.forfeits)}"
    return "\n".join(
        [
            f"{score.names[0]} scores {figures['points']:g} of {games} against {score.names[1]}",
            counts,
            f"Elo difference: {elo}",
            f"Distinct games: {figures['distinct_games']} of {games}",
        ]
    )


def round_line(played: RatedRound) -> str:
    rung, placing = played.rung, played.on_ladder
    score = f"{played.points:g} of {played.games} against {rung.name} (Elo {rung.elo:,.0f})"
    return printable(f"{score}: {written(placing)} after {placing.games}")


def rating_summary(rating: dict[str, Any], is_batched: bool) -> str:
    marks = rating["marks"]
    if is_batched:  # so compare it with networks that search as it did
        marks = [mark | {"playing_elo": mark["elo"]} for mark in marks]
    method = f"That is from {counted(rating['games'], 'game')} on the ladder {rating['ladder']}"
    if rating["simulations"]:
        method += f", at {counted(rating['simulations'], 'simulation')} a move"
    lines = headline(rating["player"], Placing.of(rating), marks), f"{method}."
    return "\n".join(map(printable, lines))


def comparison_summary(found: dict[str, Any]) -> str:
    lines = [f"Elo against {found['ladder']}, at {counted(found['simulations'], 'simulation')}:"]
    for side in ("first", "second"):
        variant = " ".join([found[side]["recipe"], *found[side]["assignments"]])
        runs = "; ".join(written(Placing.of(run)) for run in found[side]["runs"])
        lines.append(f"{side:7} {variant}: {runs}")
    lead, error = found["difference"], found["error"]
    verdict = "stronger" if lead > error else "weaker" if lead < -error else "not shown to differ"
    lines.append(f"The second is {verdict}: {lead:+,.0f} +/- {error:,.0f} Elo, at 95%.")
    if any(run["bound"] for side in ("first", "second") for run in found[side]["runs"]):
        lines.append("A champion won or lost every game, so the true difference may be far larger.")
    return "\n".join(map(printable, lines))
