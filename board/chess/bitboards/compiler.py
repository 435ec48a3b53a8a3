"""Compiling with Numba, around the faults of its cache.

Numba compiles a function again for each mixture of constants and integer widths that it is called
with. That is slow, and it links a recursive function's versions by addresses that are not saved, so
the cached code crashes. Here every integer argument is widened to 64 bits, so there is one version.
A function may call itself, but two may not call each other. Numba cannot always follow `:=`.

Numba's cache also notices edits only in a function's own file, so this module keeps its own.
"""

import contextlib
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, registry, serialize, types

from board.machine.cache import private_cache
from board.machine.files import write_file

Function = TypeVar("Function", bound=Callable[..., Any])

VERSIONS_KEPT = 4  # of each function, for installations that share a home
CHECKSUM_BYTES = hashlib.sha256().digest_size
# Without its runtime Numba cannot allocate, and so spends nothing on counting references.
OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return cast(Function, _Inner(function, {}, OPTIONS | {"no_cpython_wrapper": True}))


def inlined(function: Function) -> Function:
    """As `compiled`, for one that is worth copying into each caller although it is long."""
    options = OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, _Inner(function, {}, options))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls. It is cached with all it calls, and frees the GIL."""
    dispatcher = _Widening(function, {}, OPTIONS | {"nogil": True})
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


class _Widening(registry.CPUDispatcher):
    """A dispatcher that compiles once for integers of every width."""

    _cache: Any
    _compiler: Any

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(_widened(args), kws)

    def fold_argument_types(self, args: Any, kws: Any) -> Any:
        return self._compiler.fold_argument_types(_widened(args), kws)


class _Inner(_Widening):
    """A compiled function that only other compiled functions may call."""

    def __call__(self, *_: Any) -> None:
        raise TypeError(f"{self.py_func.__name__} is not an entry point")


def _widened(arguments: Any) -> tuple[Any, ...]:
    plain = map(types.unliteral, arguments)
    return tuple(types.int64 if isinstance(each, types.Integer) else each for each in plain)


class _Cache(caching.NullCache):
    """One file for each entry point, named after all that its machine code depends on.

    That is every source file under this folder, and under the function's own package of the second
    level, such as `search.alphabeta`. A file appears whole or not at all, so processes may compile
    at once. Without a folder to write in, each one compiles.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        own, depth = Path(inspect.getfile(function)), function.__module__.count(".")
        folders = Path(__file__).parent, own.parents[max(0, depth - 2)]
        sources = [path.read_bytes() for each in folders for path in sorted(each.rglob("*.py"))]
        self._sources = hashlib.sha256(b"".join(sources)).hexdigest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            data = self._path(sig, target_context).read_bytes()
        except OSError:
            return None
        checksum, code = data[:CHECKSUM_BYTES], data[CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(code))

    def save_overload(self, sig: Any, cres: Any) -> None:
        code = serialize.dumps(cres._reduce())
        with contextlib.suppress(OSError):
            path = self._path(sig, cres.target_context)
            write_file(path, hashlib.sha256(code).digest() + code)
            versions = sorted(path.parent.glob(f"{self._name}-*"), key=os.path.getmtime)
            for old in versions[:-VERSIONS_KEPT]:
                old.unlink()

    def _path(self, signature: Any, context: Any) -> Path:
        processor = context.codegen().magic_tuple()
        options = numba.__version__, os.environ.get("NUMBA_BOUNDSCHECK"), sys.version
        key = hashlib.sha256(repr((self._sources, signature, processor, options)).encode())
        if not (folder := private_cache("alphabeta")):
            raise FileNotFoundError("there is no folder for a cache")
        return folder / f"{self._name}-{key.hexdigest()[:32]}"
