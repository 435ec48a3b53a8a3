"""The routes of the two pages. tests/browser has the pages themselves."""

import gzip
import shutil
import threading

import pytest
from fastapi.testclient import TestClient
from sgfmill import sgf

from benchmarks.speed.dashboard import build
from board.go.counting import count
from board.go.notation import score_text
from board.go.rulesets import TROMP_TAYLOR
from evaluator.loop import Evaluator
from infra.run.history import Moment
from infra.run.layout import Run
from infra.run.records import read_moves, to_shard
from infra.run.standings import Match
from infra.service.access import Access
from kosumi.web.dashboard import overview
from kosumi.web.dashboard.routes import dashboard
from kosumi.web.play.opponents import Opponents
from kosumi.web.play.routes import play
from players.names import parse
from tests import tiny
from tests.diagrams import SETTLED, goban

HERE = "http://127.0.0.1"


def test_the_dashboard_follows_a_run_in_either_store_and_writes_nothing(location):
    run = tiny.new_run(location)
    watched = Run(location)
    watched.store.poll_seconds = 0
    watched.store.create = watched.store.replace = watched.store.delete = None
    client = TestClient(dashboard([watched]), HERE)
    assert client.get("/api/runs/0").json()["state"] == "starting"
    run.ledger().append(to_shard(records := tiny.games(3)))
    assert client.get("/api/runs/0").json()["games"] == 3

    assert len(client.get("/api/runs/0/self-play/5").json()["games"]) == 3
    positions = client.get("/api/runs/0/self-play/0/1").json()["positions"]
    assert [each["last"]["action"] for each in positions[1:]] == read_moves(
        records[1]
    ).actions.tolist()
    assert 0.9 < sum(share for _, share in positions[-3]["shares"]) < 1.01
    record = sgf.Sgf_game.from_bytes(client.get("/api/runs/0/self-play/0/1/file").content)
    assert len(record.get_main_sequence()) == len(positions)
    for path in ("1", "0/self-play/0/3", "0/gate/7/0", "0/..%2Frecipes/0", "-1"):
        assert client.get(f"/api/runs/{path}").status_code in (404, 422)


@pytest.mark.slow
def test_the_first_games_of_a_match_can_be_replayed_to_their_results(tmp_path):
    run = tiny.new_run(tmp_path, "evaluator.gate=fixed", "evaluator.games=8")
    tiny.publish(run, 0)
    tiny.publish(run, 1, seed=1)
    evaluator = Evaluator(run)
    evaluator.play(evaluator.next_match(), threading.Event())
    client = TestClient(dashboard([run]), HERE)
    games = client.get("/api/runs/0/gate/1").json()["games"]
    assert sorted(game["players"][0] for game in games) == ["network 0"] * 2 + ["network 1"] * 2
    for place, game in enumerate(games):
        replay = client.get(f"/api/runs/0/gate/1/{place}").json()
        *opening, end = (
            replay["positions"][1 : 1 + replay["random_moves"]] + replay["positions"][-1:]
        )
        points = [divmod(each["last"]["action"], 5) for each in opening]
        assert points
        assert {line for point in points for line in point} <= {1, 2, 3}
        board = goban(" ".join(end["stones"]), komi=7.5).with_terms(rules=TROMP_TAYLOR)
        assert score_text(count(board).lead) == game["result"]


def test_the_bytes_of_a_refresh_do_not_grow_with_the_rate_of_games(run, monkeypatch):
    watched, ledger, sizes = Run(run.location), run.ledger(), []
    watched.store.poll_seconds, read = 0, watched.store.read
    monkeypatch.setattr(
        watched.store,
        "read",
        lambda name: sizes.append(len(data := read(name) or b"")) or data or None,
    )
    client = TestClient(dashboard([watched]), HERE)

    def refresh(shards):
        for _ in range(shards):
            ledger.append(to_shard(tiny.games(5, first=ledger.totals.games + 1)))
        counts = {"games": ledger.totals.games, "positions": ledger.totals.positions}
        run.beat("learner", **counts, entries={"games": ledger.length})
        sizes.clear()
        assert client.get("/api/runs/0").json()["games"] == ledger.totals.games
        return sum(sizes)

    refresh(1)
    assert refresh(100) == pytest.approx(refresh(1), abs=20)


def test_a_run_that_takes_anothers_name_is_shown_as_itself(run):
    run.standings().append(Match(1, 0, "gate", 0, (9, 0, 0, 0, 0), "rejected").payload())
    (watched := Run(run.location)).store.poll_seconds = 0
    client = TestClient(dashboard([watched]), HERE)
    old = client.get("/api/runs/0").json()
    shutil.rmtree(run.location)
    assert "There is no run" in client.get("/api/runs/0").json()["detail"]
    tiny.new_run(run.location)
    new = client.get("/api/runs/0").json()
    assert (len(old["matches"]), new["matches"], old["id"] == new["id"]) == (1, [], False)


