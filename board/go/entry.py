"""Go's entry in the registry."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from board.entry import Entry
from board.errors import GameError, RecordError
from board.go import sgf
from board.go.arena import GoArena
from board.go.record import Record
from board.go.rulesets import ruleset_named
from board.go.settings import LARGEST, SMALLEST, GoSettings, rules_named
from board.go.writer import SgfWriter

if TYPE_CHECKING:
    from board.game import Game


class GoEntry(Entry[GoSettings]):
    """Go, with GTP and SGF."""

    settings, protocol, suffix = GoSettings, "gtp", SgfWriter.suffix
    page = "go"

    def game(self, settings: GoSettings) -> "Game":
        from board.go.game import Go

        return Go(settings)

    def arena(self, settings: GoSettings) -> GoArena:
        return GoArena(settings.size, settings.komi)

    def writer(self, settings: GoSettings) -> SgfWriter:
        return SgfWriter(settings.size)

    def read_games(self, data: bytes) -> Iterator[Record | RecordError]:
        return sgf.read_games(data)

    def mix(self, settings: GoSettings) -> list[tuple[GoSettings, float]]:
        shares = sorted((int(size), share) for size, share in settings.mix.items())
        return [(settings.resized(size), share) for size, share in shares]

    def under(self, settings: GoSettings, rules: str) -> GoSettings:
        sizes = (size for size in range(SMALLEST, LARGEST + 1) if rules_named(size) == rules)
        return settings.resized(next(sizes, settings.size))

    def on_board(
        self, settings: GoSettings, size: int | None, komi: float | None, rules: str | None = None
    ) -> GoSettings:
        if size is not None and not SMALLEST <= size <= LARGEST:
            raise GameError(f"Kosumi plays from {SMALLEST} to {LARGEST} lines, and not {size}.")
        usual = ruleset_named(rules).komi if rules else settings.komi
        return replace(
            settings.resized(size or settings.size), komi=usual if komi is None else komi
        )

    def faults(self, recipe: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
        game, network = recipe["game"], recipe["network"]
        yield from self._chess_faults(recipe)
        if game["planes"] == "rich":
            return
        if network["kind"] == "patterns":
            yield "A network of patterns reads Go's rich planes. Set game.planes=rich."
        blind = f"game.planes={game['planes']} does not show the network the komi"
        if network["counting"] and network["ownership"] and game["komi"]:
            yield f"{blind}, so its count would be wrong. Set network.counting=false."
        if game["komi_spread"]:
            yield f"{blind}, so it cannot learn from one that varies. Set komi_spread to 0."
        if game["handicap_share"] or game["fork_share"]:
            yield f"{blind}, which handicaps and forks vary. Set their shares to 0."
