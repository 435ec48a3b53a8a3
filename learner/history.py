"""Writing the run's history: one moment for each candidate."""

from dataclasses import replace

import jax

from infra.run.history import Moment
from infra.run.layout import Run
from learner.clock import TrainingClock
from learner.intake.games import Intake
from learner.training.trainer import learning_rate
from nets.file import NetworkFile


def moment_of(candidate: NetworkFile, revision: int) -> Moment:
    """Begin a candidate's moment with its steps, its size and the settings in force."""
    recipe, steps = candidate.recipe, candidate.steps
    moment = Moment(
        steps=steps,
        revision=revision,
        stage=sum(0 < step <= steps for step in recipe.stage_steps),
        learning_rate=learning_rate(recipe.learner, steps),
        simulations=recipe.search.simulations,
        parameters=sum(each.size for each in jax.tree.leaves(candidate.weights["params"])),
    )
    if recipe.network.is_outside:
        return moment
    return replace(moment, blocks=recipe.network.blocks, channels=recipe.network.channels)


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
