"""A game from outside, on its plain board."""

import os
import re

import numpy as np
from playwright.sync_api import expect

from board.outside import ALLOWED
from infra.run.records import to_shard
from infra.stubs.selfplay_pb2 import ENDING_RULES
from kosumi.runs import planning
from nets.file import NetworkFile
from players.model import Model
from players.selfplay.recorder import Recorder, targets_of
from tests import games

GAME, KALAH = "examples.connect_four:ConnectFour", "examples.kalah:Kalah"
WITH_A_PASS = f"{games.__file__}:PassingFour"


def new_run(folder, game=GAME):
    changes = [f"game.name={game}", "network.blocks=1", "network.channels=8"]
    planning.carry_out(plan := planning.plan(str(folder), "pgx", changes))
    recipe = plan.revision.recipe
    file = NetworkFile(Model(recipe).network.random_weights(0), recipe, 0)
    plan.run.store.create(plan.run.network_name(0), file.to_bytes())
    return plan.run


def test_it_is_played_to_the_end_on_a_phone_with_a_reload(page, serving, tmp_path):
    page.set_viewport_size({"width": 390, "height": 780})
    with serving(
        "play", new_run(tmp_path).location, "--allow", GAME, "--listen=127.0.0.1:0"
    ) as url:
        page.goto(url)
        page.get_by_role("button", name="d1", exact=True).click()
        expect(page.locator("#board .stone")).to_have_count(2)
        page.reload()
        expect(page.locator("#board .stone")).to_have_count(2)
        assert page.locator("#board svg").bounding_box()["width"] <= 390
        for stones in range(2, 42, 2):
            expect(page.locator("#status")).to_contain_text(re.compile("Your move|win|draw"))
            if "Your move" not in page.locator("#status").inner_text():
                break
            page.locator("#board .open").first.click()
            expect(page.locator("#board .stone").nth(stones)).to_be_attached()
        expect(page.locator("#status")).to_contain_text(re.compile("win|draw"))


def test_kalah_shows_numbers_and_is_played_by_keyboard_with_an_extra_turn(page, serving, tmp_path):
    with serving("play", new_run(tmp_path, KALAH).location, "--listen=127.0.0.1:0") as url:
        page.goto(url)
        expect(page.locator("#board .open")).to_have_count(6)
        expect(page.locator("#board .cell")).to_have_text([*"4444440", *"0444444"])
        page.keyboard.press("Tab")  # so that the focus is the keyboard's
        page.locator("#board").focus()
        for key in ("ArrowUp", "Enter", "ArrowDown", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)  # Enter does nothing on the opponent's pit
        expect(page.locator("#pointed")).to_have_text("d1, 4")
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_have_text("Your move again")
        expect(page.locator("#board .cell")).to_have_text([*"4405551", *"0444444"])
        expect(page.locator("#detail")).to_have_text("First played d1.")


def test_the_pass_button_is_clear_of_the_board(page, serving, tmp_path):
    with serving("play", new_run(tmp_path, WITH_A_PASS).location, "--listen=127.0.0.1:0") as url:
        page.goto(url)
        expect(button := page.get_by_role("button", name="pass", exact=True)).to_be_visible()
        for width, start, length in ((1280, "x", "width"), (390, "y", "height")):
            page.set_viewport_size({"width": width, "height": 780})
            own, board = button.bounding_box(), page.locator("#board svg").bounding_box()
            assert own[start] > board[start] + board[length]
        button.click()
        expect(page.locator("#played")).to_contain_text("1. pass")


def test_the_dashboard_draws_it_only_if_it_is_allowed(page, serving, tmp_path):
    run, recorder = new_run(tmp_path), Recorder("", may_resign=False)
    for action in (0, 1, 7, 8, 14, 15, 21):
        recorder.add(action, 0, 8, 0.5, *targets_of(np.eye(1, 42, action)))
    record = recorder.record(rules="connect-four-6x7", ending=ENDING_RULES, outcome=1, sequence=1)
    run.ledger().append(to_shard([record]))
    with serving(
        "dashboard", run.location, "--listen=127.0.0.1:0"
    ) as url:  # which planning allowed
        page.goto(url)
        expect(page.locator("#games")).to_be_visible()
        page.get_by_role("button", name="Last move").click()
        expect(page.locator("#board .stone")).to_have_count(7)
        expect(page.locator("#caption")).to_contain_text("a4")
    del os.environ[ALLOWED]
    with serving("dashboard", run.location, "--listen=127.0.0.1:0") as url:
        page.goto(url)
        expect(page.locator("#board")).to_contain_text("name its class with --allow")
        page.get_by_role("button", name="Forward").click()
        expect(page.locator("#caption")).to_have_text("Move 1 of 7: 0.")
