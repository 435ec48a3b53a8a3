"""`kosumi verify --repair`: rebuild what the rest of a run can tell. Nothing is thrown away."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from infra.errors import UserError
from infra.run.layout import Run
from infra.run.standings import Match
from infra.store.journal import SUMMARIES, SUMMARY_PERIOD
from kosumi.runs.health import is_fresh
from kosumi.runs.verify import Findings

SET_ASIDE = "set-aside"
DISPOSABLE = f"{SUMMARIES}/", "heartbeats/"


def repair(run: Run, found: Findings) -> Iterator[str]:
    """Say what is done, as it is done."""
    if is_fresh(run.heartbeat("learner")) or is_fresh(run.heartbeat("evaluator")):
        raise UserError(f"{run.location} is running. Stop it, and then repair it.")
    faulty = {fault.name for fault in found.faults}
    for name in sorted(each for each in faulty if each.startswith(DISPOSABLE)):
        yield _set_aside(run, name)
    if (first := run.recipes.name(0)) in faulty and (revision := run.recovered_revision()):
        if run.store.exists(first):
            yield _set_aside(run, first)
        run.add_revision(revision)
        yield f"Rebuilt {first} from the recipe in a network."
    if any(name.startswith("matches/") for name in faulty):
        yield from _promote_again(run, found.players)
    for journal in run.journals():
        # A summary of a log with a gap would go on leaving those entries out once they are back.
        is_whole = not any(name.startswith(f"{journal.log.folder}/") for name in faulty)
        if is_whole and journal.length >= SUMMARY_PERIOD and not journal.log.summaries():
            journal.summarise()
            yield f"Rebuilt the summary of {journal.log.folder}/."


def _set_aside(run: Run, name: str) -> str:
    data = run.store.read(name) or b""
    copy = f"{SET_ASIDE}/{name.replace('/', '-')}-{hashlib.sha256(data).hexdigest()[:8]}"
    run.store.create(copy, data)
    run.store.delete(name)
    return f"Moved {name} to {copy}."


def _promote_again(run: Run, players: set[int]) -> Iterator[str]:
    """Only champions play self-play games. Those copied from another run prove nothing."""
    revision, journal = run.revision(), run.standings()
    forgotten = [each for each in sorted(players) if each > journal.totals.champion]
    for number in forgotten if revision.games_from is None else ():
        if number >= journal.totals.last_candidate and run.store.exists(run.network_name(number)):
            match = Match(number, journal.totals.champion, "gate", revision.number)
            journal.append(replace(match, verdict="promoted").payload())
            yield f"Promoted network {number} again, as games show that it was champion."
