"""The example of a game with extra turns, against rules in plain Python."""

import xml.etree.ElementTree as ET

import jax
import numpy as np

from board.drawing import TextDiagram
from board.jitted_arena import JittedArena
from board.records.grid import GridWriter
from examples.kalah import Kalah

RING = [1, 2, 3, 4, 5, 6, 7, 14, 13, 12, 11, 10, 9, 8]  # the points, in the order of sowing


def sow(holes, player, hole):
    """Change the holes, and return the next player."""
    store, in_hand, holes[hole] = 7 * player + 6, holes[hole], 0
    while in_hand:
        if (hole := (hole + 1) % 14) != 19 - store:
            holes[hole], in_hand = holes[hole] + 1, in_hand - 1
    if store - 6 <= hole < store and holes[hole] == 1 and holes[12 - hole]:
        holes[store] += 1 + holes[12 - hole]
        holes[hole] = holes[12 - hole] = 0
    if not any(holes[:6]) or not any(holes[7:13]):
        holes[:] = [*[0] * 6, sum(holes[:7]), *[0] * 6, sum(holes[7:])]
    return player if hole == store else 1 - player


def test_seeds_are_sown_captured_and_counted():
    game, rng, lanes = Kalah(6), np.random.default_rng(0), 100
    state, games = (
        game.start([game.new_setup()] * lanes),
        {n: ([*[6] * 6, 0] * 2, 0) for n in range(lanes)},
    )
    play = jax.jit(game.play)
    look = jax.jit(lambda s: (game.legal(s), game.is_over(s.position), game.result(s.position)))
    while games:
        (legal, over, result), position = jax.device_get((look(state), state.position))
        actions = (legal * (1 + rng.random(legal.shape))).argmax(axis=1)
        for lane, (holes, player) in list(games.items()):
            assert position.seeds[..., lane].ravel().tolist() == holes
            assert over[lane] == (holes[6] + holes[13] == 72)
            if over[lane]:
                assert result.score[lane] == holes[6] - holes[13]
                del games[lane]
                continue
            pits = [RING[hole] for hole in range(7 * player, 7 * player + 6) if holes[hole]]
            assert np.flatnonzero(legal[lane]).tolist() == sorted(pits)
            games[lane] = holes, sow(holes, player, RING.index(actions[lane]))
        state = play(state, actions)


def test_its_cells_show_numbers_and_a_record_says_who_moved():
    arena = JittedArena(Kalah())
    board = arena.play(arena.first, arena.action_named(arena.first, "d1"))
    assert arena.drawn(board).splitlines() == [
        "   a b c d e f g h",
        " 2 0 4 4 4 4 4 4",
        " 1   4 4 0 5 5 5 1",
    ]
    _, *frames = GridWriter(lambda: arena).frames(arena.first.setup, [3, 6, 14])
    assert [(each["last"]["player"], each["to_play"]) for each in frames] == [
        (0, 0),
        (0, 1),
        (1, 0),
    ]
    assert frames[0]["texts"][:8] == ["", "4", "4", "0", "5", "5", "5", "1"]


def test_a_cells_text_stays_text():
    diagram = TextDiagram([["<b>&", "7"]], ["1"], ["a", "b"])
    assert [each.text for each in ET.fromstring(diagram.svg()).findall("{*}text")][-2:] == [
        "<b>&",
        "7",
    ]
    assert diagram.text() == "      a    b\n 1 <b>&    7"
