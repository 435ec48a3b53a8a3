"""Chess's heads: a policy that weighs where a move lands, and a value that counts dangers."""

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from board.chess import rules
from board.chess.actions import LANDINGS
from board.chess.moves import survey
from board.chess.planes import PLANES, pieces_in
from board.game import Packed
from nets.chess.dangers import dangers
from nets.heads import Heads, Sums
from nets.layers import Layers, by_point, flat, output
from nets.network import Features

LANDING_UNITS, WORTH_UNITS = 16, 4
RULED_OUT = -1e4  # a logit


class ChessHeads(Heads):
    """`network.landings` and `network.dangers` switch their parts on."""

    def point_logits(self, layers: Layers, x: Features, planes: Features) -> Array:
        logits = super().point_logits(layers, x, planes)
        if layers.settings.landings:
            logits += self._landing_logits(layers, x, planes)
        return logits

    def own_sums(self, layers: Layers, x: Features, planes: Features) -> Sums:
        """For each kind of piece, add up its dangers, and what the tower makes of its squares."""
        if not self._reads_dangers(layers):
            return {}
        pieces, ways = dangers(by_point(planes))
        worth = nn.Dense(WORTH_UNITS, name="worth")(by_point(x)) / WORTH_UNITS
        sums = [flat(jnp.einsum("bpk,bpm->bkm", pieces, marks)) for marks in (ways, worth)]
        return {"tally": jnp.hstack(sums) / 2}

    def trained_logits(self, logits: Array, packed: Packed) -> Float[Array, "batch actions"]:
        """With the planes of attacks, spare the network from learning which moves are legal."""
        if not self._has_attacks:
            return logits
        return jnp.where(rules.actions_in(survey(pieces_in(packed)).moves), logits, RULED_OUT)

    @property
    def _has_attacks(self) -> bool:
        return self.shape.planes == PLANES["attacks"]

    def _reads_dangers(self, layers: Layers) -> bool:
        return layers.settings.dangers and self._has_attacks

    def _landing_logits(self, layers: Layers, x: Features, planes: Features) -> Array:
        """Multiply a vector of each move's square by one of where it lands, as attention does.

        A square's own outputs would have to learn apart, for each direction and distance, to take
        a queen, and to see that far. Leela Chess Zero's policy is of this kind.
        """
        squares, marks = by_point(x), by_point(planes)
        queries = output(squares, LANDING_UNITS, "landing_policy")
        keys = nn.Dense(LANDING_UNITS, name="landing_keys")(squares)
        if self._reads_dangers(layers):
            for source, features in (("planes", marks), ("dangers", dangers(marks).ways)):
                queries += 2 * output(features, LANDING_UNITS, f"{source}_policy")
                keys += nn.Dense(LANDING_UNITS, name=f"{source}_keys")(features)
        starts = np.arange(self.shape.points).repeat(self.shape.actions_per_point)
        pairs = flat(jnp.einsum("bsu,blu->bsl", queries, keys)) / LANDING_UNITS**0.5
        return pairs[:, starts * self.shape.points + LANDINGS]
