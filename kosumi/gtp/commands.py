"""What each GTP command does. The board is plain Python, so only thinking waits for JAX."""

import gc
import math
import random
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING

from board.arena import Arena
from board.errors import LARGEST_FILE_BYTES, IllegalMoveError, RecordError
from board.go import handicap, notation, sgf
from board.go.goban import Goban
from board.go.settings import LARGEST, LARGEST_KOMI, SMALLEST, GoSettings
from board.registry import arena_for
from infra.errors import UserError
from infra.text import user_path
from kosumi.gtp import protocol
from kosumi.gtp.analysis import Request
from kosumi.gtp.clocks import Clocks
from kosumi.gtp.protocol import Command, CommandError, Conversation
from players.analyst import Limits
from players.go.passing import GoPlayer, PassPolicy, think
from players.names import Effort, NetworkSpec, Spec
from players.player import RESIGN, Player
from search.settings import USUAL_SIMULATIONS

if TYPE_CHECKING:
    from players.go.analyst import GoAnalyst

OUTSIDE_TIMEOUT_SECONDS = 3600
HANDICAP_SIMULATIONS = 16
POLL_SECONDS = 0.02


class Gtp:
    """An engine's side of a conversation. Only a network analyses, or heeds a clock."""

    def __init__(
        self,
        spec: Spec,
        simulations: int | None,
        leaves_dead: bool = False,
        resign_below: float = 0.0,
    ) -> None:
        """With no number of `simulations`, a clock decides, or else the default does."""
        if not isinstance(settings := spec.game or GoSettings(), GoSettings):
            raise UserError(f"{spec.name} does not play Go. Choose another player.")
        self._goban, self._spec = Goban.begin(settings.size, settings.komi), spec
        self._simulations, self._clocks = simulations, Clocks()
        effort = Effort(simulations or USUAL_SIMULATIONS, OUTSIDE_TIMEOUT_SECONDS)
        self._policy = PassPolicy(effort.simulations, math.inf, leaves_dead, resign_below)
        self._conversation = Conversation(())
        self._loading = protocol.in_background(partial(_load, spec, arena_for(settings), effort))
        self.commands: dict[str, Command] = {
            "protocol_version": lambda: "2",
            "name": lambda: "Kosumi",
            "version": lambda: metadata.version("kosumi"),
            "known_command": lambda name: str(name.lower() in self.commands).lower(),
            "list_commands": lambda: "\n".join(self.commands),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            "komi": self._komi,
            "fixed_handicap": self._fixed_handicap,
            "place_free_handicap": self._place_free_handicap,
            "set_free_handicap": self._set_free_handicap,
            "loadsgf": self._loadsgf,
            "play": self._play,
            "undo": self._undo,
            "showboard": lambda: "\n" + notation.drawn(self._goban),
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
    def _size(self) -> int:
        return self._goban.size

    def _boardsize(self, size: str) -> None:
        if not self._plays(lines := protocol.whole(size, "size")):
            raise CommandError("unacceptable size")
        self._goban = Goban.begin(lines, self._goban.komi)
        self._clear_board()

    def _plays(self, size: int) -> bool:
        is_network = isinstance(self._spec, NetworkSpec)
        return size == self._size if is_network else SMALLEST <= size <= LARGEST

    def _clear_board(self) -> None:
        self._goban = Goban.begin(self._size, self._goban.komi)
        self._clocks.reset()
        if self._loading.done():
            self._player.begin(self._goban)

    def _komi(self, points: str) -> None:
        if abs(komi := protocol.number(points, "komi")) > LARGEST_KOMI:
            raise CommandError(f"the komi must be within {LARGEST_KOMI:g} of zero")
        self._goban = self._goban.with_komi(komi)

    def _fixed_handicap(self, stones: str) -> str:
        try:
            points = handicap.fixed_handicap(self._size, protocol.whole(stones, "handicap"))
        except ValueError:
            raise CommandError("invalid number of stones") from None
        return self._give_handicap(points)

    def _place_free_handicap(self, stones: str) -> str:
        """Take the fixed points first. The protocol lets an engine place fewer than it is asked."""
        if not 2 <= (count := protocol.whole(stones, "handicap")) < self._size**2:
            raise CommandError("invalid number of stones")
        fixed = min(count, handicap.most_fixed_stones(self._size))
        points = handicap.fixed_handicap(self._size, fixed) if fixed else []
        while len(points) < min(count, self._size**2 // 4):
            goban = Goban.begin(self._size, self._goban.komi, points)
            points.append(self._handicap_stone(goban))
        return self._give_handicap(points)

    def _handicap_stone(self, goban: Goban) -> int:
        points = goban.legal_actions()[:-1]
        if not isinstance(self._player, GoPlayer):
            return random.choice(points)
        limits = Limits(nodes=HANDICAP_SIMULATIONS, actions=tuple(points))
        return self._analyst.analyse(goban, limits).lines[0].action

    def _set_free_handicap(self, *vertices: str) -> None:
        try:
            points = [notation.action_at(vertex, self._size) for vertex in vertices]
            if len(points) < 2:
                raise ValueError("too few")
            self._give_handicap(points)
        except ValueError:
            raise CommandError("bad vertex list") from None

    def _give_handicap(self, points: list[int]) -> str:
        if any(self._goban.stones):
            raise CommandError("board not empty")
        self._goban = Goban.begin(self._size, self._goban.komi, points, to_play=1)
        return self._vertices(points)

    def _loadsgf(self, file: str, *move: str) -> str:
        """A name may have spaces, if it does not end in a number of its own."""
        has_number = bool(move) and move[-1].isdecimal()
        before = protocol.whole(move[-1], "move") if has_number else None
        name = " ".join([file, *move[: len(move) - has_number]])
        try:
            if not (path := user_path(name)).is_file():  # a pipe could block for ever
                raise CommandError(f"cannot load file: there is no file {name}")
            with path.open("rb") as opened:
                record = sgf.read_game(opened.read(LARGEST_FILE_BYTES + 1))
        except (OSError, RuntimeError, RecordError) as error:
            raise CommandError(f"cannot load file: {error}") from None
        if not self._plays(size := record.end.size):
            raise CommandError(f"cannot load file: it is {size}x{size}, an unacceptable size")
        line = record.end.with_komi(self._goban.komi if record.komi is None else record.komi).line()
        self._goban = line[-1] if before is None else line[min(max(before, 1), len(line)) - 1]
        return ("black", "white")[self._goban.to_play]

    def _play(self, colour: str, vertex: str) -> None:
        goban = self._goban.turn_of(protocol.player(colour))
        try:
            if vertex.lower() != "resign":
                self._goban = goban.play(protocol.action(vertex, self._size))
        except IllegalMoveError:
            raise CommandError("illegal move") from None

    def _undo(self) -> None:
        if self._goban.before is None:
            raise CommandError("cannot undo")
        self._goban = self._goban.before

    def _genmove(self, colour: str, policy: PassPolicy) -> str:
        *_, vertex = self._moving(self._goban.turn_of(protocol.player(colour)), policy)
        return vertex or ""

    def _reg_genmove(self, colour: str) -> str:
        goban = self._goban
        vertex, self._goban = self._genmove(colour, self._policy), goban
        return vertex

    def _genmove_cleanup(self, colour: str) -> str:
        return self._genmove(colour, replace(self._policy, leaves_dead=False, resign_below=0))

    def _moving(self, goban: Goban, policy: PassPolicy) -> Generator[str | None, None, None]:
        """Yield None between rounds of search, and last the move, which is then made."""
        started, player = time.monotonic(), self._player
        if clock := self._clocks.of[goban.to_play]:
            seconds = clock.allowance(goban.stones.count(0)) - (time.monotonic() - started)
            simulations = self._simulations or math.inf
            policy = replace(policy, seconds=max(0.0, seconds), simulations=simulations)
        if isinstance(player, GoPlayer):
            action = yield from think(player.analyst, goban, policy)
        else:
            action = player.move(goban)
        if clock:
            clock.spend(time.monotonic() - started)
        if action != RESIGN:
            self._goban = goban.play(action)
        yield "resign" if action == RESIGN else notation.vertex(action, self._size)

    def _time_settings(self, main: str, period: str, stones: str) -> None:
        self._clocks.set_canadian(main, period, stones)
        self._loading.result()  # now, while no clock is running

    def _kgs_time_settings(self, system: str, *numbers: str) -> None:
        self._clocks.set_kgs(system, *numbers)
        self._loading.result()

    def _final_score(self) -> str:
        return notation.score_text(self._goban.score(self._player.dead_stones(self._goban)))

    def _final_status_list(self, status: str) -> str:
        """A chain is in seki if it lives next to a point that neither side can take."""
        if (status := status.lower()) not in ("alive", "dead", "seki"):
            raise CommandError("syntax error: the status must be alive, dead or seki")
        goban, dead = self._goban, self._player.dead_stones(self._goban)
        seki = goban.seki_with(dead)

        def status_of(point: int) -> str:
            return "dead" if point in dead else "seki" if point in seki else "alive"

        return "\n".join(self._vertices(c) for c in goban.chains() if status_of(c[0]) == status)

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

        def lines() -> Iterator[str]:
            for vertex in self._moving(request.goban, self._policy):
                yield from request.report(self._analyst, anyway=bool(vertex))
            yield f"play {vertex}"

        return lines()

    def _vertices(self, points: Iterable[int]) -> str:
        return " ".join(notation.vertex(point, self._size) for point in points)


def _load(spec: Spec, arena: Arena[Goban], effort: Effort) -> Player[Goban]:
    player = spec.player(arena, effort)
    gc.freeze()  # or each full collection would walk all that JAX imported, on the clock
    return player
