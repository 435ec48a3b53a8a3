"""An argument of the wrong type is named."""

import re

import numpy as np
import pytest

import kosumi
from kosumi import Go, Position
from tests import tiny

CALLS = [
    ("komi", lambda net, run: kosumi.GoSettings(komi="7")),
    ("position", lambda net, run: net.evaluate([Position.go(5)])),
    ("position", lambda net, run: net.evaluate([["C3"], ["B2"]])),
    ("position", lambda net, run: net.evaluate([12])),
    ("position", lambda net, run: net.planes(None)),
    ("position", lambda net, run: net.analyse(12)),
    ("simulations", lambda net, run: net.analyse([], "400")),
    ("simulations", lambda net, run: net.analyse_many([], 2.5)),
    ("positions", lambda net, run: net.evaluate_many(Position.go(5))),
    ("positions", lambda net, run: net.evaluate_many("C3 B2")),
    ("positions[1]", lambda net, run: net.state([[], None])),
    ("positions", lambda net, run: net.state([])),
    ("weights", lambda net, run: net.predict(None, np.zeros((1, 5, 5, 16)))),
    ("planes", lambda net, run: net.predict(net.weights, Position.go(5))),
    ("planes", lambda net, run: net.predict(net.weights, np.zeros((5, 5, 16)))),
    ("state", lambda net, run: net.search(net.weights, [["C3"]])),
    ("key", lambda net, run: net.search(net.weights, kosumi.State(None, None), 0)),
    ("moves", lambda net, run: Position.go().play(40)),
    ("size", lambda net, run: Position.go("9")),
    ("komi", lambda net, run: Position.go(komi="7.5")),
    ("rules", lambda net, run: Position.go(rules=1)),
    ("black", lambda net, run: Position.go(black=[(2, 2)])),
    ("fen", lambda net, run: Position.chess(["e4"])),
    ("player", lambda net, run: kosumi.load_network(run)),
    ("allow", lambda net, run: kosumi.load_network(allow=None)),
    ("location", lambda net, run: kosumi.open_run(None)),
    ("number", lambda net, run: run.network("best")),
    ("size", lambda net, run: run.batches("all")),
    ("seed", lambda net, run: run.batches(8, seed=0.5)),
    ("second", lambda net, run: kosumi.match(net, run)),
    ("games", lambda net, run: kosumi.match(net, net, games=None)),
    ("komi", lambda net, run: kosumi.match(net, net, komi="7")),
    ("recipe", lambda net, run: kosumi.train(run.location, {"game": {}})),
    ("minutes", lambda net, run: kosumi.train(run.location, minutes="5")),
    ("settings", lambda net, run: kosumi.train(run.location, settings=["actor.lanes=8"])),
    ("settings", lambda net, run: kosumi.train(run.location, settings={"actor.lanes": {8}})),
    ("paths[0]", lambda net, run: kosumi.read_records(["one.sgf"])),
    ("game", lambda net, run: kosumi.check_game(Go)),
]


def test_each_is_named(run):
    tiny.publish(run, 0)
    opened = kosumi.open_run(run.location)
    net = opened.network()
    for name, call in CALLS:
        with pytest.raises((TypeError, kosumi.UserError), match=rf"\b{re.escape(name)} (must|is)"):
            call(net, opened)


def test_numpys_numbers_and_strings_are_taken():
    position = Position.go(np.int64(5), np.float32(0.5)).play(np.array(["C3", "B2"]))
    assert position.moves == ("C3", "B2")
