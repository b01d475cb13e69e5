"""a jitted JAX kernel, written as Gemma-style models write it"""

from functools import partial

import jax
import jax.numpy as jnp

import ropecheck


# XLA flushes subnormals to zero on the CPU.
@ropecheck.target(
    framework="jax",
    pairing="half",
    dtypes=["f32", "f16", "bf16"],
    precision="f32,flush=true",
    backward="autograd",
)
@partial(jax.jit, static_argnames="spec")
def rope(x: jax.Array, positions: jax.Array, spec: ropecheck.Spec) -> jax.Array:
    timescale = spec.base ** (2 * jnp.arange(spec.head_dim // 2) / spec.head_dim)
    angles = positions[:, :, None, None] / timescale
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    x0, x1 = jnp.split(x.astype(jnp.float32), 2, axis=-1)
    return jnp.concatenate([x0 * cos - x1 * sin, x1 * cos + x0 * sin], axis=-1).astype(x.dtype)
