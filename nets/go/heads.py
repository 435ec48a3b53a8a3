"""Go's heads, whose count of the board includes the komi."""

from jaxtyping import Array, Float

from board.go.planes import PLANES, RICH_KOMI
from nets.heads import Heads
from nets.network import Features


class GoHeads(Heads):
    """Only the rich planes show the komi."""

    def lead(self, owned: Float[Array, "batch points"], planes: Features) -> Float[Array, " batch"]:
        lead = super().lead(owned, planes)
        if self.shape.planes == PLANES["rich"]:
            lead += planes[:, 0, 0, RICH_KOMI.plane] * RICH_KOMI.scale
        return lead
