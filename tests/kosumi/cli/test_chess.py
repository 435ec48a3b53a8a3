"""Chess through the same commands and roles as Go."""

import json
import re
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import pytest
from fastapi.testclient import TestClient

from board.chess.actions import action_of
from infra.errors import UserError
from infra.run.layout import Run
from kosumi.runs import planning
from kosumi.runs.status import read_status
from kosumi.web.dashboard.routes import dashboard
from kosumi.web.play import routes
from kosumi.web.play.opponents import Opponents
from players.names import parse
from tests import tiny, uci_engine
from tests.commands import COMMAND, environment, kosumi, training
from tests.tiny import eventually

pytestmark = pytest.mark.slow

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
ROOT = Path(__file__).parents[3]


@pytest.fixture
def network(tmp_path):
    return tiny.chess_network(tmp_path)


def games_in(folder):
    for path in sorted(folder.iterdir()):
        with path.open() as file:
            game = chess.pgn.read_game(file)
        assert not game.errors
        yield game


def test_no_role_and_no_manifest_mentions_chess():
    folders = "actor", "learner", "evaluator", "infra", "k8s", "proto"
    files = [
        p for f in folders for p in (ROOT / f).rglob("*") if p.suffix in (".py", ".yaml", ".proto")
    ]
    files = [path for path in files if path.parent.name != "recipe"]  # which describes settings
    assert len(files) > 50
    assert [path for path in files if "chess" in path.read_text().lower()] == []


def test_a_run_trains_meets_a_yardstick_and_is_exported_and_watched(tmp_path):
    yardstick = "evaluator.yardsticks=[{name='Chance', player='random'}]"
    changes = *tiny.SETTINGS, "game.move_limit=30", "evaluator.gate=off", yardstick
    changes += ("evaluator.ladder=off",)  # whose rungs tests/players/test_ladder.py meets
    run = Run(str(tmp_path / "run"))
    with training(tmp_path, "run", "--recipe=chess", *(f"--set={each}" for each in changes)):
        eventually(lambda: run.exists() and read_status(run)["yardsticks"][0]["games"], 400)
    assert "kosumi uci run" in (tmp_path / "output").read_text()
    status = read_status(run)
    assert status["champion"] > 0
    assert not status["learner"]["refused_by_actor"]

    assert kosumi("export", "run", "--to=games", cwd=tmp_path).returncode == 0
    games = list(games_in(tmp_path / "games"))
    assert len(games) == status["games"]
    for game in games:
        board = game.end().board()
        assert game.headers["Result"] == (board.result() if board.is_checkmate() else "1/2-1/2")
        assert board.ply() == 30 or board.is_checkmate() or board.is_repetition()

    client = TestClient(dashboard([run]), base_url="http://127.0.0.1")
    overview = client.get("/api/runs/0").json()
    assert (overview["sides"], overview["title"][:5]) == (["White", "Black"], "chess")
    shard = client.get(f"/api/runs/0/self-play/{overview['shards'] - 1}").json()["number"]
    first, second, *_ = client.get(f"/api/runs/0/self-play/{shard}/0").json()["positions"]
    assert first["men"] == "RNBQKBNRPPPPPPPP" + "." * 32 + "pppppppprnbqkbnr"
    assert second["men"][second["last"]["squares"][1]] in "PN"
    assert 0 < first["white"] < 1
    assert client.get(f"/api/runs/0/self-play/{shard}/0/file").text.startswith("[Event ")


def test_a_match_pairs_its_openings_and_its_records_bear_the_score_out(tmp_path):
    done = kosumi("match", "alphabeta:2", "random", "--games=4", "--json", "--to", tmp_path)
    games = list(games_in(tmp_path))
    assert json.loads(done.stdout)["points"] == 4
    assert [game.end().board().result() for game in games] == ["1-0", "0-1"] * 2
    assert [game.headers["Result"] for game in games] == ["1-0", "0-1"] * 2
    assert [game.headers["White"] for game in games] == ["alphabeta:2", "random"] * 2
    openings = [list(game.mainline_moves())[:2] for game in games]
    assert openings[0] == openings[1] != openings[2] == openings[3]


def test_a_network_plays_an_outside_engine_to_the_end(network, tmp_path):
    arguments = network, uci_engine.player("behaves"), "--games=2", "--simulations=2", "--json"
    facts = json.loads(kosumi("match", *arguments, "--to", tmp_path / "games").stdout)
    assert (facts["games"], facts["forfeits"]) == (2, [])
    assert all(g.end().board().is_game_over(claim_draw=True) for g in games_in(tmp_path / "games"))


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("dies", "died at go"),
        ("hangs", "did not answer go within 5 s"),
        ("cheats", "a1h8"),
        ("passes", "gave no move"),
    ],
)
def test_an_engine_that_fails_forfeits_and_is_started_again(tmp_path, behaviour, cause):
    name = uci_engine.player(behaviour)
    done = kosumi("match", "random", name, "--games=2", "--timeout=5", "--json", "--to", tmp_path)
    facts = json.loads(done.stdout)
    assert facts["points"] == 2
    assert [each.startswith(name) and cause in each for each in facts["forfeits"]] == [True] * 2
    assert "Traceback" not in done.stderr


