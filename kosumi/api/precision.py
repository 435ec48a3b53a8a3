"""Kosumi computes in 32 bits, even in a program that has JAX's 64-bit numbers switched on."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import ParamSpec, TypeVar

import jax

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def in_32_bits(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    @wraps(function)
    def narrow(*arguments: Arguments.args, **named: Arguments.kwargs) -> Answer:
        with jax.enable_x64(False):
            return function(*arguments, **named)

    return narrow


def each_in_32_bits(items: Iterator[Answer]) -> Iterator[Answer]:
    """The caller's own code runs between the items, with the caller's own setting."""
    return iter(in_32_bits(items.__next__), None)