def test_the_first_games_are_found_past_the_learners_empty_shard(run):
    (ledger := run.ledger()).take_over()
    ledger.append(to_shard(tiny.games(2)))
    found = TestClient(dashboard([run]), HERE).get("/api/runs/0/self-play/0").json()
    assert (found["number"], len(found["games"])) == (1, 2)


def test_a_long_run_is_thinned_but_keeps_its_ends(tmp_path):
    run = build(str(tmp_path), networks=700, shards=3, records=tiny.games(2), recipe="go5")
    facts = TestClient(dashboard([run]), HERE).get("/api/runs/0").json()
    promoted = facts["promoted"]
    assert len(promoted["elo"]) == overview.MOST_POINTS < facts["promotions"]
    assert (promoted["network"][0], promoted["network"][-1]) == (0, facts["champion"])
    assert promoted["seconds"] == sorted(set(promoted["seconds"]))
    assert len(facts["spans"]) < overview.MOST_SPANS


def test_the_runs_time_goes_on_after_its_last_candidate(run):
    run.history().append(Moment(1, seconds=60).payload())
    run.beat("clock", seconds=100)
    assert TestClient(dashboard([run]), HERE).get("/api/runs/0").json()["seconds"] == 100


def test_rates_and_wins_are_taken_over_many_games_though_games_come_in_bursts():
    games = [0, 6, 6, 306, 306, 312]
    moments = [
        Moment(number, 10.0 * number, count, 100 * count, outcomes=(count // 2, 0, count // 2))
        for number, count in enumerate(games)
    ]
    spans = overview._spans(moments)
    assert [each["positions_rate"] for each in spans] == [None, None, 3000, 1500, 1020]
    assert [each["outcomes"][0] for each in spans] == [None, None, 0.5, 0.5, 0.5]


def test_a_page_needs_the_token_or_else_a_loopback_name(run):
    token = "0123456789abcdef"
    guarded = TestClient(dashboard([run], Access(token)), "http://cluster.test")
    assert guarded.get("/").status_code == 401
    assert guarded.get("/api/runs", auth=("me", "wrong")).status_code == 401
    assert guarded.get("/api/runs", auth=("me", token)).json() == [run.location]
    assert TestClient(dashboard([run]), "http://rebound.test").get("/").status_code == 400
    assert TestClient(dashboard([run]), "http://localhost:8600").get("/").status_code == 200
    assert TestClient(dashboard([run])).get("/", headers={"Host": "[::1]:80"}).status_code == 200
    assert guarded.get("/", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert guarded.get("/", headers={"Authorization": "Basic !"}).status_code == 401


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    run = tiny.new_run(tmp_path_factory.mktemp("run"))
    tiny.publish(run, 0)
    tiny.publish(run, 1, seed=1)
    client = TestClient(play(opponents := Opponents(parse(run.location))), HERE)
    client.opponents = opponents
    return client


def test_each_network_of_a_run_can_be_played(board):
    assert board.get("/api/about").json()["networks"] == [0, 1]
    opponents, weights = board.opponents, []
    for number in (0, 1, 0):
        question = {"game": {"komi": 7.5, "moves": [[0, 12]]}, "simulations": 1, "network": number}
        assert board.post("/api/move", json=question).json()["action"] in range(26)
        (analyst,) = (
            each for each in opponents._analysts.values() if each.architecture.blocks == 1
        )
        weights.append(analyst._stored["params"]["stem"]["kernel"].sum())
    assert weights[0] == weights[2] != weights[1]


@pytest.mark.slow
def test_a_hint_is_the_same_whichever_network_and_level_are_played(board):
    game = {"size": 9, "komi": 7.5, "moves": [[0, 40]]}
    first, second = (
        board.post("/api/analysis", json={"game": game, "network": n, "simulations": 1 + n}).json()
        for n in (0, 1)
    )
    assert first == second
    assert sum(line["visits"] for line in first["lines"]) > 100


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"game": {"komi": 0, "moves": [[0, 1], [1, 1]]}}, "Move 2 is illegal"),
        ({"game": {"komi": 0, "moves": [[0, -5]]}}, "off the board"),
        ({"game": {"komi": 0, "black": [25]}}, "The setup is illegal"),
        ({"game": {"komi": 0, "moves": [[0, 25]] * 3001}}, "at most 3000"),
        ({"game": {"komi": 0}, "simulations": 10**6}, "simulations"),
        ({"game": {"komi": 0}, "network": 2}, "no network 2"),
    ],
)
def test_a_bad_or_boundless_request_is_refused_with_its_cause(board, question, cause):
    response = board.post("/api/move", json=question)
    assert response.is_client_error
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "Not valid SGF"), (b"(;SZ[21])", "5 to 19 lines"), (b"(;SZ[5];B[zz])", "move 1")],
)
def test_a_record_that_cannot_be_reviewed_is_refused_with_its_cause(board, data, cause):
    assert cause in opened(board, data)["detail"]


