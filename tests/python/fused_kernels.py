"""The steps of a correct fused kernel, in NumPy."""

import ml_dtypes
import numpy as np
from kernels import rotate


def norm(x, weight, eps, bias=None, kind="rms"):
    x = x.astype(np.float64)
    if kind == "layer":
        x = x - x.mean(-1, keepdims=True)
    axes = (-2, -1) if kind == "rms_token" else -1
    shape = x.shape[-2:] if kind == "rms_token" else -1
    y = x / np.sqrt((x * x).mean(axes, keepdims=True) + eps) * weight.astype(float).reshape(shape)
    return y if bias is None else y + bias.astype(float)


def turned(x, positions, spec):
    return rotate(x.astype(np.float64), positions, spec)


def stored(x, dtype):
    """An 8-bit cast does not saturate by itself."""
    limit = float(ml_dtypes.finfo(dtype).max) if np.dtype(dtype).itemsize == 1 else np.inf
    return np.clip(x, -limit, limit).astype(dtype)


def write(cache, slots, x):
    """To an NHD cache."""
    cache[np.divmod(slots[slots >= 0], cache.shape[1])] = x[slots >= 0]


def quantised(x, dtype):
    """With a dynamic scale for each head."""
    largest = np.abs(x).max(-1, keepdims=True)
    scales = (np.maximum(largest, 1e-10) / float(ml_dtypes.finfo(dtype).max)).astype(np.float32)
    return stored(x / scales, dtype), scales


def attention(q, k, v):
    """Causal, with the queries as the last tokens."""
    k, v = (np.repeat(x.astype(float), q.shape[2] // k.shape[2], axis=2) for x in (k, v))
    scores = np.einsum("bshd,bthd->bhst", q, k) / np.sqrt(q.shape[-1])
    scores = np.where(
        np.tri(q.shape[1], k.shape[1], k.shape[1] - q.shape[1], bool), scores, -np.inf
    )
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
    return np.einsum("bhst,bthd->bshd", weights / weights.sum(-1, keepdims=True), v)
