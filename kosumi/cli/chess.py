"""`kosumi uci`, `perft`, `book` and `tablebases`. They need the optional chess packages."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from board.machine import extras
from infra.errors import UserError
from infra.recipe.search import MOST_SIMULATIONS
from infra.text import user_path
from kosumi.cli import INTERRUPTED
from kosumi.cli.options import AllowOption, AnalysisOption, PlayerArgument, spec_of
from kosumi.cli.playing import leave, prepare_to_think

app = typer.Typer()


@app.command()
def uci(
    player: PlayerArgument = "alphabeta",
    simulations: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=MOST_SIMULATIONS, help="The most simulations for a move."
        ),
    ] = None,
    book: Annotated[str, typer.Option(metavar="FILE", help="A Polyglot book.")] = "",
    tablebases: Annotated[
        str, typer.Option(metavar="FOLDER", help="Tablebases from `kosumi tablebases`.")
    ] = "",
    syzygy: Annotated[str, typer.Option(metavar="FOLDER", help="Syzygy tablebases.")] = "",
    assignments: AnalysisOption = None,
    allowed: AllowOption = None,
) -> None:
    """Play chess over the Universal Chess Interface, on standard input and output."""
    extras.require("chess")
    from infra.text import lines_of
    from kosumi.uci.offers import offer_for
    from kosumi.uci.server import UciServer

    prepare_to_think()
    offer = offer_for(spec_of(player, assignments), simulations, book, tablebases, syzygy)
    lines = lines_of(sys.stdin.buffer)
    try:
        UciServer(offer, _send).serve(lines)
    except KeyboardInterrupt:
        leave(INTERRUPTED)
    leave()


def _send(line: str) -> None:
    try:
        sys.stdout.buffer.write(f"{line}\n".encode(errors="replace"))
        sys.stdout.flush()
    except BrokenPipeError:  # the GUI has gone
        os._exit(0)


@app.command()
def perft(
    fen: Annotated[str, typer.Argument(metavar="FEN", help="A quoted position, or startpos.")],
    depth: Annotated[
        int, typer.Argument(metavar="DEPTH", min=0, max=20, help="The depth in plies.")
    ],
) -> None:
    """Count the lines of play from a chess position, for each first move and in total."""
    extras.require("chess")
    from board.chess.bitboards.perft import legal_moves
    from board.chess.bitboards.perft import perft as count_lines
    from board.chess.fen import board_of

    try:
        board = board_of(fen)
    except ValueError as error:
        raise UserError(f"That FEN cannot be used: {error}. Give a legal position.") from None
    # Python cannot interrupt compiled code, and there is nothing here to tidy away.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    total = 0 if depth else 1
    for move in sorted(legal_moves(board), key=str) if depth else []:
        board.push(move)
        print(f"{move}: {(lines := count_lines(board, depth - 1))}", flush=True)
        total += lines
        board.pop()
    print(total)


@app.command()
def book(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="PGN files, folders or archives.")
    ],
    to: Annotated[Path, typer.Option(metavar="BOOK", help="The file to write.")],
    plies: Annotated[
        int, typer.Option(metavar="N", min=1, help="Plies to take from each game.")
    ] = 20,
    fewest_games: Annotated[
        int, typer.Option(metavar="N", min=1, help="Leave out moves that fewer games played.")
    ] = 1,
) -> None:
    """Build a Polyglot opening book from games of chess."""
    extras.require("chess")
    from board.chess.record import Record
    from board.machine.files import write_file
    from infra.text import counted, printable
    from kosumi.operations.records import games_in
    from search.alphabeta.book import ENTRY, Book, BookBuilder

    if not (to := user_path(to)).parent.is_dir() or to.is_dir():
        raise UserError(f"{to} cannot be written. Give a file's name in a folder that exists.")
    if to.exists() and to.stat().st_size:
        try:
            Book(to)
        except UserError:
            raise UserError(f"{to} exists and is not a book. Give another name.") from None
    builder, games = BookBuilder(plies), 0
    for name, number, game in games_in(files):
        if isinstance(game, Record):
            builder.add(game.end, {"white": True, "black": False}.get(game.winner or ""))
            games += 1
        else:
            reason = game if isinstance(game, Exception) else "not chess"
            print(printable(f"Skipped {name}, game {number}: {reason}."), file=sys.stderr)
    if not (data := builder.to_bytes(fewest_games)):
        raise UserError(f"No move of {counted(games, 'game')} qualifies. Give more PGN games.")
    write_file(to, data)
    print(f"Wrote {counted(len(data) // ENTRY.size, 'move')} from {counted(games, 'game')} to {to}")


@app.command()
def tablebases(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write.")],
    endings: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ENDING]...", help="Endings such as KQKR. By default, all 35."),
    ] = None,
) -> None:
    """Solve endings of three and four pieces, and those that they lead to."""
    extras.require("chess")
    from search.alphabeta.tablebases.folder import longest_mate, solve_into
    from search.alphabeta.tablebases.materials import Material, every_material

    wanted = [Material.named(name) for name in endings] if endings else every_material()
    for material, entries in solve_into(user_path(folder), wanted):
        moves = longest_mate(entries)
        print(f"{material}: " + (f"longest mate {moves}" if moves else "no mate"), flush=True)
