"""The fused steps that `reference` and `assert_close` are told of."""

import json
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypedDict

import numpy as np

from ._arrays import as_array
from ._errors import UsageError, unknown
from ._frameworks import Array

# The axes of a cache of keys: block, token, head, and the channels, which may be in tiles.
_CACHE_AXES = {"nhd": "bthd", "hnd": "bhtd", "flat": "bd", "mla": "btd"}
_CACHE_AXES |= {"tiled": "bhdtx", "shuffled": "bhdtx"}
_MOST_SCORES = 2**22


class NormArguments(TypedDict, total=False):
    norm: str | None
    eps: float
    weight: Any
    bias: Any
    norm_weight: str
    norm_order: str


class ReferenceArguments(NormArguments, total=False):
    k: Any
    v: Any
    k_weight: Any
    k_bias: Any


class FusedArguments(ReferenceArguments, total=False):
    cache_layout: str | None
    slots: Any
    cache_before: Any
    scales: Any
    scale_group: int
    scale_power_of_two: bool
    scale_floor: float


_NEEDS = {
    **dict.fromkeys(("eps", "weight", "bias", "norm_weight", "norm_order"), ("norm",)),
    **dict.fromkeys(("k_weight", "k_bias"), ("norm", "k")),
    **dict.fromkeys(("slots", "cache_before"), ("cache_layout",)),
    **dict.fromkeys(("scale_group", "scale_power_of_two", "scale_floor"), ("scales",)),
    **{"norm": ("eps",), "cache_layout": ("slots",), "k": ("v",), "v": ("k",)},
}


_VALUES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "eps": ("a number from 0 to 1", lambda x: isinstance(x, Real) and 0 <= float(x) <= 1),
    "scale_floor": ("above 0 and at most 1", lambda x: isinstance(x, Real) and 0 < float(x) <= 1),
    "scale_group": ("a count of channels", lambda x: isinstance(x, Integral) and int(x) >= 0),
    "cache_layout": ("a name", lambda x: isinstance(x, str)),
}


def checked(arguments: dict[str, Any], known: type) -> dict[str, Any]:
    """Those that are not None, if they go together."""
    given = {name: value for name, value in arguments.items() if value is not None}
    for name in arguments:
        if name not in known.__annotations__:
            raise TypeError(str(unknown("keyword argument", name, known.__annotations__)))
        if name in given and (
            missing := [need for need in _NEEDS.get(name, ()) if need not in given]
        ):
            raise UsageError(f"{name}= needs {missing[0]}= too")
    for name, (words, is_valid) in _VALUES.items():
        if name in given and not is_valid(given[name]):
            raise UsageError(f"{name} is {given[name]!r}; it must be {words}")
    if "k" in given and given.keys() & {"cache_layout", "scales"}:
        raise UsageError("with k and v, y is attention's result, which has no cache and no scales")
    return given


def norm_of(given: dict[str, Any], prefix: str = "") -> bytes | None:
    """As JSON. The keys of attention have the prefix "k_"."""
    if "norm" not in given:
        return None
    fields = {name: given[name] for name in ("norm", "norm_weight", "norm_order") if name in given}
    for name in ("weight", "bias"):
        if prefix + name in given:
            values = as_array(given[prefix + name]).astype(np.float64).ravel()
            if not np.isfinite(values).all():
                raise UsageError(f"{prefix}{name} holds NaN or Inf")
            fields[name] = values.tolist()
        elif name in given:
            raise UsageError(f"k is normed too, and needs k_{name}=")
    return json.dumps(fields | {"eps": float(given["eps"])}).encode()


def check_attention(q: Array, k: Array, v: Array) -> None:
    """Each is [batch, tokens, heads, head_dim]."""
    shapes = ", ".join(str(list(each.shape)) for each in (q, k, v))
    is_grouped = k.shape[2] > 0 and q.shape[2] % k.shape[2] == 0
    if v.shape != k.shape or len(k) != len(q) or k.shape[1] < q.shape[1] or not is_grouped:
        raise UsageError(
            f"as [batch, tokens, heads, head_dim], x, k and v are {shapes}; k and v must be alike, "
            "with x's batch, at least its tokens, and a divisor of its heads"
        )
    if not q.dtype == k.dtype == v.dtype:
        raise UsageError(f"x, k and v are {q.dtype}, {k.dtype} and {v.dtype}; they must be alike")
    if (scores := q[..., 0].size * k.shape[1]) > _MOST_SCORES:
        raise UsageError(
            f"this attention has {scores} scores, and the limit is {_MOST_SCORES}; "
            "give fewer heads, or only the last queries"
        )


def by_slot(cache: Any, name: str, layout: str, token: tuple[int, ...]) -> Array:
    """A cache as [slots, heads, channels], where `token` is the last two."""
    if layout not in _CACHE_AXES:
        raise unknown("cache_layout", layout, _CACHE_AXES)
    array, axes = as_array(cache), _CACHE_AXES[layout]
    if array.ndim == len(axes) and array.size > 0:
        ordered = array.transpose([axes.index(axis) for axis in "bthdx" if axis in axes])
        sizes = ordered.shape[2 if "t" in axes else 1 :]
        if np.prod(sizes) == np.prod(token) and ("h" not in axes or sizes[0] == token[0]):
            return ordered.reshape(-1, *token)
    raise UsageError(
        f"{name} has shape {list(array.shape)}, which is no {layout} cache of {token[0]} heads "
        f"of {token[1]}"
    )


def slots_of(given: Any, x: Array, count: int) -> Array:
    """[batch, tokens], for a cache with `count` slots."""
    slots = as_array(given)
    if slots.dtype.kind not in "iu" or slots.size != len(x) * x.shape[1]:
        raise UsageError(
            f"slots are {slots.dtype}{list(slots.shape)}; they must be integers, one for each "
            f"token of [batch, tokens] = {list(x.shape[:2])}"
        )
    written = slots[slots >= 0]
    if (written >= count).any() or len(np.unique(written)) < len(written):
        raise UsageError(f"slots must be negative, or distinct and below the cache's {count}")
    return slots.reshape(x.shape[:2]).astype(np.int64)


def assert_rest_unchanged(cache: Array, before: Array, slots: Array) -> None:
    __tracebackhide__ = True
    if before.shape != cache.shape or before.dtype != cache.dtype:
        raise UsageError("cache_before must have the shape and dtype of y")
    bits = f"u{cache.itemsize}"
    changed = (cache.view(bits) != before.view(bits)).any(axis=(1, 2))
    changed[slots[slots >= 0]] = False
    if changed.any():
        raise AssertionError(
            f"slot {changed.argmax()} of {len(cache)} was written, and no token has it"
        )
