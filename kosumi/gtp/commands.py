"""The GTP commands that need the player. Only thinking waits for JAX."""

import copy
import gc
import math
import random
import sys
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING

from board.arena import Arena
from board.errors import GameError
from board.go import counting, handicap, notation
from board.go.goban import Goban
from board.go.settings import GoSettings
from board.registry import arena_for
from infra.errors import UserError
from infra.recipe.search import USUAL_SIMULATIONS
from kosumi.gtp import protocol
from kosumi.gtp.analysis import Request
from kosumi.gtp.clocks import Clocks
from kosumi.gtp.game import GtpGame
from kosumi.gtp.protocol import Command, CommandError, Conversation
from players.analyst import Limits
from players.go.passing import GoPlayer, PassPolicy, think
from players.names import Effort, NetworkSpec, Spec, game_between
from players.player import RESIGN, Player

if TYPE_CHECKING:
    from players.go.analyst import GoAnalyst

OUTSIDE_TIMEOUT_SECONDS = 3600
HANDICAP_SIMULATIONS = 16
MOST_SIMULATIONS_ON_A_CLOCK = 20_000  # or a clock of days would fill the tree at every move
POLL_SECONDS = 0.02


class Gtp:
    """An engine's side of a conversation. Only a network analyses, or heeds a clock."""

    def __init__(
        self,
        spec: Spec,
        simulations: int | None,
        leaves_dead: bool = False,
        resign_below: float = 0.0,
        rules: str | None = None,
        name: str = "Kosumi",
    ) -> None:
        """With no number of `simulations`, a clock decides, or else the default does."""
        if not isinstance(spec.game or GoSettings(), GoSettings):
            raise UserError(f"{spec.name} does not play Go. Choose another player.")
        arena = arena_for(game_between([spec], rules=rules)).under(rules)
        self._table, self._spec = GtpGame(arena.first, self._resize), spec
        self._simulations, self._clocks = simulations, Clocks()
        effort = Effort(simulations or USUAL_SIMULATIONS, OUTSIDE_TIMEOUT_SECONDS)
        self._policy = PassPolicy(effort.simulations, math.inf, leaves_dead, resign_below)
        self._conversation = Conversation(())
        self._loading = protocol.in_background(partial(_load, spec, arena, effort))
        self.commands: dict[str, Command] = {
            "protocol_version": lambda: "2",
            "name": lambda: " ".join(name.split()),
            "version": lambda: metadata.version("kosumi"),
            "known_command": lambda name: str(name.lower() in self.commands).lower(),
            "list_commands": lambda: "\n".join(self.commands),
            "quit": lambda: None,
            "boardsize": lambda size: self._new_game(protocol.whole(size, "size")),
            "clear_board": lambda: self._new_game(self._size),
            **self._table.commands,
            "place_free_handicap": self._place_free_handicap,
            "genmove": lambda colour: self._genmove(colour, self._policy),
            "reg_genmove": self._reg_genmove,
            "kgs-genmove_cleanup": self._genmove_cleanup,
            "time_settings": self._time_settings,
            "kgs-time_settings": self._kgs_time_settings,
            "time_left": self._clocks.set_left,
            "final_score": self._final_score,
            "final_status_list": self._final_status_list,
        }
        if isinstance(spec, NetworkSpec):
            self.commands |= {
                "lz-analyze": partial(self._analyze, False),
                "kata-analyze": partial(self._analyze, True),
                "lz-genmove_analyze": partial(self._genmove_analyze, False),
                "kata-genmove_analyze": partial(self._genmove_analyze, True),
                "stop": lambda: None,  # any command ends an analysis
            }

    def replies(self, lines: Iterable[str]) -> Iterator[str]:
        self._conversation = Conversation(lines)
        return self._conversation.replies(self.commands)

    def close(self) -> None:
        if self._loading.done() and not self._loading.exception():
            self._player.close()

    @property
    def _player(self) -> Player[Goban]:
        return self._loading.result()

    @property
    def _analyst(self) -> "GoAnalyst":
        assert isinstance(self._player, GoPlayer)
        return self._player.analyst

    @property
    def _goban(self) -> Goban:
        return self._table.goban

    @property
    def _size(self) -> int:
        return self._goban.size

    def _resize(self, size: int) -> None:
        """A reply may not give the reason for a refusal, so that goes to standard error too."""
        if size == self._size:
            return
        try:
            game = game_between([self._spec], size=size)
        except (UserError, GameError) as error:
            print(error, file=sys.stderr, flush=True)
            raise UserError(str(error)) from None
        if caveat := self._spec.caveat(game):
            print(caveat, file=sys.stderr, flush=True)
        if isinstance(self._spec, NetworkSpec):
            self._loading = protocol.in_background(partial(_resized, self._loading, size))

    def _new_game(self, size: int) -> None:
        self._table.clear(size)
        self._clocks.reset()
        if self._loading.done():
            self._player.begin(self._goban)

    def _place_free_handicap(self, stones: str) -> str:
        """Take the fixed points first. The protocol lets an engine place fewer than it is asked."""
        if not 2 <= (count := protocol.whole(stones, "handicap")) < self._size**2:
            raise CommandError("invalid number of stones")
        fixed = min(count, handicap.most_fixed_stones(self._size))
        points = handicap.fixed_handicap(self._size, fixed) if fixed else []
        while len(points) < min(count, self._size**2 // 4):
            points.append(self._handicap_stone(self._table.begun(black=points)))
        return self._table.give_handicap(points)

    def _handicap_stone(self, goban: Goban) -> int:
        points = goban.legal_actions()[:-1]
        if not isinstance(self._player, GoPlayer):
            return random.choice(points)
        limits = Limits(nodes=HANDICAP_SIMULATIONS, actions=tuple(points))
        return self._analyst.analyse(goban, limits).lines[0].action

    def _genmove(self, colour: str, policy: PassPolicy) -> str:
        *_, vertex = self._moving(self._table.turn_of(colour), policy)
        return vertex or ""

    def _reg_genmove(self, colour: str) -> str:
        goban, clocks = self._goban, copy.deepcopy(self._clocks.of)
        vertex = self._genmove(colour, self._policy)
        self._table.goban, self._clocks.of = goban, clocks
        return vertex

    def _genmove_cleanup(self, colour: str) -> str:
        return self._genmove(colour, replace(self._policy, cleans_up=True, resign_below=0))

    def _moving(self, goban: Goban, policy: PassPolicy) -> Generator[str | None, None, None]:
        """Yield None between rounds of search, and last the move, which is then made."""
        started, player = time.monotonic(), self._player
        if clock := self._clocks.of[goban.to_play]:
            seconds = clock.allowance(goban.stones.count(0)) - (time.monotonic() - started)
            simulations = self._simulations or MOST_SIMULATIONS_ON_A_CLOCK
            policy = replace(policy, seconds=max(0.0, seconds), simulations=simulations)
        if isinstance(player, GoPlayer):
            action = yield from think(player.analyst, goban, policy)
        else:
            action = player.move(goban)
        if clock:
            clock.spend(time.monotonic() - started)
        if action != RESIGN:
            self._table.goban = goban.play(action)
        yield "resign" if action == RESIGN else notation.vertex(action, self._size)

    def _time_settings(self, main: str, period: str, stones: str) -> None:
        self._clocks.set_canadian(main, period, stones)
        self._loading.result()  # now, while no clock is running

    def _kgs_time_settings(self, system: str, *numbers: str) -> None:
        self._clocks.set_kgs(system, *numbers)
        self._loading.result()

    def _final_score(self) -> str:
        return notation.score_text(counting.count(self._goban, self._dead_stones()).lead)

    def _final_status_list(self, status: str) -> str:
        if (status := status.lower()) not in ("alive", "dead", "seki"):
            raise CommandError("syntax error: the status must be alive, dead or seki")
        goban, dead = self._goban, self._dead_stones()
        seki = counting.seki(goban, dead)

        def status_of(point: int) -> str:
            return "dead" if point in dead else "seki" if point in seki else "alive"

        chains = (chain for chain in goban.chains() if status_of(chain[0]) == status)
        return "\n".join(map(self._table.vertices, chains))

    def _dead_stones(self) -> frozenset[int]:
        return self._player.dead_stones(self._goban) if self._goban.rules.is_agreed else frozenset()

    def _analyze(self, is_kata: bool, *options: str) -> Iterator[str]:
        request, talk = Request.parse(self._goban, is_kata, options), self._conversation

        def lines() -> Iterator[str]:
            while not protocol.is_ready(self._loading, POLL_SECONDS):
                if talk.is_interrupted():
                    return
            analyst = self._analyst
            worthy, legal = analyst.look_at(request.goban), request.goban.legal_actions()
            for _ in analyst.rounds(request.among(worthy) or request.among(legal)):
                yield from request.report(analyst)
                if talk.is_interrupted():
                    return
            while not talk.is_interrupted(max(request.interval, POLL_SECONDS)):  # the tree is full
                yield from request.report(analyst)

        return lines()

    def _genmove_analyze(self, is_kata: bool, *options: str) -> Iterator[str]:
        request = Request.parse(self._goban, is_kata, options)
        if request.allowed or request.avoided:
            raise CommandError("allow and avoid are for lz-analyze and kata-analyze")
        request.is_for_a_move = True

        def lines() -> Iterator[str]:
            for vertex in self._moving(request.goban, self._policy):
                yield from request.report(self._analyst, vertex)
            yield f"play {vertex}"

        return lines()


def _load(spec: Spec, arena: Arena[Goban], effort: Effort) -> Player[Goban]:
    player = spec.player(arena, effort)
    gc.freeze()  # or each full collection would walk all that JAX imported, on the clock
    return player


def _resized(loading: Future[Player[Goban]], size: int) -> Player[Goban]:
    (player := loading.result()).begin(Goban.begin(size, 0))
    return player
