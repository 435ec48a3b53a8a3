"""GTP's and KGS's time controls."""

from dataclasses import replace

from kosumi.gtp import protocol
from kosumi.gtp.clock import GameClock
from kosumi.gtp.protocol import CommandError

KGS_ARGUMENTS = {"none": 0, "absolute": 1, "byoyomi": 3, "canadian": 3}


class Clocks:
    """Both players' clocks, as GTP's commands set them."""

    def __init__(self) -> None:
        self.of: list[GameClock | None] = [None, None]  # each player

    def set_canadian(self, main: str, period: str, stones: str) -> None:
        clock = GameClock(
            _seconds(main), _seconds(period), protocol.whole(stones, "number of stones")
        )
        is_unlimited = not clock.stones if clock.period else not clock.main
        self._set(None if is_unlimited else replace(clock, stones=max(1, clock.stones)))

    def set_kgs(self, system: str, *numbers: str) -> None:
        if KGS_ARGUMENTS.get(system := system.lower()) != len(numbers):
            raise CommandError(
                "syntax error: use none, absolute MAIN, byoyomi MAIN PERIOD PERIODS, "
                "or canadian MAIN PERIOD STONES"
            )
        if system == "byoyomi":
            main, period = map(_seconds, numbers[:2])
            has_periods = protocol.whole(numbers[2], "number of periods") > 0
            self._set(GameClock(main, period if has_periods else 0, is_byo_yomi=True))
        else:
            self.set_canadian(*(*numbers, "0", "0", "0")[:3])

    def set_left(self, colour: str, seconds: str, stones: str) -> None:
        player, count = protocol.player(colour), protocol.whole(stones, "number of stones")
        left = _seconds(seconds)
        # Some controllers never send the settings.
        clock = self.of[player] or (GameClock(0, left, count) if count else GameClock(left))
        clock.set(left, count)
        self.of[player] = clock if self.of[player] or left else None

    def reset(self) -> None:
        for clock in filter(None, self.of):
            clock.reset()

    def _set(self, clock: GameClock | None) -> None:
        self.of = [clock and replace(clock) for _ in self.of]


def _seconds(word: str) -> float:
    """gtp2ogs sends a main time below zero when it resumes a game that is in overtime."""
    return max(0.0, protocol.number(word, "time"))
