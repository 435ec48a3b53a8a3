"""A run's log of matches: all its scores, and the champions that came of them."""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Literal, get_args

from pydantic import TypeAdapter

from board.sizes import board_name
from infra.run.results import Result, with_result

Verdict = Literal["promoted", "rejected", "rated"]
VERDICTS = get_args(Verdict)
PAIR_SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
"""The share of its two points that a player can take from a pair of games."""


@dataclass(frozen=True)
class Match:
    """A match so far. A pair is two games from one opening, with the colours swapped."""

    network: int
    opponent: int
    purpose: Literal["gate", "rating"]
    revision: int  # of the recipe that it was last played under
    pairs: tuple[int, ...] = (0,) * len(PAIR_SCORES)  # how many had each score, for `network`
    verdict: Verdict | None = None
    board: str | None = None  # its rules, in a run that has a mix

    @property
    def games(self) -> int:
        return 2 * sum(self.pairs)

    @property
    def points(self) -> float:
        return 2 * sum(count * score for count, score in zip(self.pairs, PAIR_SCORES, strict=True))

    def with_pair(self, score: float) -> "Match":
        counts = zip(self.pairs, PAIR_SCORES, strict=True)
        return replace(self, pairs=tuple(count + (each == score) for count, each in counts))

    def __str__(self) -> str:
        score = f"{self.points:g} of {self.games} against network {self.opponent}"
        score += f" on {board_name(self.board)}" if self.board else ""
        return f"network {self.network} {self.verdict}: {score if self.games else 'no games'}"

    def to_json(self) -> dict[str, Any]:
        names = "network", "opponent", "purpose", "points", "games", "verdict"
        fields = {name: getattr(self, name) for name in names}
        return fields | {"board": self.board} if self.board else fields

    def payload(self) -> bytes:
        return _ADAPTER.dump_json(self, exclude=None if self.board else {"board"})


_ADAPTER: TypeAdapter[Match | list[Result]] = TypeAdapter(Match | list[Result])


def payload_of(results: list[Result]) -> bytes:
    return _ADAPTER.dump_json(results, exclude_none=True)


@dataclass
class Standings:
    """The totals of the log. An entry is one match's latest state, or a list of results."""

    matches: list[Match] = field(default_factory=list)  # finished ones, oldest first
    unfinished: Match | None = None  # the gate's
    champions: list[int] = field(default_factory=lambda: [0])
    last_candidate: int = 0
    unfinished_rating: Match | None = None
    results: list[Result] = field(default_factory=list)  # against players from outside the run

    def __post_init__(self) -> None:
        """A stored summary may have either kind of match as `unfinished`."""
        if self.unfinished and self.unfinished.purpose == "rating":
            self.unfinished, self.unfinished_rating = None, self.unfinished

    @property
    def champion(self) -> int:
        return self.champions[-1]

    @property
    def newest(self) -> int:
        """The highest number of any network that has played."""
        return max(self.last_candidate, self.unfinished.network if self.unfinished else 0)

    @property
    def count(self) -> int:
        return len(self.matches) + sum(result.games for result in self.results)

    def add(self, payload: bytes) -> None:
        if isinstance(entry := _ADAPTER.validate_json(payload), Match):
            self.record(entry)
        else:
            self.results = reduce(with_result, entry, self.results)

    def record(self, match: Match) -> None:
        going_on = None if match.verdict else match
        if match.purpose == "rating":
            self.unfinished_rating = going_on
        else:
            self.unfinished = going_on
        if going_on:
            return
        self.matches.append(match)
        if match.purpose == "gate":
            self.last_candidate = match.network
        if match.verdict == "promoted":
            self.champions.append(match.network)
