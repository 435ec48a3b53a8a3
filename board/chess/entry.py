"""Chess's entry in the registry. Only its parts need the optional packages."""

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING, Any

from board.arena import Arena
from board.chess.settings import ChessSettings
from board.entry import Entry
from board.errors import RecordError
from board.machine import extras
from board.records.example import Record
from board.records.writer import RecordWriter

if TYPE_CHECKING:
    from board.game import Game


class ChessEntry(Entry[ChessSettings]):
    """Chess, with UCI and PGN."""

    settings, protocol, suffix = ChessSettings, "uci", ".pgn"
    title, usual_analyst = "chess", "alphabeta"
    own_settings = "network.landings", "network.dangers"

    heads = "nets.chess.heads:ChessHeads"
    analyst = "players.chess.network:ChessAnalyst"
    player = "players.kinds:analysing_player"
    page = "kosumi.web.play.chess:ChessTable"

    def game(self, settings: ChessSettings) -> "Game":
        extras.require("chess")
        from board.chess.game import Chess

        return Chess(settings)

    def arena(self, settings: ChessSettings) -> Arena[Any]:
        extras.require("chess")
        from board.chess.arena import ChessArena

        return ChessArena()

    def writer(self, settings: ChessSettings) -> RecordWriter:
        extras.require("chess")
        from board.chess.writer import PgnWriter

        return PgnWriter()

    def read_games(self, data: bytes) -> Iterator[Record | RecordError]:
        extras.require("chess")
        from board.chess import pgn

        return pgn.read_games(data)

    def faults(self, settings: ChessSettings, in_use: Set[str]) -> Iterator[str]:
        if "network.dangers" in in_use and settings.planes != "attacks":
            yield "network.dangers reads chess's planes of attacks. Set game.planes=attacks."
