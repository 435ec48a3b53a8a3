"""Operations on a bitboard that a processor has instructions for, and Python has no words for."""

from collections.abc import Callable
from typing import Any, cast

from numba.core import cgutils, types
from numba.extending import intrinsic

WIDTH = 64
EVERY_SQUARE = -1


def signed(bitboard: int) -> int:
    """Return the signed 64-bit integer with the same bits."""
    return bitboard - (1 << WIDTH) if bitboard >> (WIDTH - 1) else bitboard


def _unary(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def typed(_: Any, bits: Any) -> Any:
        return types.int64(types.int64), lambda _, llvm, __, given: emit(llvm, *given)

    return cast(Any, intrinsic(typed))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Callable[[int, int], int]:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return types.int64(types.int64, types.int64), lambda _, llvm, __, given: emit(llvm, *given)

    return cast(Any, intrinsic(typed))


bit = _unary(lambda llvm, square: llvm.shl(square.type(1), square))
count = _unary(lambda llvm, bits: llvm.ctpop(bits))
lowest = _unary(lambda llvm, bits: llvm.cttz(bits, cgutils.false_bit))
highest = _unary(
    lambda llvm, bits: llvm.sub(bits.type(WIDTH - 1), llvm.ctlz(bits, cgutils.false_bit))
)
without_lowest = _unary(lambda llvm, bits: llvm.and_(bits, llvm.sub(bits, bits.type(1))))
# Python's own >> would copy the sign bit, h8, and its own - is undefined where it overflows.
shift_down = _binary(lambda llvm, bits, places: llvm.lshr(bits, places))
subtract = _binary(lambda llvm, left, right: llvm.sub(left, right))
