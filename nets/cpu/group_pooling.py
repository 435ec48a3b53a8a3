"""Group pooling for one position, in float32, forwards and backwards.

A board has far fewer sets than points, so the dense layer is applied once to each set's sum. Its
result is then handed to all of the set's points. The backward pass is the same two steps, with the
matrices transposed.
"""

from typing import Any, NamedTuple

from nets.cpu.code import FLOAT, POINTER, Code, Value, View, zeros
from nets.cpu.convolution import add_dot_products, new_tile, vectors_in_tile
from nets.cpu.processors import Processor
from nets.cpu.sets import Sets
from nets.go.groups import PARTITIONS

TILE_ROWS = 4  # sets, or input channels, that a product takes at a time


class GroupPooling(NamedTuple):
    """The code for one size of layer. A layer is [points, channels] floats."""

    processor: Processor
    points: int
    channels: int  # in whole vectors

    @property
    def sums_shape(self) -> tuple[int, int, int]:
        """There may be a set for each point, and a tile may run on past the last."""
        return PARTITIONS, self.points + TILE_ROWS, self.channels

    @property
    def _vectors(self) -> int:
        return vectors_in_tile(self.processor, self.channels)

    @property
    def _chunk(self) -> int:
        return self._vectors * self.processor.lanes

    def summing(self, module: Any, relu: bool) -> Value:
        """Write `function(layer, sets, sums)`, which adds the layer or its ReLU up by sets."""
        code, chunk = Code(module, "sum_sets", [POINTER] * 3), self._chunk
        layer, partitions = self._layer(code, 0), self._partitions(code, 1)
        sums = code.array(code.arguments[2], FLOAT, *self.sums_shape)
        for side, sets in enumerate(partitions):
            with (
                code.loop(sets.how_many(), step=TILE_ROWS) as number,
                code.loop(TILE_ROWS * self.channels, step=chunk) as index,
            ):
                sums.at(side, number, index).write(zeros(FLOAT, chunk))
        with code.loop(self.points) as point, code.loop(self.channels, step=chunk) as first:
            values = layer.at(point, first).read(chunk)
            if relu:
                values = code.relu(values)
            for side, sets in enumerate(partitions):
                total = sums.at(side, sets.number_of(point), first)
                total.write(code.fadd(total.read(chunk), values))
        code.ret_void()
        return code.function

    def handing_out(self, module: Any) -> Value:
        """Write `function(sums, sets, matrices, products, layer)`, which adds to the layer.

        It leaves `sums` scaled. `products` is scratch memory of the same shape.
        """
        code, chunk = Code(module, "hand_out", [POINTER] * 5), self._chunk
        sums, products = (code.array(code.arguments[n], FLOAT, *self.sums_shape) for n in (0, 3))
        matrices = code.array(code.arguments[2], FLOAT, PARTITIONS, self.channels, self.channels)
        with code.loop(PARTITIONS) as side:
            sets = Sets.at(code, code.arguments[1], self.points, side)
            with (
                code.loop(sets.how_many()) as number,
                code.loop(self.channels, step=chunk) as first,
            ):
                total, scale = sums.at(side, number, first), sets.scales.at(number).read()
                total.write(code.fmul(total.read(chunk), code.spread(scale, chunk)))
            with (
                code.loop(sets.how_many(), step=TILE_ROWS) as number,
                code.loop(self.channels, step=chunk) as first,
            ):
                rows, matrix = sums.row(side).row(number), matrices.row(side).at(0, first)
                target = products.row(side).at(number, first)
                self._multiply(rows, self.channels, matrix, self.channels, target, adds=False)

        layer, partitions = self._layer(code, 4), self._partitions(code, 1)
        with code.loop(self.points) as point, code.loop(self.channels, step=chunk) as first:
            values = layer.at(point, first).read(chunk)
            for side, sets in enumerate(partitions):
                product = products.at(side, sets.number_of(point), first)
                values = code.fadd(values, product.read(chunk))
            layer.at(point, first).write(values)
        code.ret_void()
        return code.function

    def matrix_gradient(self, module: Any) -> Value:
        """Write `function(scaled_sums, slope_sums, sets, gradient)`, which adds to the gradient."""
        code, channels = Code(module, "group_gradient", [POINTER] * 4), self.channels
        sums, slopes = (code.array(each, FLOAT, *self.sums_shape) for each in code.arguments[:2])
        gradient = code.array(code.arguments[3], FLOAT, PARTITIONS, channels, channels)
        with (
            code.loop(PARTITIONS) as side,
            code.loop(channels, step=TILE_ROWS) as channel,
            code.loop(channels, step=self._chunk) as first,
        ):
            count = Sets.at(code, code.arguments[2], self.points, side).how_many()
            inputs, outputs = sums.row(side).at(0, channel), slopes.row(side).at(0, first)
            target = gradient.row(side).at(channel, first)
            self._multiply(inputs, 1, outputs, count, target, adds=True)
        code.ret_void()
        return code.function

    def _multiply(
        self, left: View, apart: int, right: View, length: Value, target: View, adds: bool
    ) -> None:
        """Make one tile of a product of matrices. The rows of `left` are `apart` floats apart."""
        code, lanes = left.code, self.processor.lanes
        tile = new_tile(code, zeros(FLOAT, lanes), TILE_ROWS, self._vectors, lanes)
        add_dot_products(self.processor, tile, left, apart, right, length, run=1)
        for place, held in tile.items():
            total = code.fadd(held.read(), target.at(*place).read(lanes)) if adds else held.read()
            target.at(*place).write(total)

    def _layer(self, code: Code, argument: int) -> View:
        return code.array(code.arguments[argument], FLOAT, self.points, self.channels)

    def _partitions(self, code: Code, argument: int) -> list[Sets]:
        origin = code.arguments[argument]
        return [Sets.at(code, origin, self.points, side) for side in range(PARTITIONS)]
