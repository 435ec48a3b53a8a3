"""What the server offers a GUI for each kind of player: a name, options, and then an analyst."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import chess

from board.chess.arena import ChessArena
from board.chess.settings import ChessSettings
from infra.errors import UserError
from infra.recipe.search import MOST_SIMULATIONS, USUAL_SIMULATIONS
from kosumi.uci.options import Option
from players.analyst import Analyst
from players.names import BUNDLED_CHESS, AlphaBetaSpec, Effort, NetworkSpec, Spec
from search.alphabeta.book import Book
from search.alphabeta.tablebases.syzygy import Syzygy
from search.alphabeta.techniques import Techniques

if TYPE_CHECKING:
    from players.chess.classical import ClassicalAnalyst
    from players.network import NetworkAnalyst
    from search.alphabeta.tablebases.folder import Tablebases

USUAL_MEGABYTES, MOST_MEGABYTES = 16, 32_768
THREADS = Option("Threads", "spin", 1, 1, 1024, ignored_as="Kosumi searches on one thread")
NOT_ALPHABETA = "only alphabeta uses it"
IGNORED = (
    THREADS,
    Option("Hash", "spin", USUAL_MEGABYTES, 1, MOST_MEGABYTES, ignored_as=NOT_ALPHABETA),
    Option("SyzygyPath", "string", ignored_as=NOT_ALPHABETA),
)


class Offer(NamedTuple):
    """All that the handshake needs, at once, and how to load the rest later."""

    name: str
    options: Sequence[Option]
    load: Callable[[], Analyst[chess.Board]]


def offer_for(
    spec: Spec,
    simulations: int | None = None,
    book: str = "",
    tablebases: str = "",
    syzygy: str = "",
) -> Offer:
    """Raise UserError for a player of another game, or a flag or a path that is no use to it."""
    if spec.game and not isinstance(spec.game, ChessSettings):
        raise UserError(f"{spec.name} plays {spec.game.title}, not chess. Try {BUNDLED_CHESS}.")
    if simulations and not isinstance(spec, NetworkSpec):
        raise UserError("--simulations is for a network. For alphabeta, write alphabeta:DEPTH.")
    if isinstance(spec, AlphaBetaSpec):
        return _classical(spec.depth, book, tablebases, syzygy)
    if book or tablebases or syzygy:
        raise UserError("Only alphabeta uses a book or tablebases. Leave them out.")
    if isinstance(spec, NetworkSpec):
        return _network(spec, simulations or 0)
    return Offer("Kosumi", IGNORED, partial(spec.analyst, ChessArena(), Effort()))


def _network(spec: NetworkSpec, simulations: int) -> Offer:
    def limit(analyst: "NetworkAnalyst[chess.Board]", most: int) -> None:
        analyst.most_simulations = most

    def load() -> Analyst[chess.Board]:
        analyst = spec.analyst(ChessArena(), Effort(simulations or USUAL_SIMULATIONS))
        limit(analyst, simulations)
        return analyst

    option = Option("Simulations", "spin", simulations, 0, MOST_SIMULATIONS, limit)
    return Offer("Kosumi", [option, *IGNORED], load)


def _classical(depth: int | None, book: str, tablebases: str, syzygy: str) -> Offer:
    opened = _book(book), _syzygy(syzygy), _tablebases(tablebases)

    def load() -> Analyst[chess.Board]:
        from players.chess.classical import ClassicalAnalyst

        analyst = ClassicalAnalyst(depth)
        analyst.book, analyst.syzygy, solved = opened
        analyst.use_tablebases(solved)
        return analyst

    def option(
        name: str, default: bool | str, attribute: str, read: Callable[..., object]
    ) -> Option:
        def apply(analyst: "ClassicalAnalyst", value: object) -> None:
            setattr(analyst, attribute, read(value))
            analyst.forget()

        return Option(name, "check" if default is True else "string", default, apply=apply)

    options = [
        THREADS,
        Option("Hash", "spin", USUAL_MEGABYTES, 1, MOST_MEGABYTES, _resize),
        Option("Clear Hash", "button", apply=lambda analyst, _: analyst.forget()),
        option("OwnBook", True, "uses_book", bool),
        option("BookFile", book, "book", _book),
        Option("TablebasePath", "string", tablebases, apply=_use_tablebases),
        option("SyzygyPath", syzygy, "syzygy", _syzygy),
        *map(_switch, Techniques.names()),
    ]
    return Offer("Kosumi alphabeta", options, load)


def _switch(technique: str) -> Option:
    def apply(analyst: "ClassicalAnalyst", is_on: bool) -> None:
        analyst.engine.techniques = replace(analyst.engine.techniques, **{technique: is_on})
        analyst.forget()

    return Option(f"Use {technique.replace('_', ' ').title()}", "check", True, apply=apply)


def _resize(analyst: "ClassicalAnalyst", megabytes: int) -> None:
    try:
        analyst.engine.resize(megabytes)
    except MemoryError:
        raise UserError(f"There is no room for a Hash of {megabytes} MB.") from None
    analyst.forget()


def _use_tablebases(analyst: "ClassicalAnalyst", folder: str) -> None:
    analyst.use_tablebases(_tablebases(folder))


def _book(file: str) -> Book | None:
    return Book(Path(file)) if file else None


def _syzygy(folders: str) -> Syzygy | None:
    return Syzygy(folders) if folders else None


def _tablebases(folder: str) -> "Tablebases | None":
    if not folder:
        return None
    from search.alphabeta.tablebases.folder import Tablebases

    return Tablebases.read(Path(folder))
