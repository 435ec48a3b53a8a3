"""Random keys for the search. They are Threefry's, as JAX's own are, but count in 32 bits.

JAX numbers each draw in 64 bits, which a TPU has to emulate.
"""

import math

import jax
import jax.numpy as jnp
from jax.extend import random
from jax.typing import ArrayLike
from jaxtyping import Array, PRNGKeyArray


def _bits(key: Array, width: int, shape: tuple[int, ...]) -> Array:
    assert width == 32
    return random.threefry_2x32(key, jnp.arange(math.prod(shape), dtype=jnp.uint32)).reshape(shape)


def _words(number: ArrayLike) -> Array:
    return jnp.stack([jnp.uint32(2**32 - 1), jnp.uint32(number)])  # never a draw's count


_NARROW = random.define_prng_impl(
    key_shape=(2,),
    seed=_words,
    split=lambda key, shape: _bits(key, 32, (*shape, 2)),
    random_bits=_bits,
    fold_in=lambda key, number: random.threefry_2x32(key, _words(number)),
    name="threefry_in_32_bits",
    tag="fry32",
)


def new_key(seed: ArrayLike) -> PRNGKeyArray:
    return jax.random.key(seed, impl=_NARROW)
