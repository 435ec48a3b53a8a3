"""Games between a run's champions and the rungs of a ladder."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter


@dataclass(frozen=True)
class Round:
    """Some games against one rung. It has the rung's Elo, so it can be read without the ladder."""

    ladder: str
    simulations: int  # the network's
    network: int
    rung: str
    elo: float
    points: float
    games: int

    def payload(self) -> bytes:
        return _ADAPTER.dump_json(self)


_ADAPTER = TypeAdapter(Round)


@dataclass
class Rounds:
    """The totals of a run's log of rounds. With another ladder or search they start afresh."""

    ladder: str = ""
    simulations: int = 0
    rows: dict[int, list[tuple[float, float, int]]] = field(default_factory=dict)
    """For each champion, oldest first: each rung's Elo, the points taken from it, and the games."""

    @property
    def count(self) -> int:
        return sum(games for rows in self.rows.values() for *_, games in rows)

    def under(self, ladder: str, simulations: int) -> "Rounds":
        is_same = (ladder, simulations) == (self.ladder, self.simulations)
        return self if is_same else Rounds(ladder, simulations)

    def add(self, payload: bytes) -> None:
        new = _ADAPTER.validate_json(payload)
        self.rows = self.under(new.ladder, new.simulations).rows
        self.ladder, self.simulations = new.ladder, new.simulations
        scores = {elo: (points, games) for elo, points, games in self.rows.get(new.network, [])}
        points, games = scores.get(new.elo, (0, 0))
        scores[new.elo] = points + new.points, games + new.games
        self.rows[new.network] = [(elo, *score) for elo, score in scores.items()]
