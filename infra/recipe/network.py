"""The `[network]` section of a recipe: the architecture that a run begins with."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from board.outside import NAME


@dataclass(frozen=True)
class NetworkSettings:
    """A network's kind, size and heads."""

    blocks: Annotated[int, Field(ge=1, le=100)] = 3
    """Residual blocks, or layers in the other kinds of network. AlphaGo Zero: 19."""
    channels: Annotated[int, Field(ge=4, le=1024)] = 32
    """Filters in each convolution, or units in each dense layer. AlphaGo Zero: 256."""
    batch_norm: bool = False
    """Normalise after each convolution, or else use pre-activation blocks. AlphaGo Zero: true."""
    global_pooling: bool = True
    """Pool the board in every third block and in the heads. AlphaGo Zero: false, dense heads."""
    group_pooling: bool = False
    """Go: in every second block, each point also reads the sums over its chain and its group."""
    majority_groups: bool = False
    """With `group_pooling`: an empty point that touches both colours joins the group of the colour
    with more stones beside it."""
    ownership: bool = False
    """Add a head that predicts who will own each point."""
    score: bool = False
    """Add a head that predicts the margin of the win."""
    draws: bool = False
    """Predict the chances of a win, a draw and a loss, not only their balance."""
    counting: bool = False
    """The value and score also read the sum of the ownership and the komi. Needs `ownership`."""
    hide_komi: bool = False
    """Go, with `counting`: only the count reads the komi. The tower is always shown 7.5."""
    landings: bool = False
    """Chess, with `global_pooling`: a move's logit also weighs the square on which it lands."""
    totals: bool = False
    """With `global_pooling`: the value and the score also read the sum of each input plane, such as
    the number of rooks."""
    dangers: bool = False
    """Chess: the heads also read which pieces are in danger. Needs the `attacks` planes."""
    symmetric: bool = False
    """Start with exactly symmetric weights. Needs `global_pooling` and no `batch_norm`."""
    kind: Annotated[str, Field(pattern=f"^(residual|plain|perceptron|patterns|{NAME})$")] = (
        "residual"
    )
    """`residual`, `plain` convolutions, `perceptron`, Go's `patterns`, or `FILE.py:Class`."""
    options: dict[str, Any] = field(default_factory=dict, hash=False)
    """Keyword arguments for a class of your own."""
    towers: Literal[1, 2] = 1
    """With 2, the policy has a network to itself. AlphaGo: 2. AlphaGo Zero: 1."""
    rollouts: bool = False
    """With two towers, also hold a linear policy for playouts. `kosumi alphago` sets this."""
    activation: Literal["relu", "sigmoid"] = "relu"
    """For a plain network or a perceptron."""
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    """For a plain network or a perceptron: the share of outputs that training leaves out."""
    first_kernel: Literal[3, 5, 7] = 3
    """Plain: the width of the first convolution. AlphaGo: 5."""
    max_pooling: bool = False
    """Plain: halve the board's width before the heads, which must then be dense."""

    @property
    def is_outside(self) -> bool:
        return ":" in self.kind

    @property
    def is_one_residual_tower(self) -> bool:
        """Only that can be tied, or grow."""
        return self.kind == "residual" and self.towers == 1

    @property
    def is_tied(self) -> bool:
        can_be = self.is_one_residual_tower and self.global_pooling and not self.batch_norm
        return self.symmetric and can_be

    @property
    def fits_any_board(self) -> bool:
        """A dense layer over the board has weights for each point. Nothing else does."""
        return self.kind == "patterns" or (
            self.global_pooling and self.kind in ("residual", "plain")
        )

    def fault(self) -> str | None:
        """Say which settings do not go together."""
        if self.options and not self.is_outside:
            return "network.options is for a class of your own"
        if self.is_outside and self.towers == 2:
            return "network.towers is for the bundled kinds"
        if self.kind == "residual" and (self.dropout or self.activation != "relu"):
            return "network.dropout and activation are for a plain network or a perceptron"
        if self.kind != "plain" and (self.max_pooling or self.first_kernel != 3):
            return "network.max_pooling and first_kernel are for a plain network"
        for name in ("group_pooling", "hide_komi"):
            if getattr(self, name) and self.kind != "residual":
                return f"network.{name} is for a residual network. Set it to false"
        if self.max_pooling and self.global_pooling:
            return "network.max_pooling needs dense heads. Set network.global_pooling=false"
        if self.ownership and (self.max_pooling or self.kind == "perceptron"):
            return "This network has no output for each point. Set network.ownership=false"
        if self.rollouts and self.towers == 1:
            return "network.rollouts is for a network of two towers"
        return None
