"""A NumPy kernel. The parameter names say what it is given, and so what it is judged on."""

import numpy as np

import ropecheck


@ropecheck.target(framework="numpy", pairing="half", dtypes=["f32", "f16"])
def rope(x: np.ndarray, positions: np.ndarray, spec: ropecheck.Spec) -> np.ndarray:
    """x is [batch, tokens, heads, head_dim], and positions is [batch, tokens]."""
    exponents = np.arange(0, spec.head_dim, 2) / spec.head_dim
    angles = positions[:, :, None, None] * spec.base**-exponents
    x0, x1 = np.split(x, 2, axis=-1)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.concatenate([x0 * cos - x1 * sin, x0 * sin + x1 * cos], axis=-1).astype(x.dtype)
