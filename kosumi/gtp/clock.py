"""One player's clock: main time and then overtime, and how much of it to spend on a move."""

from dataclasses import dataclass

LAG_SECONDS = 0.15  # kept back at each move, for the last round of search and the controller
OVERTIME_SHARE = 0.8
FEWEST_MOVES_LEFT = 15


@dataclass
class GameClock:
    """A player's clock. A `period` of 0 is no overtime, and byo-yomi has one stone a period."""

    main: float
    period: float = 0.0
    stones: int = 1  # to play in each period
    is_byo_yomi: bool = False

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._main_left, self._period_left, self._stones_left = self.main, self.period, self.stones

    def set(self, seconds: float, stones: int) -> None:
        """Take the controller's word. `stones` is 0 in main time, and in byo-yomi, periods."""
        self.reset()
        self._main_left = 0.0 if stones else seconds
        if stones:
            self._period_left, self._stones_left = seconds, 1 if self.is_byo_yomi else stones

    def allowance(self, empty_points: int) -> float:
        moves_left = max(FEWEST_MOVES_LEFT, empty_points / 2)
        overtime = OVERTIME_SHARE * self._period_left / self._stones_left
        # With no overtime to fall back on, a long endgame must find enough left to answer in.
        reserve = 0.0 if self.period else min(self._main_left / 2, moves_left * LAG_SECONDS)
        seconds = (self._main_left - reserve) / moves_left + overtime
        return max(0.0, seconds - min(LAG_SECONDS, seconds / 2))

    def spend(self, seconds: float) -> None:
        over, self._main_left = seconds - self._main_left, max(0.0, self._main_left - seconds)
        if over > 0:
            self._period_left -= over
            self._stones_left -= 1
            if not self._stones_left:
                self._period_left, self._stones_left = self.period, self.stones
