"""Writing the run's history: one moment for each candidate."""

from dataclasses import replace

from infra.run.history import Moment
from infra.run.layout import Run
from learner.clock import TrainingClock
from learner.intake.games import Intake


class HistoryWriter:
    """The writer of a run's log of moments."""

    def __init__(self, run: Run, clock: TrainingClock) -> None:
        self.actors, self.clock = 0, clock
        self._journal = run.history()
        self._journal.take_over()
        moments = self._journal.totals.moments
        self._before = moments[-1] if moments else Moment()  # where earlier learners left off

    @property
    def length(self) -> int:
        return self._journal.length

    @property
    def moments(self) -> list[Moment]:
        """Give a copy, as another thread adds to them."""
        return list(self._journal.totals.moments)

    def steps_of(self, network: int) -> int:
        """Give a network's steps, or those of one a little older if its moment is thinned out."""
        return max((each.steps for each in self.moments if each.network <= network), default=0)

    def begin_at(self, steps: int) -> None:
        """Say that network 0 has been trained already, if it has."""
        if steps:
            self._journal.append(Moment(steps=steps).payload())

    def note(self, moment: Moment, intake: Intake) -> None:
        """Complete a moment that has its network, steps and losses, and store it."""
        wins, draws, losses = map(sum, zip(self._before.outcomes, intake.outcomes, strict=True))
        complete = replace(
            moment,
            seconds=self.clock.seconds,
            games=intake.ledger.games,
            positions=intake.ledger.positions,
            outcomes=(wins, draws, losses),
            actors=self.actors,
            false_resignations=intake.false_resignations,
        )
        self._journal.append(complete.payload())
