"""A match between any two players."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from board.machine.files import write_file
from board.registry import GameSettings, arena_for, writer_for
from infra.errors import UserError
from players.matches.loop import Outcome, play_match
from players.matches.score import Score
from players.names import Effort, Spec


class Contest:
    """Two players, their game, and their score so far."""

    def __init__(
        self,
        specs: Sequence[Spec],
        game: GameSettings,
        rules: str | None,
        folder: Path | None = None,
    ) -> None:
        """With a `folder`, a record of each game is written there."""
        self.game, self.arena, self.folder = game, arena_for(game).under(rules), folder
        self.score = Score([spec.name for spec in specs])
        self.caveats = list(dict.fromkeys(filter(None, (spec.caveat(game) for spec in specs))))
        self._specs, self._suffix = specs, writer_for(game).suffix
        if folder and (folder.is_file() or any(folder.glob(f"[0-9]*{self._suffix}"))):
            raise UserError(f"{folder} is a file, or holds games already. Give --to a new folder.")

    def play(self, effort: Effort, games: int, opening_moves: int, seed: int) -> Iterator[Outcome]:
        """Yield each game when it is in the score."""
        with ExitStack() as stack:
            players = [
                stack.enter_context(closing(spec.player(self.arena, effort, 2 * seed + place)))
                for place, spec in enumerate(self._specs)
            ]
            outcomes = play_match(self.arena, players, games, opening_moves, seed)
            for number, outcome in enumerate(outcomes, start=1):
                if self.folder:
                    self.folder.mkdir(parents=True, exist_ok=True)
                    record = self.arena.written(*outcome)
                    write_file(self.folder / f"{number:04d}{self._suffix}", record)
                self.score.add(outcome.ending, self.arena.actions(outcome.end))
                yield outcome
