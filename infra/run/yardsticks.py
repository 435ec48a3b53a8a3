"""Games between a run's champions and players from outside it."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter


@dataclass(frozen=True)
class Meeting:
    """One game, or a failure to play one."""

    name: str
    player: str
    network: int
    points: float = 0.0  # the network's
    trouble: str | None = None  # such a game is not counted

    def payload(self) -> bytes:
        return _ADAPTER.dump_json(self)


_ADAPTER = TypeAdapter(Meeting)


@dataclass
class Tally:
    """The score of each champion against one yardstick."""

    player: str
    scores: dict[int, tuple[float, int]] = field(default_factory=dict)  # points and games
    trouble: str | None = None  # with the last game

    @property
    def games(self) -> int:
        return sum(games for _, games in self.scores.values())


@dataclass
class Tallies:
    """The totals of a run's log of meetings. A name that passes to another player starts afresh."""

    by_name: dict[str, Tally] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return sum(tally.games for tally in self.by_name.values())

    def of(self, name: str, player: str) -> Tally:
        tally = self.by_name.get(name)
        return tally if tally and tally.player == player else Tally(player)

    def add(self, payload: bytes) -> None:
        meeting = _ADAPTER.validate_json(payload)
        tally = self.by_name[meeting.name] = self.of(meeting.name, meeting.player)
        tally.trouble = meeting.trouble
        if meeting.trouble is None:
            points, games = tally.scores.get(meeting.network, (0, 0))
            tally.scores[meeting.network] = points + meeting.points, games + 1
