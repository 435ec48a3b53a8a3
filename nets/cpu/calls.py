"""Calling generated code from inside a compiled XLA program, on as many threads as XLA has.

The numbers are places, in words, in the structures of XLA's foreign function interface
(xla/ffi/api/c_api.h), which are known to hold for `KNOWN_VERSIONS` of it.
"""

import ctypes
import re
import threading
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import jax
from llvmlite import ir

from nets.cpu.code import BYTE, INTEGER, NOTHING, POINTER, WORD, Code, Value, View, compiled, word

VERSION = 0, 3  # that the handler says it was built for
KNOWN_VERSIONS = "0.3", "0.4", "0.5", "0.6"  # of jaxlib 0.10.0 to 0.12.2
FRAME_EXTENSION, FRAME_API, FRAME_CONTEXT, FRAME_ARGUMENTS, FRAME_RESULTS = 1, 2, 3, 9, 14
EXTENSION_METADATA, METADATA_VERSION = 3, 3
BUFFER_DATA, BUFFER_SHAPE = 3, 5
API_SCHEDULE, API_THREADS = 17, 18

NEXT, DONE, HOLDERS, ITEMS, BUFFERS = range(5)  # the words of a job, which its threads share
ALIGNMENT = 64
PRODUCTS_FOR_A_THREAD = 2e7  # fewer are done before it has woken

_engines: dict[str, Any] = {}
_lock = threading.Lock()


class Kernel(NamedTuple):
    """Code that fills a call's results one *item* at a time, along the first axis of the first."""

    name: str  # which no other code may have
    write: Callable[[Any], Value]  # adds a function to a module, starting with `begin`
    features: Sequence[str]
    scratch: Sequence[int]  # the floats in each array that a thread has to itself, zeros at first
    products: int  # about how many an item takes


@cache
def interface_version() -> str:
    """Read which version this jaxlib has from the header that comes with it."""
    header = Path(jax.ffi.include_dir(), "xla/ffi/api/c_api.h")
    text = header.read_text() if header.is_file() else ""
    return ".".join(re.findall(r"#define XLA_FFI_API_M(?:AJ|IN)OR (\d+)", text)) or "unknown"


def call(kernel: Kernel, results: Sequence[Any], *arguments: Any) -> Sequence[jax.Array]:
    """Run a kernel as a JAX operation. `results` are their shapes and types."""
    if any(each.dtype.itemsize > 4 for each in arguments):
        raise TypeError(f"{kernel.name} would misread an array of 64-bit numbers")
    with _lock:
        if kernel.name not in _engines:
            module = ir.Module()
            _handler(module, kernel, len(arguments), len(results))
            _engines[kernel.name] = engine = compiled(module, kernel.features)
            handler = ctypes.CFUNCTYPE(None)(engine.get_function_address("handler"))
            jax.ffi.register_ffi_target(kernel.name, jax.ffi.pycapsule(handler), platform="cpu")
    return jax.ffi.ffi_call(kernel.name, results)(*arguments)


def begin(
    module: Any, buffers: int, scratch: Sequence[int]
) -> tuple[Code, list[Value], Value, list[Value]]:
    """Start a kernel's function. Also give its arguments and results, its item, and its scratch."""
    code = Code(module, "item", [POINTER, WORD, POINTER])
    table, item, memory = code.arguments
    addresses = [code.array(table, POINTER, 1).at(index).read() for index in range(buffers)]
    arrays = [code.array(memory, BYTE, 1).at(offset).origin for offset in _offsets(scratch)[:-1]]
    return code, addresses, item, arrays


def _offsets(floats: Sequence[int]) -> list[int]:
    return [0, *accumulate(4 * each + -4 * each % ALIGNMENT for each in floats)]


