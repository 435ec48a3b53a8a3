"""Giving a node room only for the moves that it has, in a game where most actions are illegal.

Chess has 4,672 actions, and about 30 moves in a position. With statistics for each action, a
search would spend more on its tree than on a small network. So where a game says how many moves a
position can have, a node lists its moves, and has statistics for each *place* in that list.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from board.fusion import materialise

WORD = 32
EMPTY = -1


class Listing(NamedTuple):
    """The moves of a node in each lane. With no list, place and action are the same."""

    actions: Int[Array, "batch places"] | None  # EMPTY after the last

    def marked(self, mask: Bool[Array, "batch actions"]) -> Bool[Array, "batch places"]:
        """Translate the mask that this list was made from."""
        return mask if self.actions is None else self.actions != EMPTY

    def gather(self, by_action: Array, rows: Int[Array, " batch"] | None = None) -> Array:
        """Read each lane's own row, or else these `rows`. Empty places get zero, or False."""
        if self.actions is None:
            return by_action if rows is None else by_action[rows]
        rows = jnp.arange(len(by_action)) if rows is None else rows
        taken = materialise(by_action)[rows[:, None], self.actions]
        return jnp.where(self.actions == EMPTY, jnp.zeros_like(taken), taken)

    def scatter(
        self, by_place: Float[Array, "batch places"], actions: int
    ) -> Float[Array, "batch actions"]:
        if self.actions is None:
            return by_place
        places = jnp.arange(len(by_place))[:, None], self.actions
        by_action = jnp.zeros((len(by_place), actions), by_place.dtype)
        return by_action.at[places].set(by_place, mode="drop", wrap_negative_indices=False)

    def action_at(self, place: Int[Array, " batch"]) -> Int[Array, " batch"]:
        return place if self.actions is None else self.actions[jnp.arange(len(place)), place]

    def place_of(self, action: Int[Array, " batch"]) -> Int[Array, " batch"]:
        return action if self.actions is None else (self.actions == action[:, None]).argmax(axis=1)


def listed(mask: Bool[Array, "batch actions"], places: int | None) -> Listing:
    """List the marked actions in order. Packed 32 to a word, they need no sort and no scatter."""
    if places is None:
        return Listing(None)
    bits = jnp.pad(mask, [(0, 0), (0, -mask.shape[1] % WORD)]).reshape(len(mask), -1, WORD)
    words = materialise(jnp.where(bits, 1 << np.arange(WORD, dtype=np.uint32), 0).sum(axis=2)).T
    lanes, rows = jnp.arange(len(mask)), np.arange(len(words))[:, None]

    def take_lowest(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        place, words, actions = carry
        row = materialise(jnp.where(words != 0, rows, len(words) - 1).min(axis=0))
        word = materialise(words[row, lanes])
        action = WORD * row + lax.population_count(~word & (word - 1)).astype(jnp.int32)
        actions = actions.at[place].set(jnp.where(word != 0, action, EMPTY))
        return place + 1, words.at[row, lanes].set(word & (word - 1)), actions

    most = lax.population_count(words).sum(axis=0).max().astype(jnp.int32)
    start = jnp.int32(0), words, jnp.full((places, len(mask)), EMPTY)
    return Listing(lax.while_loop(lambda carry: carry[0] < most, take_lowest, start)[2].T)
