"""The GTP commands that set up and change the game. None of them needs a player."""

from collections.abc import Callable, Iterable
from typing import Any

from board.errors import LARGEST_FILE_BYTES, IllegalMoveError, RecordError
from board.go import handicap, notation, sgf
from board.go.goban import Goban
from board.go.record import MOST_MOVES
from board.go.settings import LARGEST_KOMI
from infra.errors import UserError
from infra.text import user_path
from kosumi.gtp import protocol, rules
from kosumi.gtp.protocol import Command, CommandError


class GtpGame:
    """The game as the controller has told it."""

    def __init__(self, first: Goban, resize: Callable[[int], None]) -> None:
        """`resize` hears of a board size before it is used, and may refuse it with UserError."""
        self.goban, self._resize = first, resize
        self._rules = first.rules  # the controller's, which outlast those of a loaded record
        self.commands: dict[str, Command] = {
            "komi": self._komi,
            "get_komi": lambda: f"{self.goban.komi:g}",
            "kata-get-rules": lambda: self.goban.rules.as_json(),
            "kata-set-rules": self._set_rules,
            "kgs-rules": self._set_rules,
            "fixed_handicap": self._fixed_handicap,
            "set_free_handicap": self._set_free_handicap,
            "gogui-setup": self._setup,
            "gogui-setup_player": self._setup_player,
            "loadsgf": self._loadsgf,
            "play": self._play,
            "undo": self._undo,
            "showboard": lambda: "\n" + notation.diagram(self.goban).text(),
        }

    @property
    def size(self) -> int:
        return self.goban.size

    def clear(self, size: int) -> None:
        try:
            self._resize(size)
        except UserError:
            raise CommandError("unacceptable size") from None  # the protocol fixes these words
        self.goban = Goban.begin(size, self.goban.komi, rules=self._rules)

    def turn_of(self, colour: str) -> Goban:
        """Give the position for one more move. Many commands take time in the game's length."""
        if len(self.goban.line()) > MOST_MOVES:
            raise CommandError(f"a game may have {MOST_MOVES:,} moves")
        return self.goban.turn_of(protocol.player(colour))

    def begun(self, **stones: Any) -> Goban:
        return Goban.begin(self.size, self.goban.komi, rules=self.goban.rules, **stones)

    def give_handicap(self, points: list[int]) -> str:
        if any(self.goban.stones):
            raise CommandError("board not empty")
        self.goban = self.begun(black=points, to_play=1)
        return self.vertices(points)

    def vertices(self, points: Iterable[int]) -> str:
        return " ".join(notation.vertex(point, self.size) for point in points)

    def _komi(self, points: str) -> None:
        if abs(komi := protocol.number(points, "komi")) > LARGEST_KOMI:
            raise CommandError(f"the komi must be within {LARGEST_KOMI:g} of zero")
        self.goban = self.goban.with_terms(komi=komi)

    def _set_rules(self, name: str, *more: str) -> None:
        self._rules = rules.read(" ".join([name, *more]), self.goban.rules)
        self.goban = self.goban.with_terms(rules=self._rules)

    def _fixed_handicap(self, stones: str) -> str:
        try:
            points = handicap.fixed_handicap(self.size, protocol.whole(stones, "handicap"))
        except ValueError:
            raise CommandError("invalid number of stones") from None
        return self.give_handicap(points)

    def _set_free_handicap(self, *vertices: str) -> None:
        try:
            points = [notation.action_at(vertex, self.size) for vertex in vertices]
            if len(points) < 2:
                raise ValueError("too few")
            self.give_handicap(points)
        except ValueError:
            raise CommandError("bad vertex list") from None

    def _setup(self, *stones: str) -> None:
        """Black stones alone on an empty board are a handicap, until the player is named."""
        if len(stones) % 2:
            raise CommandError("syntax error: use a colour and a vertex for each stone")
        pairs = zip(stones[::2], stones[1::2], strict=True)
        changes = {protocol.action(v, self.size): 1 + protocol.player(c) for c, v in pairs}
        if self.goban.pass_action in changes:
            raise CommandError("syntax error: a stone cannot pass")
        goban = self.goban.edited(changes)
        self.goban = goban.turn_of(1) if not goban.last and goban.turn_of(1).handicap() else goban

    def _setup_player(self, colour: str) -> None:
        self.goban = self.goban.turn_of(protocol.player(colour))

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
            self._resize(record.end.size)
        except (OSError, RuntimeError, RecordError, UserError) as error:
            raise CommandError(f"cannot load file: {error}") from None
        komi = self.goban.komi if record.komi is None else record.komi
        ruleset = record.end.rules if record.has_rules else self._rules
        line = record.end.with_terms(komi=komi, rules=ruleset).line()
        self.goban = line[-1] if before is None else line[min(max(before, 1), len(line)) - 1]
        return ("black", "white")[self.goban.to_play]

    def _play(self, colour: str, vertex: str) -> None:
        goban = self.turn_of(colour)
        try:
            if vertex.lower() != "resign":
                self.goban = goban.play(protocol.action(vertex, self.size))
        except IllegalMoveError:
            raise CommandError("illegal move") from None

    def _undo(self) -> None:
        if self.goban.before is None:
            raise CommandError("cannot undo")
        self.goban = self.goban.before