def _handler(module: Any, kernel: Kernel, arguments: int, results: int) -> None:
    """Write what XLA calls. It returns an error, or null."""
    worker, code = _worker(module, kernel), Code(module, "handler", [POINTER], POINTER)
    (frame,), null = code.arguments, POINTER(None)

    def field(structure: Value, *places: int) -> Value:
        for place in places:
            structure = code.array(structure, POINTER, 1).at(place).read()
        return structure

    def ask_xla(place: int, *more: Value) -> Value:
        members = [word(8 * (3 + len(more))), null, field(frame, FRAME_CONTEXT), *more]
        request = code.array(code.variable(ir.ArrayType(WORD, len(members))(None)).origin, WORD, 1)
        for index, member in enumerate(members):
            request.at(index).write(member)
        kind = ir.FunctionType(POINTER, [POINTER]).as_pointer()
        function = code.array(field(frame, FRAME_API), kind, 1).at(place).read()
        return code.call(function, [request.origin])

    with code.if_then(code.icmp_unsigned("!=", field(frame, FRAME_EXTENSION), null)):
        metadata = code.array(field(frame, FRAME_EXTENSION, EXTENSION_METADATA), WORD, 1)
        metadata.at(METADATA_VERSION).write(ir.VectorType(INTEGER, 2)(VERSION))
        code.ret(null)
    threads = code.variable(word(1))
    with code.if_then(
        code.icmp_unsigned("!=", error := ask_xla(API_THREADS, threads.origin), null)
    ):
        code.ret(error)

    items = code.array(field(frame, FRAME_RESULTS, 0, BUFFER_SHAPE), WORD, 1).read()
    worthwhile = code.udiv(items, word(1 + int(PRODUCTS_FOR_A_THREAD / kernel.products)))
    workers = code.outside("llvm.umin.i64", WORD, threads.read(), worthwhile)
    workers = code.outside("llvm.umax.i64", WORD, workers, word(1))
    places = [(FRAME_ARGUMENTS, n) for n in range(arguments)]
    places += [(FRAME_RESULTS, n) for n in range(results)]
    job = code.array(code.outside("calloc", POINTER, word(BUFFERS + len(places)), word(8)), WORD, 1)
    job.at(HOLDERS).write(code.add(workers, word(1)))
    job.at(ITEMS).write(items)
    for index, place in enumerate(places):
        job.at(BUFFERS + index).write(field(frame, *place, BUFFER_DATA))

    with code.if_then(code.icmp_signed(">", workers, word(1))), code.loop(workers, start=1):
        ask_xla(API_SCHEDULE, worker, job.origin)
    # This thread works too, so it waits only for items in hand, and never for a busy pool.
    code.call(worker, [job.origin])
    code.branch(waiting := code.append_basic_block())
    code.position_at_end(waiting)
    done = code.load_atomic(job.at(DONE).origin, "acquire", 8, typ=WORD)
    code.repeat(waiting, code.icmp_signed("<", done, items))
    _let_go(job)
    code.ret(null)


def _worker(module: Any, kernel: Kernel) -> Value:
    """Write `function(job)`, which takes items until none is left."""
    work, code = kernel.write(module), Code(module, "worker", [POINTER])
    job = code.array(code.arguments[0], WORD, 1)
    item = code.variable(_add_to(job.at(NEXT), 1))
    with code.if_then(code.icmp_signed("<", item.read(), items := job.at(ITEMS).read())):
        memory = code.outside(
            "calloc", POINTER, word(_offsets(kernel.scratch)[-1] + ALIGNMENT), word(1)
        )
        end = code.add(code.ptrtoint(memory, WORD), word(ALIGNMENT))
        scratch = code.inttoptr(code.and_(end, word(-ALIGNMENT)), POINTER)
        code.branch(working := code.append_basic_block())
        code.position_at_end(working)
        code.call(work, [job.at(BUFFERS).origin, item.read(), scratch])
        _add_to(job.at(DONE), 1)
        item.write(_add_to(job.at(NEXT), 1))
        code.repeat(working, code.icmp_signed("<", item.read(), items))
        code.outside("free", NOTHING, memory)
    _let_go(job)
    code.ret_void()
    return code.function


def _add_to(counter: View, amount: int) -> Value:
    """Return what it was before."""
    return counter.code.atomic_rmw("add", counter.origin, word(amount), "acq_rel")


def _let_go(job: View) -> None:
    """The last holder frees a job, as a thread may first look at it after the call has ended."""
    with job.code.if_then(job.code.icmp_signed("==", _add_to(job.at(HOLDERS), -1), word(1))):
        job.code.outside("free", NOTHING, job.origin)
