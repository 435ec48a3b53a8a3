"""How a run stood at each candidate, for charts."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

MOST_MOMENTS = 400


@dataclass(frozen=True)
class Moment:
    """A run's totals at one candidate. Any two give the averages between them."""

    network: int = 0
    seconds: float = 0.0  # for which a learner has been running
    games: int = 0
    positions: int = 0
    steps: int = 0
    outcomes: tuple[int, int, int] = (0, 0, 0)  # wins of player 0, draws, wins of player 1
    actors: int = 0
    losses: dict[str, float] = field(default_factory=dict)
    held_out_losses: dict[str, float] = field(default_factory=dict)
    false_resignations: float | None = None  # their share, in recent games that were played out
    # The rest were in force when it was published. A run's older moments may not have them.
    revision: int | None = None
    stage: int | None = None  # 0 before the first of `growth.stages`
    learning_rate: float | None = None
    simulations: int | None = None
    parameters: int | None = None
    blocks: int | None = None  # these two are None for a network from outside
    channels: int | None = None

    @staticmethod
    def of(payload: bytes) -> "Moment":
        return _ADAPTER.validate_json(payload)

    def payload(self) -> bytes:
        return _ADAPTER.dump_json(self)


_ADAPTER = TypeAdapter(Moment)


@dataclass
class History:
    """The totals of a run's log of moments: the newest, and an even selection of the others."""

    moments: list[Moment] = field(default_factory=list)
    count: int = 0
    stride: int = 1

    def add(self, payload: bytes) -> None:
        if (self.count - 1) % self.stride:
            self.moments.pop()
        elif len(self.moments) > MOST_MOMENTS:
            self.moments, self.stride = self.moments[::2], 2 * self.stride
        self.moments.append(Moment.of(payload))
        self.count += 1
