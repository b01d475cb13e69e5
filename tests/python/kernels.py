"""Correct NumPy RoPE with half pairing, for tests to wrap or to spoil."""

import numpy as np


def apply(x, cos, sin):
    """`cos` and `sin` broadcast against [..., planes]."""
    planes = cos.shape[-1]
    x0, x1 = x[..., :planes].astype(np.float64), x[..., planes : 2 * planes].astype(np.float64)
    y = x.copy()
    y[..., :planes] = x0 * cos - x1 * sin
    y[..., planes : 2 * planes] = x0 * sin + x1 * cos
    return y


def turn(x, angles):
    return apply(x, np.cos(angles, dtype=np.float64), np.sin(angles, dtype=np.float64))


def rotate(x, positions, spec):
    """[batch, tokens, heads, head_dim]."""
    frequencies = spec.base ** (-np.arange(0, spec.rotary_dim, 2) / spec.rotary_dim)
    return turn(x, positions[:, :, None, None] * frequencies)
