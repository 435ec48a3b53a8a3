"""Refusing batched searches whose trees cannot fit in this machine's memory. This needs no JAX."""

from infra.errors import UserError
from infra.run.sections import Sections, read_game, read_section
from infra.service.limits import memory_limit
from search.settings import SearchSettings

EDGE_BYTES = 20  # a move's four statistics, and its share of the position
COPIES = 2  # of a tree, as a search starts


def check_trees(
    sections: Sections, lanes: int, match_simulations: int | None = None, processes: int = 1
) -> None:
    """Check an actor's trees on a CPU or, given its simulations, an evaluator's."""
    search = read_section(sections, "search", SearchSettings)
    keys = "search.simulations or actor.lanes" + ", or --actors" * (processes > 1)
    if match_simulations:
        search = search.for_match(match_simulations)
        keys = "evaluator.simulations or evaluator.lanes"
    nodes = processes * lanes * (1 + search.reuse_subtree) * search.simulations
    needed = COPIES * nodes * EDGE_BYTES * read_game(sections).sizes.most_moves
    if needed > (limit := memory_limit()):
        raise UserError(
            f"The search trees need about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{limit / 1e9:.1f} GB here. Lower {keys}."
        )
