"""A network that looks at one game of Go: what to play, who owns what, and what is dead."""

import math
import time
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from board.game import Game, Result
from board.go import playouts
from board.go.counting import count
from board.go.goban import Goban
from board.go.ladders import lost_ladders
from board.go.life import likeliest_dead, plainly_dead
from board.go.ruled import Ruled, RuledGo, situations, situations_before
from board.go.rules import GoPosition
from board.go.rulesets import TROMP_TAYLOR
from board.go.settings import GoSettings
from nets.go.patterns import playout_policy
from nets.network import Weights
from nets.prediction import score_scale
from players.analyst import Analysis
from players.go.settled import gains, is_settled, is_young
from players.network import NetworkAnalyst
from search.line import Line
from search.single.leaves import STAY, Playouts
from search.single.mcts import Repetition

TACTICAL_PLAYOUTS = 64
TACTICAL_SECONDS = 5  # with less on the clock they are left out, as they may have to be compiled
# Their say in what is dead. A network that is far ahead does not trouble to capture stones, and on
# a size that it has not learnt it misjudges large groups too.
TACTICAL_SHARE, TACTICAL_SHARE_IN_DOUBT = 1 / 3, 1 / 2
LOPSIDED_SCALES = 2  # of `score_scale`: 30 points on 9x9. Self-play is careless beyond that lead.
LEAST_PASS_PRIOR = 0.1  # on a settled board, where self-play would still be capturing the dead
LARGEST_IDLE_THREAT = 2.5  # in points, which is about a network's error on a settled board


