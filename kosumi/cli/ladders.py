"""`kosumi ladder`: making a fixed Elo scale for a game or a board that has none."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from infra.errors import UserError
from infra.recipe.search import MOST_SIMULATIONS
from infra.text import counted, printable, user_path
from kosumi.cli.options import AllowOption, SizeOption
from kosumi.cli.playing import prepare_to_think

app = typer.Typer()
app.add_typer(commands := typer.Typer(help="Make a fixed Elo scale of your own."), name="ladder")

FileArgument = Annotated[Path, typer.Argument(metavar="FILE.json")]
Games = Annotated[
    int, typer.Option(metavar="N", min=0, max=100_000, help="Games for each such player.")
]


@commands.command()
def choose(
    file: FileArgument,
    players: Annotated[
        list[str], typer.Argument(metavar="PLAYER...", help="Networks, weakest first, or a run.")
    ],
    simulations: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MOST_SIMULATIONS,
            help="Simulations of a rung. By default 2, 8 and 32.",
        ),
    ] = None,
    size: SizeOption = None,
    allowed: AllowOption = None,
) -> None:
    """Begin a ladder: copy the networks of its rungs beside a new file."""
    from kosumi.operations import ladder
    from players.names import network_spec

    specs = list(map(network_spec, players))
    made = ladder.choose(user_path(file), specs, simulations or (2, 8, 32), size)
    rungs = counted(len(made.rungs), "rung")
    print(printable(f"Wrote {file}, with {rungs}. Rate them with `kosumi ladder play`."))


@commands.command()
def play(
    file: FileArgument,
    games: Annotated[
        int, typer.Option(metavar="N", min=0, max=100_000, help="Games between neighbouring rungs.")
    ] = 400,
    outside: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PLAYER", help="Also rate this player. The first is the anchor."),
    ] = None,
    outside_games: Games = 200,
    anchor_elo: Annotated[
        int, typer.Option(metavar="ELO", min=-100_000, max=100_000, help="The anchor's Elo.")
    ] = 1800,
    playing: Annotated[
        list[str] | None,
        typer.Option(metavar="NETWORK", help="Also rate this rung's network as it plays people."),
    ] = None,
    playing_games: Games = 60,
    allowed: AllowOption = None,
) -> None:
    """Play the games that a ladder still lacks, and rate its rungs."""
    prepare_to_think()
    from kosumi.operations.ladder import play_mark, play_rungs
    from players.ladder.file import Mark, read_ladder
    from players.names import NetworkSpec, parse

    ladder = read_ladder(path := user_path(file))
    scores = [play_rungs(path, games)]
    for name, _, player in (each.partition("=") for each in outside or ()):
        if not (name and player):
            raise UserError(f"--outside takes NAME=PLAYER, such as Chance=random, not {name}.")
        (spec := parse(player)).check(ladder.settings)
        scores.append(play_mark(path, Mark(name, anchor_elo), spec, outside_games))
    for network in playing or ():
        if network not in (rung.network for rung in ladder.rungs):
            raise UserError(f"--playing takes a file that {file} names, and not {network}.")
        spec = NetworkSpec(network, ladder.network(network))
        scores.append(play_mark(path, Mark(network=network), spec, playing_games))
    for first, second, points, count in chain(*scores):
        print(printable(f"{first} against {second}: {points:g} of {count}"), flush=True)
    ladder = read_ladder(path)
    rows = [(r.elo, r.error, r.name) for r in ladder.rungs]
    for elo, error, name in sorted(rows + [(m.elo, m.error, m.label) for m in ladder.marks]):
        print(printable(f"{elo:7,.0f} +/- {error:<4,.0f} {name}"))
