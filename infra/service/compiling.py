"""Keeping down what compiling costs a machine that runs several roles."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import jax
from filelock import FileLock, Timeout

COMPILED = "/jax/core/compile/backend_compile_duration"
LONG_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60  # for another process, which may be paused


@cache
def free_memory_after_compiling() -> None:
    """LLVM uses hundreds of megabytes for a moment, and glibc keeps them unless it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):

        def listen(event: str, duration_secs: float, **_: str | int) -> None:
            if event == COMPILED and duration_secs > LONG_SECONDS:
                trim(0)

        jax.monitoring.register_event_duration_secs_listener(listen)


@contextmanager
def one_compiling_for_all() -> Iterator[None]:
    """Of the processes that share a cache, the first compiles. The rest wait, and find it there."""
    with ExitStack() as stack:
        if folder := os.environ.get("JAX_COMPILATION_CACHE_DIR"):
            lock = FileLock(Path(folder) / "compiling.lock")
            with suppress(OSError):  # a cache that cannot be written, or the end of the wait
                try:
                    stack.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    lock.acquire(LONGEST_WAIT_SECONDS)
                    lock.release()
        yield