@pytest.mark.slow
def test_a_player_that_can_only_move_has_the_page_with_hints_from_the_bundled_network():
    client = TestClient(play(Opponents(parse("random"))), base_url="http://127.0.0.1")
    question = {"game": {"komi": 7.5}, "simulations": 16}
    assert client.get("/api/about").json()["name"] == "random"
    assert len({client.post("/api/move", json=question).json()["action"] for _ in range(40)}) > 15
    assert client.post("/api/analysis", json=question).json()["lines"][0]["vertex"][1] in "456"


def opened(client, data, name=""):
    headers = {"Content-Type": "application/octet-stream"}
    return client.post("/api/open", params={"name": name}, content=data, headers=headers).json()


@pytest.mark.slow
def test_the_dead_are_found_by_the_best_network_at_hand_whoever_is_played(board):
    settled = goban(SETTLED)
    game = {"size": 9, "komi": 6.5, "black": settled.points_of(0), "white": settled.points_of(1)}
    game |= {"rules": "japanese", "moves": [[0, 81], [1, 81]]}
    found = board.post("/api/count", json={"game": game, "network": 0}).json()
    assert (found["dead"], found["prisoners"], found["result"]) == ([37, 43], [1, 1], "W+2.5")


@pytest.mark.slow
def test_a_packed_collection_is_listed_and_a_review_goes_on_from_where_it_was(board):
    data = gzip.compress(b"(;SZ[5]PB[A];B[cc];W[bb])(;SZ[5];B[zz])(;SZ[9]PB[C];B[aa];W[bb];B[cc])")
    found = opened(board, data, "../../club.SGF.gz")
    assert [game["players"][0] for game in found["games"]] == ["A", "C"]
    assert (len(found["skipped"]), found["game"]["moves"]) == (1, [[0, 12], [1, 6]])

    question = {"record": found["games"][1]["record"], "rules": "korean"}
    first = board.post("/api/review", json=question).json()
    assert (len(first["positions"]), first["terms"]) == (
        4,
        "Korean rules, assumed. Komi 6.5, assumed.",
    )
    analyses = []
    for _ in range(20):
        analyses += board.post("/api/review", json=question | {"known": len(analyses)}).json()[
            "analyses"
        ]
    assert len(analyses) == 4
    assert board.post("/api/review", json=question).json()["analyses"] == analyses
    assert first["credit"] == "Analysed by bundled, at 400 simulations a position."
    whole = board.post("/api/reviewed", json=question).text
    assert (whole.count("SBKV"), whole.count("SBKS"), whole.count(first["credit"])) == (4, 4, 1)

    for komi in range(4):  # which puts that review out of memory
        board.post("/api/review", json={"record": f"(;SZ[9]KM[{komi}])"})
    assert board.post("/api/reviewed", json=question).text == whole


@pytest.mark.slow
def test_a_saved_game_has_its_count_and_a_review_keeps_a_correction_of_it(board):
    settled = goban(SETTLED)
    game = {"size": 9, "komi": 7.5, "black": settled.points_of(0), "white": settled.points_of(1)}
    game["moves"] = [[0, 81], [1, 81]]
    assert "RE[B+1.5]" in board.post("/api/record", json={"game": game}).text
    corrected = board.post("/api/record", json={"game": game, "dead": [43]}).content
    (found,) = opened(board, corrected)["games"]
    review = board.post("/api/reviewed", json={"record": found["record"]}).text
    assert found["result"] == "W+2.5"
    assert "chances: 0%. White leads by 2.5." in review.split(";")[-1]


def test_a_request_is_bounded_whatever_length_it_claims(board):
    headers, game = {"Content-Length": "2", "Transfer-Encoding": "chunked"}, b"(;SZ[5];B[cc])"
    assert board.post("/api/open", content=game.ljust(9 << 20), headers=headers).status_code == 413
    assert board.post("/api/open", content=game.ljust(2 << 20)).status_code == 200
    assert board.post("/api/move", json={"result": " " * (2 << 20)}).status_code == 413