def test_players_of_different_games_are_kept_apart(network, tmp_path):
    for arguments, cause in (
        (["match", network, "bundled"], "bundled does not play chess. Write bundled-chess"),
        (["match", "bundled", "alphabeta"], "alphabeta does not play 9x9 Go"),
        (["match", "random", "alphabeta:0"], "has no depth"),
        (["match", "random", "alphabeta", "--size=9"], "are for Go"),
        (["match", "random", "uci:/no/such/engine"], "Cannot start"),
        (["gtp", network], "does not play Go"),
        (["uci", "bundled"], "not chess"),
    ):
        done = kosumi(*arguments, cwd=tmp_path, input="")
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert cause in done.stderr


@pytest.mark.slow
def test_the_bundled_chess_network_mates_a_random_player_with_either_colour(tmp_path):
    done = kosumi("match", "bundled-chess", "random", "--games=2", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["wins"] == 2


def test_a_run_cannot_change_its_game(run):
    with pytest.raises(UserError, match=re.escape('game.name from "go" to "chess"')):
        planning.plan(run.location, "chess", [])


def test_a_network_speaks_uci_and_its_search_finds_a_mate(network):
    with chess.engine.SimpleEngine.popen_uci(
        [*COMMAND, "uci", network], env=environment(), timeout=200
    ) as engine:
        found = engine.analyse(chess.Board(MATE_IN_ONE), chess.engine.Limit(nodes=300))
        assert (found["pv"], found["nodes"]) == ([chess.Move.from_uci("a1a8")], 300)
        assert found["score"].white().mate() == 1
        board, only = chess.Board(), [chess.Move.from_uci("h2h3")]
        assert engine.play(board, chess.engine.Limit(depth=2), root_moves=only).move == only[0]
        for limit in ({"time": 0.05}, {"white_clock": 1, "black_clock": 1}, {"mate": 1}, {}):
            board.push(engine.play(board, chess.engine.Limit(**limit)).move)
        with engine.analysis(board) as analysis:
            assert next(info for info in analysis if "pv" in info)["pv"][0] in board.legal_moves


def test_the_page_plays_reviews_and_refuses(network):
    app = routes.play(Opponents(parse(network)))
    client = TestClient(app, base_url="http://127.0.0.1")

    def ask(route, fen, *actions, **more):
        game = {"fen": fen, "moves": [[0, each] for each in actions]}
        return client.post(f"/api/{route}", json={"game": game, "simulations": 300, **more})

    mate = action_of(chess.Move.from_uci("a1a8"), chess.WHITE)
    assert ask("move", MATE_IN_ONE).json() == {"action": mate}
    assert ask("analysis", MATE_IN_ONE).json()["lines"][0]["vertex"] == "Ra8#"
    mated = ask("analysis", MATE_IN_ONE, mate).json()
    assert mated == {"white": 1, "lines": [], "lead": None, "ownership": []}
    end = ask("position", MATE_IN_ONE, mate).json()
    assert (end["ending"], end["result"], end["check"]) == ("checkmate", "1-0", chess.G8)
    file = ask("record", MATE_IN_ONE, mate, players=['"]\n<b>', "B"], result="1-0").content
    opened = client.post("/api/open", content=file).json()
    assert opened["game"] == {"fen": MATE_IN_ONE, "moves": [[0, mate]]}
    assert opened["players"] == ['"] <b>', "B"]
    assert "has ended" in ask("move", MATE_IN_ONE, mate).json()["detail"]
    assert "Move 1 is illegal" in ask("position", "startpos", mate).json()["detail"]
    assert "4 to 6 fields" in ask("position", "x").json()["detail"]
    assert "move 1. e5" in client.post("/api/open", content=b"1. e5").json()["detail"]


def test_any_player_of_chess_speaks_uci_and_has_the_page():
    for name in ("random", uci_engine.player("behaves")):
        done = kosumi("uci", name, input="position startpos moves e2e4\ngo movetime 50\n")
        assert re.fullmatch(r"bestmove [a-h][78][a-h][56]\n", done.stdout), (
            done.stdout + done.stderr
        )

    opponents = Opponents(parse(uci_engine.player("behaves")))
    client = TestClient(routes.play(opponents), base_url="http://127.0.0.1")
    first = next(iter(chess.Board().legal_moves))
    assert client.post("/api/move", json={"game": {}}).json() == {"action": action_of(first, True)}
    hint = client.post("/api/analysis", json={"game": {"fen": MATE_IN_ONE}}).json()
    assert hint["lines"][0]["vertex"] == "Ra8#"
    opponents.close()
