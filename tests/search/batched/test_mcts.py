from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from board.go.notation import action_at, vertex
from infra.recipe.search import SearchSettings
from search.batched.gumbel import Gumbel, halving_plan
from search.batched.mcts import Search
from search.batched.puct import Puct
from search.batched.rule import Root
from search.batched.tree import BARRED, UNEXPANDED, Node
from tests.diagrams import BLACK, GO5, WHITE, jitted, play, position, setup

RULES = ["gumbel", "puct"]


def ignorant(planes):
    return jnp.zeros((len(planes), 26)), jnp.zeros(len(planes))


@cache
def deep_search(rule):
    search = Search(GO5, SearchSettings(rule, simulations=600, considered_moves=26))
    return jax.jit(lambda state: search.run(ignorant, state, search.new_tree(state))[0])


def for_colour(diagram, colour, komi, **details):
    """Give Black's problem to either colour."""
    if colour == WHITE:
        diagram, komi = diagram.translate(str.maketrans("XO", "OX")), -komi
    return position(diagram, to_play=colour, komi=komi, **details)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("colour", [BLACK, WHITE])
def test_it_finds_the_win_that_minimax_proves(rule, colour):
    # Three moves remain. Black is behind, and only one first move leads to a capture.
    diagram = """
        X X X X X
        X X X X X
        X O . O X
        O . X . O
        O O . O O
    """
    state = for_colour(diagram, colour, komi=0.5, move_limit=3)
    winners = [move for move in moves_of(state) if minimax(play(state, move)) < 0]
    assert winners == ["C3"]
    decision = deep_search(rule)(state)
    assert vertex(int(decision.action[0]), 5) in winners
    assert decision.value[0] > 0.5


def moves_of(state):
    return [vertex(action, 5) for action in np.flatnonzero(jitted(GO5.legal)(state)[0])]


def minimax(state):
    """The outcome with perfect play, for the player to move."""
    if GO5.is_over(state.position)[0]:
        outcome = jitted(GO5.result)(state.position).outcome[0]
        return float(outcome) * (1 - 2 * int(state.position.to_play[0]))
    return max(-minimax(play(state, move)) for move in moves_of(state))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.slow
def test_a_pass_is_answered_with_a_pass_only_by_the_winner(rule):
    for komi, passes in ((0.5, True), (30, False)):
        state = play(position("X", to_play=WHITE, komi=komi), "pass")
        assert (deep_search(rule)(state).action[0] == 25) == passes


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_no_output_of_the_network_makes_it_choose_an_illegal_move(rule):
    one = play(position(". X . X . O O X"), "A5 C5")  # B5 is barred only by superko
    state = jax.tree.map(lambda leaf: jnp.repeat(leaf, 8, axis=-1), one)
    legal = np.asarray(GO5.legal(state))
    assert not legal[0, action_at("B5", 5)]
    search = Search(GO5, SearchSettings(rule, simulations=6, reuse_subtree=False))

    @jax.jit
    def decide(logits, value):
        def evaluate(planes):
            return jnp.tile(logits, (len(planes), 1)), jnp.full(len(planes), value)

        return search.run(evaluate, state, search.new_tree(state), jax.random.key(0))[0]

    for wild in (np.nan, np.inf, -np.inf, 3e38):
        for logits in (np.full(26, wild), np.where(legal[0], -wild, wild)):
            decision = decide(logits.astype(np.float32), np.float32(wild))
            assert legal[0, decision.action].all()
            assert not decision.policy[~legal].any()
            np.testing.assert_allclose(decision.policy.sum(axis=1), 1, atol=1e-3)
            assert (np.abs(decision.value) <= 1).all()


def nodes_below(tree, lane, slot):
    children = [child for child in tree.children[lane, slot] if child != UNEXPANDED]
    return [slot, *(node for child in children for node in nodes_below(tree, lane, child))]


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_a_kept_subtree_stays_whole_and_true_to_the_board(rule):
    def opinionated(planes):
        logits = 400 * jnp.sin(jnp.arange(26) * (1 + planes.sum(axis=(1, 2, 3)))[:, None])
        return logits.at[:, 25].set(-999), jnp.sin(logits[:, 1]) / 4

    search = Search(GO5, SearchSettings(rule, simulations=12, considered_moves=2))
    state = GO5.start([setup(". " * lane + "X") for lane in range(20)])
    tree, run, advance = search.new_tree(state), partial(search.run, opinionated), search.advance
    pruned = 0
    for move in range(8):
        decision, tree = jitted(run)(state, tree, jax.random.key(move))
        state, before = jitted(GO5.play)(state, decision.action), jax.device_get(tree)
        tree = jitted(advance)(tree, decision.action)
        after = jax.device_get(tree)
        for lane, root in enumerate(after.root):
            assert root == before.children[lane, before.root[lane], decision.action[lane]]
            assert sorted(after.order[lane]) == list(range(after.capacity))
            kept, all_below = nodes_below(after, lane, root), nodes_below(before, lane, root)
            assert sorted(kept) == sorted(after.order[lane, : after.size[lane]])
            assert len(kept) == min(len(all_below), 12)
            pruned += len(all_below) > 12
            np.testing.assert_array_equal(after.visits[lane, root], before.visits[lane, root])
            chains = state.position.chains[..., lane]
            np.testing.assert_array_equal(after.positions.chains[lane, root], chains)
    assert pruned


