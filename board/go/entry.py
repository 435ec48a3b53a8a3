"""Go's entry in the registry."""

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import TYPE_CHECKING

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
    title, usual_analyst = "Go", "bundled"
    own_settings = (
        "game.mix",
        "network.group_pooling",
        "network.majority_groups",
        "network.hide_komi",
        "network.symmetric",
        "network.kind=patterns",
        "search.rollout_share",
    )

    heads = "nets.go.heads:GoHeads"
    analyst = "players.go.analyst:GoAnalyst"
    player = "players.go.player:network_player"
    page = "kosumi.web.play.go:GoTable"

    def game(self, settings: GoSettings) -> "Game":
        from board.go.game import Go

        return Go(settings)

    def arena(self, settings: GoSettings) -> GoArena:
        return GoArena(settings.size, settings.komi)

    def writer(self, settings: GoSettings) -> SgfWriter:
        return SgfWriter(settings.size)

    def read_games(self, data: bytes) -> Iterator[Record | RecordError]:
        return sgf.read_games(data)

    def mix(self, settings: GoSettings) -> dict[str, float]:
        sizes = sorted(settings.mix, key=int)
        return {rules_named(int(size)): settings.mix[size] for size in sizes}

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

    def faults(self, settings: GoSettings, in_use: Set[str]) -> Iterator[str]:
        if settings.planes == "rich":
            return
        if "network.kind=patterns" in in_use:
            yield "A network of patterns reads Go's rich planes. Set game.planes=rich."
        blind = f"game.planes={settings.planes} does not show the network the komi"
        if {"network.counting", "network.ownership"} <= in_use and settings.komi:
            yield f"{blind}, so its count would be wrong. Set network.counting=false."
        if settings.komi_spread:
            yield f"{blind}, so it cannot learn from one that varies. Set komi_spread to 0."
        if settings.handicap_share or settings.fork_share:
            yield f"{blind}, which handicaps and forks vary. Set their shares to 0."
