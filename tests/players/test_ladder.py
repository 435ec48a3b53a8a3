"""Ladders: their files, choosing a rung, and the bundled ones' promise to stay."""

import hashlib
import json
from itertools import pairwise

import pytest

from board.chess.settings import ChessSettings
from board.go.settings import GoSettings
from infra.errors import UserError
from kosumi.operations.ladder import rated
from kosumi.recipes.assignments import changed
from kosumi.recipes.composing import load_recipe
from nets.file import NetworkFile
from players.ladder.file import FOLDER, Ladder, Mark, Rung, ladder_for, read_ladder
from players.ladder.games import RungGames
from players.matches.gate_player import GatePlayer
from players.model import Model
from tests import tiny

RELEASED = {FOLDER: "8180e81b04d39bbe", FOLDER / "chess": "282c0225b5a4aebb"}
"""Of the bundled ladders' rungs. Stored runs name them in their results, so none may change."""


@pytest.mark.parametrize("folder", RELEASED, ids=["go", "chess"])
def test_the_bundled_rungs_are_small_and_are_those_that_were_released(folder):
    assert sum(path.stat().st_size for path in folder.iterdir()) < 6e6
    digest = hashlib.sha256()
    for ladder in map(read_ladder, sorted(folder.glob("*.json"))):
        for rung in sorted(ladder.rungs, key=lambda rung: rung.name):
            digest.update(
                f"{ladder.game} {rung.name}".encode() + (folder / rung.network).read_bytes()
            )
    assert digest.hexdigest()[:16] == RELEASED[folder]


@pytest.mark.slow
def test_a_chess_network_of_either_planes_can_meet_the_chess_ladder():
    old = load_recipe("chess-records", tiny.SETTINGS)
    assert old.game.planes != load_recipe("chess").game.planes
    games = RungGames(ladder := ladder_for(ChessSettings()))
    untrained = NetworkFile(Model(old).network.random_weights(0), old, 0)
    assert games.at_once(untrained, 2, ladder.rungs[3], 8) < 3


@pytest.mark.parametrize(("size", "widest"), [(9, 350), (13, 450), (19, 550)])
def test_a_bundled_ladder_is_tied_to_gnu_go_and_has_no_wide_gap(size, widest):
    ladder = ladder_for(GoSettings(size=size))
    elos = sorted(rung.elo for rung in ladder.rungs)
    assert max(upper - lower for lower, upper in pairwise(elos)) < widest
    assert [mark.elo for mark in ladder.marks if mark.name == "GNU Go"] == [1800]


@pytest.mark.slow
def test_a_rung_plays_as_it_did_when_it_was_rated():
    """A change to the search or the planes that alters these moves has altered the scale."""
    games = RungGames(ladder := ladder_for(GoSettings(size=9)))
    file = ladder.network("rung-12.safetensors")
    model = Model(changed(file.recipe, ["cpu.kernels=false"]), simulations=32)
    player, board, moves = (
        GatePlayer("a rung", model, games.arena, file.weights),
        games.arena.first,
        [],
    )
    for opening in (20, 42, 57, *[None] * 24):
        moves.append(player.move(board) if opening is None else opening)
        board = board.play(moves[-1])
    assert " ".join(map(str, moves)) == (
        "20 42 57 39 23 58 49 48 59 67 50 56 41 33 32 24 68 66 52 15 43 14 13 22 12 34 5"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_ladder_is_read_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "ours.json").write_text(
        (FOLDER / "go-9x9.json").read_text(), encoding, newline="\r\n"
    )
    assert read_ladder(path).rungs == ladder_for(GoSettings(size=9)).rungs


@pytest.mark.parametrize(
    ("change", "size", "cause"),
    [
        ({"rungs": []}, 9, "is not a ladder: rungs"),
        ({"rungs": [{"network": "a", "simulations": 0}]}, 9, "rungs: 0: simulations"),
        ({}, 13, "is a ladder for 9x9 Go.*not 13x13"),
    ],
)
def test_a_wrong_ladder_is_refused_with_the_cause(tmp_path, change, size, cause):
    facts = json.loads((FOLDER / "go-9x9.json").read_text()) | change
    (path := tmp_path / "ours.json").write_text(json.dumps(facts))
    with pytest.raises(UserError, match=cause):
        ladder_for(GoSettings(size=size), str(path))


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.json")), ids=lambda path: path.stem)
def test_a_bundled_ladders_ratings_are_those_that_its_results_give(path):
    assert rated(ladder := read_ladder(path)) == ladder


def test_a_network_meets_the_near_rungs_that_search_as_much_as_it_does():
    rungs = [Rung("a", 2, 1800), Rung("b", 128, 1900), Rung("c", 128, 1700), Rung("d", 400, 2500)]
    ladder = Ladder("ours", {}, 4, rungs)
    assert ladder.next_rung(1800, 2, {"a at 2": 99}).name == "a at 2"
    assert ladder.next_rung(1800, 400, {"b at 128": 2}).name == "c at 128"
    assert ladder.next_rung(3000, 2, {}).name == "d at 400"


def test_a_champion_past_the_last_rung_of_its_own_search_stays_with_it_while_games_still_tell():
    ladder = Ladder("ours", {}, 4, [Rung("a", 2, 1900), Rung("a", 16, 2100)])
    assert ladder.next_rung(2150, 2, {}).name == "a at 2"
    assert ladder.next_rung(2350, 2, {}).name == "a at 16"


def test_with_variety_a_network_turns_to_other_near_rungs_once_it_has_met_the_likest():
    ladder = Ladder("ours", {}, 4, [Rung("a", 16, 1800), Rung("b", 128, 1900), Rung("c", 16, 2500)])
    assert ladder.next_rung(1800, 16, {"a at 16": 20}, variety=0.1).name == "a at 16"
    assert ladder.next_rung(1800, 16, {"a at 16": 22}, variety=0.1).name == "b at 128"
    assert ladder.next_rung(1800, 16, {"a at 16": 99, "b at 128": 99}, 0.1).name == "a at 16"


def test_a_search_that_has_met_a_stranger_is_not_flattered_by_its_family():
    results = [("Stranger", "a at 2", 200, 400), ("a at 64", "a at 2", 990, 1000)]
    ladder = Ladder("ours", {}, 4, [Rung("a", 2), Rung("a", 64)], [Mark("Stranger", 1800)], results)
    assert rated(ladder).rungs[1].elo > 2500
    results.append(("Stranger", "a at 64", 24, 100))
    assert rated(ladder).rungs[1].elo == pytest.approx(2000, abs=5)


def test_the_gain_from_a_long_search_is_the_same_at_every_strength():
    rungs = [Rung("a", 2, 1000), Rung("b", 2, 1500), Rung("c", 2, 2000)]
    marks = [Mark("", 1300, 50, "a"), Mark("", 2000, 50, "b"), Mark("", 2900, 5000, "c")]
    ladder = Ladder("ours", {}, 4, rungs, marks)
    gains = [ladder.when_playing(elo, 2)[0] - elo for elo in (0, 1000, 1500, 2000)]
    assert gains == pytest.approx([400] * 4, abs=1)
