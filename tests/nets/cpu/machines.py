"""Running generated code for any processor on this one.

Arm's machine code is emulated. Where VNNI is missing, its one instruction is written out.
"""

import ctypes
import os

import numpy as np
import pytest
import unicorn
from llvmlite import binding, ir
from unicorn import arm64_const as arm

from nets.cpu import processors
from nets.cpu.code import compiled, prepared

MEMORY, MOST_INSTRUCTIONS = 1 << 24, 10**9
ONLY_THE_FASTEST = "TESTS_OF_ONE_PROCESSOR"
START, RETURN = 0x1000, 0x100

every_processor = pytest.mark.parametrize(
    "processor", processors.PROCESSORS, ids=lambda each: each.name
)
every_native = pytest.mark.parametrize(
    "processor",
    processors.available()[: 1 if ONLY_THE_FASTEST in os.environ else None],
    ids=lambda each: each.name,
)


def run(processor, write, *arrays):
    """Call the function that `write(module)` adds. It may change the arrays."""
    function = write(module := ir.Module())
    native = processors.available()
    if processor == processors.ARM and processor not in native:
        return _emulate(_arm_code(module), arrays)
    if processor not in native:
        if not native or processor.sums_in_16_bits:
            pytest.skip(f"this CPU has no {processor.name}")
        parsed, machine = prepared(module, processor.features, "x86_64-unknown-linux-gnu")
        assert machine.emit_object(parsed)
        module, processor = without_vnni(module, processor), native[0]
    engine = compiled(module, processor.features)
    kind = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(arrays))
    return kind(engine.get_function_address(function.name))(*(each.ctypes.data for each in arrays))


def without_vnni(module, processor):
    if function := module.globals.get(name := f"llvm.{processor.instruction}"):
        code, (total, unsigned, signed) = (
            ir.IRBuilder(function.append_basic_block()),
            function.args,
        )
        wide = ir.VectorType(ir.IntType(32), 4 * processor.lanes)
        products = code.mul(code.zext(unsigned, wide), code.sext(signed, wide))
        for first in range(4):
            fourths = total.type(list(range(first, wide.count, 4)))
            total = code.add(total, code.shuffle_vector(products, products, fourths))
        code.ret(total)
    return str(module).replace(name, "vnni")


def _arm_code(module):
    parsed, machine = prepared(module, processors.ARM.features, "aarch64-unknown-linux-gnu")
    found = binding.ObjectFileRef.from_data(machine.emit_object(parsed))
    sections = {each.name(): each.data() for each in found.sections()}
    assert b".rela.text" not in sections, "it would have to be linked"
    return sections[b".text"]


def _emulate(code, arrays):
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    cpu.ctl_set_cpu_model(arm.UC_CPU_ARM64_MAX)
    cpu.mem_map(0, MEMORY)
    cpu.mem_write(START, code)
    places = MEMORY // 2 + np.cumsum([0, *(each.nbytes for each in arrays[:-1])])
    for index, (place, array) in enumerate(zip(places.tolist(), arrays, strict=True)):
        cpu.mem_write(place, array.tobytes())
        cpu.reg_write(arm.UC_ARM64_REG_X0 + index, place)
    cpu.reg_write(arm.UC_ARM64_REG_SP, MEMORY // 2)
    cpu.reg_write(arm.UC_ARM64_REG_LR, RETURN)
    cpu.emu_start(START, RETURN, count=MOST_INSTRUCTIONS)
    assert cpu.reg_read(arm.UC_ARM64_REG_PC) == RETURN
    for place, array in zip(places.tolist(), arrays, strict=True):
        array.flat = np.frombuffer(cpu.mem_read(place, array.nbytes), array.dtype)
