"""One sentence on how a run is doing, which for a stalled one says what it is waiting for."""

import math
import time
from collections.abc import Mapping
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from infra.run.ending import DIVERGED, has_ended
from infra.run.layout import Run
from infra.run.standings import Standings
from infra.text import counted

FRESH_SECONDS = 30  # a role with an older heartbeat is taken to have stopped
COMPILING_SECONDS = 120  # for which a role may be silent as it starts or begins a stage
STARVED_SECONDS = 120
LOSING_STREAK = 10
FIRST_CANDIDATES = 5  # which may come while the evaluator is still compiling

Heartbeat = dict[str, Any]


class Health(NamedTuple):
    """How a run is doing, in a word and in a sentence."""

    state: Literal["starting", "learning", "stalled", "finishing", "stopped"]
    sentence: str


def is_fresh(heartbeat: Heartbeat) -> bool:
    return not heartbeat.get("stopped") and heartbeat.get("time", 0) > time.time() - FRESH_SECONDS


def health_of(
    run: Run,
    learner: Heartbeat,
    evaluator: Heartbeat,
    standings: Standings,
    symptoms: Mapping[str, str],
) -> Health:
    """`train` leaves a note as it starts, since a learner compiles in silence, and as it ends."""
    now, note = time.time(), run.heartbeat("start")
    is_recent = not note.get("stopped") and note.get("time", 0) > now - COMPILING_SECONDS
    is_judging = is_fresh(evaluator) and evaluator.get("done_with") != learner.get("network")
    if (is_recent and note.get("finishing")) or (learner.get("ended") and is_judging):
        state, sentence = Health("finishing", "It is saving, and playing its last matches.")
    elif is_recent and not is_fresh(learner) and note["time"] > learner.get("time", 0):
        state, sentence = Health("starting", "Its learner is starting.")
    else:
        state, sentence = health(learner, evaluator, standings, now)
    return Health(state, " ".join([sentence, *symptoms.values()]))


def health(learner: Heartbeat, evaluator: Heartbeat, standings: Standings, now: float) -> Health:
    if not learner:
        return Health("starting", "It is waiting for its learner to start.")
    silent, has_trained = now - learner["time"], learner.get("samples", 0) > 0
    if learner.get("stopped"):
        ending = f"with network {standings.champion} as champion"
        if limit := learner.get("ended"):
            if limit.startswith(DIVERGED):
                return Health("stopped", has_ended(limit))
            return Health("stopped", f"It has reached its end, {limit}, {ending}.")
        if failure := learner.get("failure"):
            return Health("stalled", f"Its learner failed {duration(silent)} ago: {failure}")
        if silent < -FRESH_SECONDS:
            dated = (
                f"Its last heartbeat is dated {duration(-silent)} from now, so a clock is wrong."
            )
            return Health("stopped", f"It has stopped, {ending}. {dated}")
        return Health("stopped", f"It stopped {duration(silent)} ago, {ending}.")
    if silent > FRESH_SECONDS:
        sentence = (
            f"It is waiting for a learner: the last one has been silent for {duration(silent)}."
        )
        return Health("stalled", sentence)

    idle, actors, lacking = (
        learner.get("idle_seconds", 0),
        learner.get("actors", 0),
        learner.get("waiting_for"),
    )
    state: Literal["starting", "stalled"] = "stalled" if idle > STARVED_SECONDS else "starting"
    if not actors:
        state = "stalled" if has_trained and idle > FRESH_SECONDS else state
        doing = "waiting for games" if lacking or not has_trained else "training on stored games"
        return Health(state, f"It is {doing}, and no actor is connected.")
    if not has_trained or (lacking and idle > STARVED_SECONDS):
        refused = sum(sum(each.values()) for each in learner.get("refused_by_actor", {}).values())
        aside = f", and has refused {counted(refused, 'game')}" if refused else ""
        playing = f"with {counted(actors, 'actor')} connected"
        waits = f"has waited {duration(idle)}" if state == "stalled" else "is waiting"
        return Health(state, f"It {waits} for {lacking or 'games'}, {playing}{aside}.")

    newest = learner.get("network", 0)
    waiting = newest > standings.last_candidate
    unheard = now - evaluator.get("time", 0)
    if waiting and (evaluator.get("stopped") or unheard > COMPILING_SECONDS):
        sentence = f"It is training, but network {newest} is waiting for an evaluator."
        is_late = learner.get("seconds", math.inf) > FRESH_SECONDS  # or both were resumed just now
        is_stalled = is_late and (evaluator or newest > FIRST_CANDIDATES)
        return Health("stalled" if is_stalled else "starting", sentence)
    gates = (match for match in reversed(standings.matches) if match.purpose == "gate")
    streak = len(list(takewhile(lambda match: match.verdict == "rejected", gates)))
    if streak >= LOSING_STREAK:
        sentence = (
            f"It is waiting for a better candidate: the last {streak} have not passed the gate."
        )
        return Health("stalled", sentence)
    news = (
        f"network {standings.champion} is champion"
        if standings.champion
        else "none is promoted yet"
    )
    candidates = counted(newest, "candidate")
    return Health(
        "learning", f"It is learning with {counted(actors, 'actor')}: of {candidates}, {news}."
    )


def duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(0, round(seconds)), "second")


def retention_notice(games: int) -> str:
    return (
        f"Retention is on: games before the newest {games:,} are deleted, as are rejected "
        "candidates. To keep everything, --set learner.retained_games=0."
    )
