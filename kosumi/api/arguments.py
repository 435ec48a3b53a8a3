"""Checking the types of the API's arguments, so that an error names the one at fault."""

import reprlib
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """What an argument may be, and how a message says that."""

    types: tuple[type, ...]
    description: str


WHOLE = Kind((Integral,), "a whole number")
NUMBER = Kind((Real,), "a number")
TEXT = Kind((str,), "a string")
PATH = Kind((str, PathLike), "a string or a path")
MAPPING = Kind((Mapping,), "a dict")


def optional(kind: Kind) -> Kind:
    return kind._replace(types=(*kind.types, type(None)))


def expect(kind: Kind, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, kind.types):
            raise wrong_type(name, kind.description, value)


def strings(name: str, value: Any, description: str) -> list[str]:
    """Read an argument that must be a list of strings, or any other iterable of them."""
    if not isinstance(value, Iterable) or isinstance(value, Mapping | bytes):
        raise wrong_type(name, description, value)
    items = list(value)
    if wrong := [kind for kind in set(map(type, items)) if not issubclass(kind, str)]:
        raise TypeError(f"{name} must be {description}, but it holds a {wrong[0].__name__}.")
    return items


def allowed_code(allow: Any) -> list[str]:
    names = [allow] if isinstance(allow, str) else allow
    return strings("allow", names, 'a list of strings such as "FILE.py:Name"')


def wrong_type(name: str, description: str, value: object) -> TypeError:
    is_plain = value is None or isinstance(value, str | bytes | Real)
    found = reprlib.repr(value) if is_plain else f"a {type(value).__name__}"
    return TypeError(f"{name} must be {description}, not {found}.")
