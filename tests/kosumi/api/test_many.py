"""Many positions at once, against the same positions one at a time."""

import random
from itertools import count, islice

import jax
import numpy as np
import pytest

import kosumi
from board import outside
from kosumi.recipes.composing import load_recipe
from nets.file import NetworkFile
from players.model import Model
from tests import tiny

pytestmark = pytest.mark.slow
KO = "B1 C1 A2 D2 B3 C3 E5 B2 C2"  # White may not take back at B2


def loaded(file, folder):
    (path := folder / "network.safetensors").write_bytes(file.to_bytes())
    return kosumi.load_network(path)


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    return loaded(tiny.network(), tmp_path_factory.mktemp("many"))


def random_positions(first, games, most_moves):
    rng, positions = random.Random(0), []
    for _ in range(games):
        position = first
        for _ in range(rng.randrange(most_moves)):
            position = position.play([rng.choice(position.legal_moves)])
        positions.append(position)
    return positions


def check_alike(many, singly):
    for found, wanted in zip(many, singly, strict=True):
        assert found.policy == pytest.approx(wanted.policy, abs=1e-5)
        assert list(found.policy.values()) == sorted(found.policy.values(), reverse=True)
        for figure in ("win_rate", "lead", "ownership"):
            assert getattr(found, figure) == pytest.approx(getattr(wanted, figure), abs=1e-4)


def test_lists_of_moves_and_positions_under_any_rules_are_evaluated_in_order(net):
    positions = random_positions(net.position(), 70, 60)
    asked = [KO, "c3 pass", "pass pass", *(list(each.moves) for each in positions), *positions[:5]]
    japanese = kosumi.Position.go(5, rules="japanese", black="B2 D4", to_play="white")
    asked[9:9] = random_positions(japanese, 5, 30)
    check_alike(net.evaluate_many(asked), map(net.evaluate, asked))
    assert "B2" not in next(net.evaluate_many([KO])).policy


def test_positions_are_read_as_they_are_needed_and_a_new_number_compiles_nothing(net, caplog):
    numbers = count()
    assert len(list(islice(net.evaluate_many(["C3"] for _ in numbers), 300))) == 300
    assert next(numbers) < 1000
    net.state(["C3"])
    list(net.analyse_many(["C3"], 16))
    with jax.log_compiles():
        assert len(list(net.evaluate_many([KO] * 77))) == 77
        assert net.state([KO] * 77).position.to_play.tolist() == [1] * 77
        assert len(list(net.analyse_many([KO] * 3, 16))) == 3
    assert "Compiling" not in caplog.text


@pytest.mark.parametrize("moves", ["C3 C3", f"{KO} B2", "C3 Z9"])
def test_a_bad_move_is_named_with_its_place(net, moves):
    for ask in (net.evaluate_many, net.analyse_many, net.state):
        with pytest.raises(kosumi.IllegalMoveError, match=r"In positions\[1\]: Move \d+, '[CBZ]"):
            list(ask(["C3", moves]))


def test_the_batched_search_keeps_to_each_positions_legal_moves(net):
    positions = [net.position(KO), *random_positions(net.position(), 40, 60)]
    for position, lines in zip(positions, net.analyse_many(positions, 16), strict=True):
        assert sum(line.visits for line in lines) == 16
        for line in lines:
            assert line.move in position.legal_moves
            assert position.play(line.variation).moves[len(position.moves)] == line.move


def test_a_game_from_outside_is_evaluated_and_solved(tmp_path):
    outside.allow(name := "examples.connect_four:ConnectFour")
    changes = f"game.name={name}", "network.blocks=1", "network.channels=4", "cpu.kernels=false"
    recipe = load_recipe("pgx", changes)
    net = loaded(NetworkFile(Model(recipe).network.random_weights(0), recipe, 0), tmp_path)
    three, four = "a1 b1 a2 b2 a3 b3", "a1 b1 a2 b2 a3 b3 a4"
    asked = [three, net.position(three), [], four]
    check_alike(net.evaluate_many(asked), map(net.evaluate, asked))
    (best, *_), ended = net.analyse_many([three, four], 128)
    assert (best.variation, best.win_rate, ended) == (["a4"], 1, [])
    assert np.array_equal(net.state([three]).position.discs[:4, 0, 0], [1, 1, 1, 0])