class GoAnalyst(NetworkAnalyst[Goban]):
    """A network's analyst of Go, for any board and rules, which can also judge life and death."""

    proves = False  # the margin of a win matters, and where stones are agreed no game ends

    def look_at(self, goban: Goban) -> list[int]:
        worthy, passing = super().look_at(goban), goban.pass_action
        hopeless = lost_ladders(goban)  # which are longer than a small network can see
        worthy = [each for each in worthy if each not in hopeless] or worthy
        self._goban = goban
        self._dead: frozenset[int] | None = None  # these two once the root has been counted
        self._lead: float | None = None  # Black's
        if self._may_be_counted():
            priors = self.search.root.priors
            priors[passing] = max(priors[passing], LEAST_PASS_PRIOR)
            return worthy if passing in worthy else [*worthy, passing]
        return worthy

    def analysis(self, with_set_aside: bool = False) -> Analysis:
        """Where a pass gives nothing away, put it first, and give it the count for its value.

        The search's own values would not do: they allow for tries that it does not expect to work.
        """
        found, goban = super().analysis(with_set_aside), self._goban
        passing = next((each for each in found.lines if each.action == goban.pass_action), None)
        if not (passing and self._may_be_counted()):
            return found
        ownership = self.search.ownership
        dead = self._dead_at_root() if goban.passes else plainly_dead(goban, ownership)
        if goban.passes < 2 and gains(goban, ownership, dead):
            return found
        counted, scale = self._count(passing), score_scale(self.game.shape)
        threat = scale * (math.tanh(counted.lead / scale) - math.tanh(passing.lead / scale))
        if not goban.passes and threat > LARGEST_IDLE_THREAT:
            return found
        return replace(found, lines=[counted, *(each for each in found.lines if each != passing)])

    def final_ownership(self, goban: Goban, seconds: float = math.inf) -> np.ndarray:
        """Let the policy finish the game under each symmetry, with each side first in turn.

        Self-play captures every dead stone, so this works with no ownership head. If there is one,
        it has half of the say.
        """
        self.prepare(goban)
        deadline, lanes = time.monotonic() + seconds, np.arange(self._width)
        starts = [self._row(each) for each in _with_each_first(goban)]
        rows = np.stack([starts[lane % 2] for lane in lanes])
        turns = lanes % len(self.game.symmetries.points)
        evaluated = self._leaves.evaluate(self._weights, rows, STAY, turns)
        guess = evaluated.ownership.mean(axis=0)
        for _ in range(2 * goban.pass_action):
            ended = evaluated.values[:, -1] > 0
            if ended.all() or time.monotonic() >= deadline:
                break
            actions = np.where(ended, STAY, evaluated.priors.argmax(axis=1))
            evaluated = self._leaves.evaluate(self._weights, evaluated.rows, actions, turns)
        played = evaluated.ownership.mean(axis=0)
        return (guess + played) / 2 if self.architecture.ownership else played

    def dead_stones(self, goban: Goban, seconds: float = math.inf) -> frozenset[int]:
        if not goban.rules.is_agreed:
            return frozenset()
        own = self.final_ownership(goban, seconds)
        if seconds < TACTICAL_SECONDS:
            return likeliest_dead(goban, own)
        is_learnt = self._game_of(goban).sizes.rules in self._learnt
        is_lopsided = abs(own.sum()) > LOPSIDED_SCALES * score_scale(self.game.shape)
        share = TACTICAL_SHARE if is_learnt and not is_lopsided else TACTICAL_SHARE_IN_DOUBT
        return likeliest_dead(goban, own + share * (self._tactical_ownership(goban) - own))

    def _dead_at_root(self) -> frozenset[int]:
        if self._dead is None:
            self._dead = self.dead_stones(self._goban)
        return self._dead

    def _tactical_ownership(self, goban: Goban) -> np.ndarray:
        starts = [self.arena.position(self.game, each).position for each in _with_each_first(goban)]
        lanes = jax.tree.map(lambda *both: np.stack(both * (TACTICAL_PLAYOUTS // 2), -1), *starts)
        return np.asarray(_tactically(lanes).ownership).mean(axis=0)

    def _may_be_counted(self) -> bool:
        goban = self._goban
        if not (goban.rules.is_agreed and self.architecture.ownership):
            return False
        return is_settled(goban, self.search.ownership) or (
            goban.passes >= 2 and not is_young(goban)
        )

    def _count(self, passing: Line) -> Line:
        if self._lead is None:
            self._lead = count(self._goban, self._dead_at_root()).lead
        lead = self._lead * (1 - 2 * self._goban.to_play)
        win = float(np.sign(lead))
        return Line([passing.action], (1 + win) / 2, passing.visits, passing.prior, win, 0, lead)

    def _game_of(self, goban: Goban) -> GoSettings:
        assert isinstance(self._own_game, GoSettings)
        return self._own_game.resized(goban.size)

    def _game_for(self, settings: Any) -> Game:
        return RuledGo(settings)

    def _terms(self, goban: Goban) -> object:
        edits = [each.stones for each in goban.line() if each.is_edited]
        return self.arena.setup(goban), goban.komi, goban.rules, edits

    def _repetition(self, goban: Goban) -> Repetition:
        ko, earlier = goban.rules.ko, situations_before(goban)
        is_void = ko == "simple" and goban.rules.by_territory
        return Repetition(lambda each: situations(each, ko), earlier, goban.pass_action, is_void)

    def _playouts(self, share: float) -> Playouts | None:
        return Playouts(share, _played_out) if share else None


def _with_each_first(goban: Goban) -> list[Goban]:
    """Forget any passes, and count the board as it will stand."""
    goban = replace(goban, rules=TROMP_TAYLOR)
    return [goban.turn_of(1 - player).turn_of(player) for player in (0, 1)]


@jax.jit
def _tactically(position: GoPosition) -> Result:
    return playouts.played_out(position, jax.random.key(0), playouts.tactical)


def _played_out(weights: Weights, ruled: Ruled, key: PRNGKeyArray) -> Array:
    """With no policy for playouts in the network, they are random."""
    tables = weights["params"].get("rollouts")
    return playouts.outcomes(ruled.shown(), key, playout_policy(tables) if tables else None)
