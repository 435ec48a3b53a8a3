"""Fixed layouts of memory, which compiled code and Python both read by the names of their fields.

A struct is a NumPy record. Compiled code passes it as one pointer, and checks no index into it.
"""

from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]


class Struct:
    """A record for compiled code. Give a subclass each field as `name: type = field(...)`."""

    @classmethod
    def layout(cls) -> np.dtype[Any]:
        fields = [(name, kind) for name, kind in vars(cls).items() if isinstance(kind, np.dtype)]
        return np.dtype(fields, align=True)

    @classmethod
    def zeros(cls) -> Self:
        return cast(Self, np.zeros(1, cls.layout()).view(np.recarray)[0])


def field(kind: Any = np.int64, *shape: int) -> Any:
    """A number or a struct, or with a shape an array of them."""
    element = kind.layout() if issubclass(kind, Struct) else np.dtype(kind)
    return np.dtype((element, shape)) if shape else element


def _copy(_: Any, source: Any, destination: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        size = context.get_constant(types.int64, source.size)
        cgutils.raw_memcpy(builder, arguments[1], arguments[0], size, 1)

    return (types.void(source, destination), emit) if source == destination else None


copy = cast(Callable[[Struct, Struct], None], intrinsic(_copy))  # the first over the second
