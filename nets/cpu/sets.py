"""Finding the connected sets that group pooling sums over, by union and find."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int
from llvmlite import ir

from nets.cpu.calls import Kernel, begin, call
from nets.cpu.code import FLOAT, INTEGER, WORD, Code, Value, View, word
from nets.go import groups
from nets.network import Features

STEPS_FOR_A_POINT = 1000  # about as many products as a tower makes in the same time


class Sets(NamedTuple):
    """One partition of one position, as generated code reads it. It is one row of 32-bit words."""

    total: View  # how many sets there are
    numbers: View  # of each point's set
    scales: View  # of each set's sum

    @staticmethod
    def at(code: Code, origin: Value, points: int, partition: Value) -> "Sets":
        row = code.array(origin, INTEGER, 1, row_length(points)).row(partition)
        return Sets(row, row.at(1), row.at(1 + points)._replace(kind=FLOAT))

    def number_of(self, point: Value) -> Value:
        return self.total.code.zext(self.numbers.at(point).read(), WORD)

    def how_many(self) -> Value:
        return self.total.code.zext(self.total.read(), WORD)


def row_length(points: int) -> int:
    return 1 + 2 * points


def sets_of(planes: Features, by_majority: bool) -> Int[Array, "batch partitions row"]:
    batch, height, width, _ = planes.shape
    colours = groups.colourings(planes, by_majority).reshape(-1, height, width)
    bordered = jnp.pad(colours, [(0, 0), (1, 0), (1, 0)], constant_values=-1)
    kernel = Kernel(
        f"kosumi_sets_{height}_{width}",
        partial(_partition, height=height, width=width),
        features=(),
        scratch=[2 * height * width, height * width],
        products=STEPS_FOR_A_POINT * height * width,
    )
    rows = jax.ShapeDtypeStruct((len(colours), row_length(height * width)), jnp.int32)
    return call(kernel, [rows], bordered)[0].reshape(batch, groups.PARTITIONS, -1)


def _partition(module: Any, height: int, width: int) -> Value:
    """Write the function that a `Kernel` needs, for one colouring with a border above and left.

    Each point has a *parent*: an earlier point of its set, or itself if it is the first.
    """
    points = height * width
    code, buffers, item, scratch = begin(module, 2, [2 * points, points])
    colours = code.array(buffers[0], INTEGER, 1, height + 1, width + 1).row(item)
    parents, sizes = code.array(scratch[0], WORD, points), code.array(scratch[1], INTEGER, points)
    with code.loop(height) as row, code.loop(width) as column:
        point, near = code.add(code.mul(row, word(width)), column), colours.at(row, column)
        left, above = code.sub(point, word(1)), code.sub(point, word(width))
        joins_left, joins_above, joins_corner = (
            code.icmp_signed("==", near.at(*step).read(), near.at(1, 1).read())
            for step in ((1, 0), (0, 1), (0, 0))
        )
        parents.at(point).write(
            code.select(joins_above, above, code.select(joins_left, left, point))
        )
        # With the point between them in the same set, the two are joined already.
        with code.if_then(code.and_(code.and_(joins_left, joins_above), code.not_(joins_corner))):
            roots = _root(parents, left), _root(parents, above)
            first = code.outside("llvm.umin.i64", WORD, *roots)
            for each in (*roots, left, above):
                parents.at(each).write(first)

    sets, total = Sets.at(code, buffers[1], points, item), code.variable(INTEGER(0))
    with code.loop(points) as point:
        parent = parents.at(point).read()
        sizes.at(point).write(INTEGER(0))
        sets.numbers.at(point).write(total.read())  # which stands if it is its own parent
        sets.numbers.at(point).write(sets.numbers.at(parent).read())
        is_first = code.icmp_signed("==", parent, point)
        total.write(code.add(total.read(), code.zext(is_first, INTEGER)))
        size = sizes.at(sets.number_of(point))
        size.write(code.add(size.read(), INTEGER(1)))
    sets.total.write(total.read())

    table = ir.GlobalVariable(module, ir.ArrayType(FLOAT, points), "scales")
    table.initializer = table.value_type(groups.scale_of(np.arange(1.0, points + 1)).tolist())
    with code.loop(sets.how_many()) as number:
        size = code.zext(sizes.at(number).read(), WORD)
        scale = code.array(table, FLOAT, points).at(code.sub(size, word(1)))
        sets.scales.at(number).write(scale.read())
    code.ret_void()
    return code.function


def _root(parents: View, point: Value) -> Value:
    code = parents.code
    current, climbing = code.variable(point), code.append_basic_block()
    code.branch(climbing)
    code.position_at_end(climbing)
    child = current.read()
    current.write(parent := parents.at(child).read())
    code.repeat(climbing, code.icmp_signed("!=", parent, child))
    return parent
