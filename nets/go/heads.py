"""Go's heads, whose count of the board includes the komi."""

import numpy as np
from jaxtyping import Array, Float

from board.go.planes import PLANES, RICH_BLACK_TO_PLAY, RICH_KOMI
from infra.recipe.network import NetworkSettings
from nets.heads import Heads
from nets.network import Features

USUAL_KOMI = 7.5


class GoHeads(Heads):
    """Only the rich planes show the komi."""

    def tower_planes(self, settings: NetworkSettings, planes: Features) -> Features:
        """With `hide_komi`, show the tower the usual komi in place of the game's own.

        Forks and handicap games are given a komi that makes them close. A tower that sees it learns
        that Black owns about as many points more as the komi, whatever is on the board.
        """
        if not (settings.hide_komi and settings.counting and self.shape.planes == PLANES["rich"]):
            return planes
        black = planes[..., RICH_BLACK_TO_PLAY : RICH_BLACK_TO_PLAY + 1]
        usual = (1 - 2 * black) * USUAL_KOMI / RICH_KOMI.scale
        is_komi = np.float32(np.arange(self.shape.planes) == RICH_KOMI.plane)
        return planes * (1 - is_komi) + usual * is_komi

    def lead(self, owned: Float[Array, "batch points"], planes: Features) -> Float[Array, " batch"]:
        lead = super().lead(owned, planes)
        if self.shape.planes == PLANES["rich"]:
            lead += planes[:, 0, 0, RICH_KOMI.plane] * RICH_KOMI.scale
        return lead
