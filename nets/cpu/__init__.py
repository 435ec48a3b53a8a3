"""Convolutions as machine code that LLVM writes for this CPU and this network, when it is needed.

The rest of Kosumi asks `choice`. To play, it gets `network`, which takes weights from `quantise`
and calls the 8-bit `tower`. To train, it gets `byte_training`, which adds the tower's `backward`
pass, or for other architectures the float32 convolution of `float_training`. All are made of
`convolution`. `processors`, `code` and `calls` know about the CPU, LLVM and XLA.
"""
