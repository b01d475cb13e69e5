"""Users' arrays, in the dense form that the reference takes."""

import sys
from typing import Any

import numpy as np

from ._errors import UsageError, unknown
from ._frameworks import DTYPES, Array, torch_to_numpy
from ._spec import Spec

_LAYOUTS = ("bshd", "bhsd", "sbhd", "thd", "bsd")
DTYPE_NAMES = {DTYPES[name]: name for name in ("f64", "f32", "f16", "bf16")}
OUTPUT_NAMES = DTYPE_NAMES | {DTYPES[name]: name for name in ("e4m3", "e5m2")}


def is_torch(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def as_array(value: Any) -> Array:
    return torch_to_numpy(value) if is_torch(value) else np.asarray(value)


def canonical(
    array: Array, name: str, spec: Spec, layout: str, dtypes: dict[Any, str] = DTYPE_NAMES
) -> Array:
    """Dense [batch, tokens, heads, head_dim]."""
    if layout not in _LAYOUTS:
        raise unknown("layout", layout, _LAYOUTS)
    if array.dtype not in dtypes:
        raise UsageError(f"{name} is {array.dtype}; it must be {', '.join(map(str, dtypes))}")
    # These have all of a token's heads in their last axis.
    is_flat = array.ndim == 2 or (layout == "bsd" and array.ndim == 3)
    if is_flat and array.shape[-1] % spec.head_dim == 0:
        rows = array.shape[:-1] if array.ndim == 3 else (1, len(array))
        heads = array.shape[-1] // spec.head_dim
        return np.ascontiguousarray(array).reshape(*rows, heads, spec.head_dim)
    if array.ndim != len(layout) or array.shape[-1] != spec.head_dim:
        raise UsageError(
            f"{name} has shape {list(array.shape)}; layout {layout} needs {len(layout)} axes, "
            f"the last of size head_dim = {spec.head_dim}, or else [tokens, heads * head_dim]"
        )
    if layout == "thd":
        return np.ascontiguousarray(array[None])
    return np.ascontiguousarray(array.transpose([layout.index(axis) for axis in "bshd"]))