def test_sequential_halving_spends_more_on_fewer_moves():
    assert halving_plan(4, 16).tolist() == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]
    assert halving_plan(1, 3).tolist() == [0, 1, 2]


def node(priors, visits, values, value=0.0, rows=1):
    log_prior = [np.log(prior) if prior else BARRED for prior in priors]
    parts = [value], log_prior, visits, np.multiply(visits, values)
    return Node(*(jnp.tile(jnp.array(part, jnp.float32), (rows, 1)) for part in parts))


def test_first_play_urgency_decides_whether_a_new_move_is_tried():
    losing = node([0.9, 0.1], visits=[9, 0], values=[-0.5, 0], value=-0.5)

    def choice(**settings):
        return Puct(SearchSettings(exploration=1, **settings)).below_root(losing)[0]

    assert choice(first_play="parent", first_play_reduction=0.2) == 0
    assert choice(first_play="parent", first_play_reduction=0.0) == 1
    assert choice(first_play="draw", first_play_reduction=0.2) == 1


@pytest.mark.parametrize(
    ("temperature", "move", "share"), [(1, 0, 0.75), (0.5, 0, 0.9), (1, 30, 1)]
)
def test_temperature_draws_early_moves_by_their_visits(temperature, move, share):
    searched = node([0.5, 0.5, 0], visits=[30, 10, 0], values=[0, 0, 0], rows=4000)
    rule = Puct(SearchSettings(temperature=temperature))
    decision = rule.decide(Root(searched, searched.visits, None), jax.random.key(0), move)
    assert np.mean(decision.action == 0) == pytest.approx(share, abs=0.02)


@pytest.mark.slow
def test_dirichlet_noise_has_its_distribution_and_changes_the_first_move():
    fresh = node([0.4, 0.3, 0.3, 0], visits=[0] * 4, values=[0] * 4, rows=4000)
    rule = Puct(SearchSettings(noise_alpha=0.03))
    noise = jax.jit(rule.noise)(jax.random.key(0), fresh.allowed)
    np.testing.assert_allclose(noise.mean(axis=0), [1 / 3, 1 / 3, 1 / 3, 0], atol=0.03)
    assert noise[:, 0].var() == pytest.approx(2 / 9 / 1.09, abs=0.015)
    assert set(rule.at_root(Root(fresh, fresh.visits, noise)).tolist()) == {0, 1, 2}
    assert set(rule.at_root(Root(fresh, fresh.visits, None)).tolist()) == {0}


@pytest.mark.parametrize(("least_range", "gain"), [(0, 5.1), (0.01, 5.1), (0.2, 0.51)])
def test_values_that_barely_differ_move_the_target_less(least_range, gain):
    ones = jnp.ones((1, 2))
    node = Node(jnp.zeros((1, 1)), jnp.log(ones / 2), ones, jnp.array([[0.01, -0.01]]))
    rule = Gumbel(SearchSettings(least_value_range=least_range))
    policy = rule.decide(Root(node, ones, None), None, jnp.zeros(1)).policy[0]
    assert np.log(policy[0] / policy[1]) == pytest.approx(gain, rel=1e-3)


def test_late_in_a_game_the_noise_has_less_say_in_the_move_and_the_same_in_the_target():
    state = jax.tree.map(lambda leaf: jnp.repeat(leaf, 2000, axis=-1), position(""))
    search = Search(GO5, SearchSettings(simulations=2, considered_moves=2, late_noise=0.25))
    logits = jnp.array([1.0, 0, *[-50] * 24])

    @jax.jit
    def decide(move):
        def evaluate(planes):
            return jnp.tile(logits, (len(planes), 1)), jnp.zeros(len(planes))

        return search.run(evaluate, state, search.new_tree(state), jax.random.key(0), move)[0]

    first, late = decide(0), decide(100)
    assert np.mean(first.action == 0).item() == pytest.approx(1 / (1 + np.exp(-1)), abs=0.03)
    assert np.mean(late.action == 0).item() == pytest.approx(1 / (1 + np.exp(-4)), abs=0.01)
    np.testing.assert_array_equal(first.policy, late.policy)


def test_the_chance_of_winning_is_told_apart_from_the_margin():
    def evaluate(planes):
        """Black expects an outcome of 0.6, and a margin of 0.2."""
        for_black = 1 - 2 * (planes[..., :2].sum(axis=(1, 2, 3)) % 2)
        logits = jnp.zeros((len(planes), 26)).at[:, 25].set(-50)
        return logits, for_black * (0.75 * 0.6 + 0.25 * 0.2), for_black * 0.2

    search, state = Search(GO5, SearchSettings(simulations=2, score_weight=0.25)), position("")
    decision, tree = jax.jit(lambda: search.run(evaluate, state, search.new_tree(state)))()
    assert decision.value.item() == pytest.approx(0.5, abs=1e-3)
    assert search.win_value(tree, decision.value).item() == pytest.approx(0.6, abs=1e-3)
