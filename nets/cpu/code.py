"""Writing LLVM's intermediate code with loops and arrays, and compiling it.

Python here runs once, while the code is written. So `for` repeats instructions, which unrolls a
loop, and `with code.loop(...)` writes a loop that the CPU will run.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from llvmlite import binding, ir

Value: TypeAlias = Any  # the result of an instruction
Type: TypeAlias = Any

BYTE, SHORT, INTEGER, WORD = map(ir.IntType, (8, 16, 32, 64))
FLOAT, POINTER, NOTHING = ir.FloatType(), ir.PointerType(), ir.VoidType()


class Code(ir.IRBuilder):  # type: ignore[misc]
    """The body of a new function."""

    def __init__(self, module: Any, name: str, types: Sequence[Type], result: Type = NOTHING):
        function = ir.Function(module, ir.FunctionType(result, types), name)
        self._variables = ir.IRBuilder(function.append_basic_block())
        super().__init__(function.append_basic_block())
        self._variables.position_before(self._variables.branch(self.block))
        self.arguments = function.args

    @contextmanager
    def loop(self, stop: Value, start: Value = 0, step: int = 1) -> Iterator[Value]:
        """Count as `range` does, but at least once."""
        counter, body = self.variable(word(start)), self.append_basic_block()
        self.branch(body)
        self.position_at_end(body)
        yield (index := counter.read())
        counter.write(following := self.add(index, word(step)))
        self.repeat(body, self.icmp_signed("<", following, word(stop)))

    def repeat(self, body: Any, condition: Value) -> None:
        self.cbranch(condition, body, after := self.append_basic_block())
        self.position_at_end(after)

    def variable(self, value: Value) -> "View":
        """LLVM will keep it in a register if it can."""
        origin = self._variables.alloca(value.type)
        origin.type = POINTER  # which may point at anything
        self.store(value, origin)
        return View(self, origin, value.type, ())

    def array(self, origin: Value, kind: Type, *shape: int) -> "View":
        return View(self, origin, kind, [math.prod(shape[n + 1 :]) for n in range(len(shape))])

    def outside(self, name: str, result: Type, *arguments: Value) -> Value:
        """Call one of LLVM's intrinsics, or a function of the C library."""
        signature = ir.FunctionType(result, [each.type for each in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return self.call(function, arguments)

    def copy(self, source: Value, target: Value, size: int) -> None:
        """Copy `size` bytes, which must be a multiple of 8."""
        chunk = math.gcd(size, 64)
        with self.loop(size, step=chunk) as index:
            piece = self.array(source, BYTE, 1).at(index).read(chunk)
            self.array(target, BYTE, 1).at(index).write(piece)

    def spread(self, value: Value, lanes: int) -> Value:
        """Copy a number into every lane of a vector."""
        first = self.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, word(0))
        return self.shuffle_vector(first, first, zeros(INTEGER, lanes))

    def multiply_add(self, left: Value, right: Value, total: Value) -> Value:
        return self.outside(f"llvm.fma.v{total.type.count}f32", total.type, left, right, total)

    def larger(self, left: Value, right: Value) -> Value:
        """Compare floats by their bits, which is quicker, and right unless both are negative."""
        bits = ir.VectorType(INTEGER, left.type.count)
        both = self.bitcast(left, bits), self.bitcast(right, bits)
        return self.bitcast(self.outside(f"llvm.smax.v{bits.count}i32", bits, *both), left.type)

    def relu(self, vector: Value) -> Value:
        return self.larger(vector, vector.type(None))


class View(NamedTuple):
    """An array in memory, as the code being written sees it."""

    code: Code
    origin: Value
    kind: Type
    strides: Sequence[int]  # in elements

    def at(self, *indices: Value) -> "View":
        """Move the origin along the first axes."""
        code, origin = self.code, self.origin
        for index, stride in zip(indices, self.strides, strict=False):
            offset = word(index * stride) if type(index) is int else code.mul(index, word(stride))
            origin = code.gep(origin, [offset], inbounds=True, source_etype=self.kind)
        return self._replace(origin=origin)

    def row(self, index: Value) -> "View":
        """Take one place along the first axis, which goes."""
        return self.at(index)._replace(strides=self.strides[1:])

    def moved(self, elements: Value) -> "View":
        return self._replace(origin=self._replace(strides=[1]).at(elements).origin)

    def read(self, lanes: int | None = None) -> Value:
        """Load the element at the origin, or a vector that starts there."""
        kind = ir.VectorType(self.kind, lanes) if lanes else self.kind
        return self.code.load(self.origin, align=1, typ=kind)

    def write(self, value: Value) -> None:
        self.code.store(value, self.origin, align=1)


def word(number: Value) -> Value:
    return WORD(number) if isinstance(number, int) else number


def zeros(kind: Type, lanes: int) -> Value:
    return ir.VectorType(kind, lanes)(None)


def prepared(module: Any, features: Sequence[str], triple: str | None = None) -> tuple[Any, Any]:
    """Return a module that is ready to become machine code, and the machine that it is for.

    The loops are already as they should be, so LLVM is asked only to put variables in registers.
    """
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    target = binding.Target.from_triple(triple or binding.get_process_triple())
    machine = target.create_target_machine(
        features=",".join(f"+{each}" for each in features), opt=3, jit=not triple
    )
    parsed = binding.parse_assembly(str(module))
    parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
    parsed.verify()
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.run(parsed, binding.create_pass_builder(machine, binding.PipelineTuningOptions()))
    return parsed, machine


def compiled(module: Any, features: Sequence[str]) -> Any:
    """Return an engine, whose functions last as long as it does."""
    engine = binding.create_mcjit_compiler(*prepared(module, features))
    engine.finalize_object()
    return engine
