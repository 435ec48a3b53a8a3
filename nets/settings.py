"""The `[network]` section of a recipe: the architecture that a run begins with."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field


@dataclass(frozen=True)
class NetworkSettings:
    blocks: Annotated[int, Field(ge=1, le=100)] = 3
    """Residual blocks after the first convolution. AlphaGo Zero: 19."""
    channels: Annotated[int, Field(ge=4, le=1024)] = 32
    """Filters in each convolution. AlphaGo Zero: 256."""
    batch_norm: bool = False
    """Normalise after each convolution, or else use pre-activation blocks. AlphaGo Zero: true."""
    global_pooling: bool = True
    """Pool the board in every third block and in the heads. AlphaGo Zero: false, dense heads."""
    ownership: bool = False
    """Add a head that predicts who will own each point."""
    score: bool = False
    """Add a head that predicts the margin of the win."""
    draws: bool = False
    """Predict the chances of a win, a draw and a loss, not only their balance."""
    counting: bool = False
    """With `ownership`: add it up, with the komi, and read the value and score from that too."""
    symmetric: bool = False
    """With `global_pooling` and no `batch_norm`: start with weights that treat symmetries alike."""

    @property
    def is_tied(self) -> bool:
        return self.symmetric and self.global_pooling and not self.batch_norm
