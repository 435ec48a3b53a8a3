"""The kinds of CPU that can multiply bytes quickly, and what each one's instruction allows."""

import platform
from functools import cache
from pathlib import Path
from typing import NamedTuple

from llvmlite import binding

CPU_INFO = Path("/proc/cpuinfo")


class Processor(NamedTuple):
    """A set of vector instructions."""

    name: str
    features: tuple[str, ...]  # as LLVM calls them
    lanes: int  # of 32 bits, in a vector
    registers: int
    instruction: str  # which multiplies the four bytes in each lane by four others
    largest_activation: int
    widening: str = ""  # without VNNI that sums only pairs, in 16 bits, and this finishes the sum

    @property
    def sums_in_16_bits(self) -> bool:
        return bool(self.widening)

    def padded(self, channels: int) -> int:
        """Round up to whole vectors, and to a multiple of eight."""
        return channels + -channels % max(self.lanes, 8)


VNNI_512 = Processor(
    "AVX-512 VNNI", ("avx512vnni", "avx512bw", "avx512vl"), 16, 32, "x86.avx512.vpdpbusd.512", 255
)
VNNI_256 = Processor("AVX-VNNI", ("avxvnni", "fma"), 8, 16, "x86.avx512.vpdpbusd.256", 255)
AVX512 = Processor(
    "AVX-512",
    ("avx512bw", "avx512vl"),
    16,
    32,
    "x86.avx512.pmaddubs.w.512",
    127,
    "x86.avx512.pmaddw.d.512",
)
AVX2 = Processor("AVX2", ("avx2", "fma"), 8, 16, "x86.avx2.pmadd.ub.sw", 127, "x86.avx2.pmadd.wd")
ARM = Processor("Arm dot product", ("neon", "dotprod"), 4, 32, "aarch64.neon.sdot.v4i32.v16i8", 127)
PROCESSORS = VNNI_512, VNNI_256, AVX512, AVX2, ARM  # the fastest first


@cache
def available() -> tuple[Processor, ...]:
    """List those that this machine can run."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return (ARM,)  # all of Apple's can, and LLVM does not list their features
    if (platform.system(), platform.machine()) == ("Linux", "aarch64"):
        return (ARM,) if "asimddp" in CPU_INFO.read_text().split() else ()  # LLVM omits it there
    found = binding.get_host_cpu_features()
    return tuple(each for each in PROCESSORS if all(map(found.get, each.features)))


def for_floats(channels: int) -> Processor:
    """Zen 4 works on a wide vector in two halves, so there narrow ones are faster than padding."""
    best = available()[0]
    if best == VNNI_512 and channels % best.lanes and binding.get_host_cpu_name() == "znver4":
        return best._replace(lanes=8, features=(*best.features, "fma"))
    return best
