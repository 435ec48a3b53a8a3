"""Refusing batched searches whose trees cannot fit in this machine's memory. This needs no JAX."""

from infra.errors import UserError
from infra.recipe.recipe import Recipe
from infra.service.limits import memory_limit

EDGE_BYTES = 20  # a move's four statistics, and its share of the position
COPIES = 2  # of a tree, as a search starts


def check_trees(
    recipe: Recipe, lanes: int, match_simulations: int | None = None, processes: int = 1
) -> None:
    """Check an actor's trees on a CPU or, given its simulations, an evaluator's."""
    search = recipe.search
    keys = "search.simulations or actor.lanes"
    if processes > 1:
        keys += ", or --actors"
    if match_simulations:
        search = search.for_match(match_simulations)
        keys = "evaluator.simulations or evaluator.lanes"
    nodes = processes * lanes * (1 + search.reuse_subtree) * search.simulations
    needed = COPIES * nodes * EDGE_BYTES * recipe.game.sizes.most_moves
    if needed > (limit := memory_limit()):
        raise UserError(
            f"The search trees need about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{limit / 1e9:.1f} GB here. Lower {keys}."
        )
