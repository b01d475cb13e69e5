"""The reference and the judge, for NumPy and torch values."""

from __future__ import annotations

import json
import subprocess
import sys
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _engine, _given, _native
from ._arrays import OUTPUT_NAMES, as_array, canonical, is_torch
from ._errors import CouldNotJudge, UnverifiedWarning, UsageError
from ._frameworks import Array
from ._positions import Grid, Positions, positions_of
from ._spec import Spec, native_spec

if TYPE_CHECKING:
    from typing import Unpack


def reference(
    x: Any,
    positions: Any,
    spec: Spec,
    *,
    layout: str = "bshd",
    keys: bool = False,
    coordinates: str = "whole",
    **fused: Unpack[_given.ReferenceArguments],
) -> Any:
    """The exact rotation of `x`, as float64: a torch tensor for a torch `x`, and else an array.

    `positions` are integers that broadcast to [batch, tokens], or with several axes are
    [axes, batch, tokens]. With `coordinates="real"` they may be floats, and a
    `Grid` may stand for them. `keys` matters under xPos,
    which gives keys the reciprocal gain.
    docs/fused.md has the arguments that add a norm or attention.
    """
    steps = _given.checked(dict(fused), _given.ReferenceArguments)
    given = as_array(x)
    values = canonical(given, "x", spec, layout)
    y = np.empty(values.shape)
    if "k" in steps:
        _attend(y, values, (positions, coordinates), spec, layout, steps, precision=None)
    else:
        wide = values.astype(np.float64) if "norm" in steps else values
        ids = positions_of(positions, values, spec, coordinates)
        _native.rotate(_call(spec, keys, wide, ids, y, _given.norm_of(steps)))
    if given.ndim < 4:
        result = y.reshape(given.shape)
    else:
        result = y.transpose(["bshd".index(axis) for axis in layout])
    return sys.modules["torch"].from_numpy(result).to(x.device) if is_torch(x) else result


def assert_close(
    y: Any,
    x: Any,
    positions: Any,
    spec: Spec,
    *,
    precision: str = "framework",
    layout: str = "bshd",
    keys: bool = False,
    coordinates: str = "whole",
    inverse: bool = False,
    output_scale: float = 1.0,
    **fused: Unpack[_given.FusedArguments],
) -> None:
    """Raises AssertionError unless `y` is the rotation of `x`, within the bound of `precision`.

    `y` may have another dtype than `x`; an 8-bit one is the result times `output_scale`. With
    `inverse`, it is the transposed rotation, as in a backward pass. docs/fused.md has the
    arguments that add a norm, a paged cache, dynamic scales or attention.

    Raises CouldNotJudge if nothing could be verified, and warns if some positions could not, or
    if the input shows no rotation, as zeros and position 0 do.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    steps = _given.checked(dict(fused), _given.FusedArguments)
    values, result, scales = _results(y, x, spec, layout, steps)
    if not (2**-12 <= output_scale <= 2**12 if result.itemsize == 1 else output_scale == 1):
        raise UsageError("output_scale must be from 2^-12 to 2^12 for an 8-bit y, and else 1")
    if scales is not None and (result.itemsize > 1 or output_scale != 1):
        raise UsageError("scales= are those of an 8-bit y, which then has no output_scale")
    if inverse and steps.keys() & {"norm", "k"}:
        raise UsageError("the gradient of a norm or of attention is no rotation; leave out inverse")
    cause = ""
    if "k" in steps:
        verdict = _attend(result, values, (positions, coordinates), spec, layout, steps, precision)
    else:
        ids = positions_of(positions, values, spec, coordinates)
        call = _call(spec, keys, values, ids, result, _given.norm_of(steps))
        call.inverse, call.output_scale = inverse, output_scale
        if scales is not None:
            call.scales, call.scale_group = scales.ctypes.data, steps.get("scale_group", 0)
            call.scale_power_of_two = steps.get("scale_power_of_two", False)
            call.scale_floor = steps.get("scale_floor", 1e-4)
        verdict = _native.Verdict()
        _native.judge(call, precision.encode(), verdict)
        if verdict.violation is not None:
            cause = _cause(call, spec, precision, ids, values, result)
    if verdict.violation is not None:
        raise AssertionError(
            f"at precision {precision}, {verdict.violation.decode()}; "
            f"indices are [row,token,head,channel]{cause}"
        )
    _tell_what_is_unverified(verdict, precision, spec.axis_count * len(values) * values.shape[1])
    in_spoilt_heads = int((~np.isfinite(values)).any(-1).sum()) * spec.head_dim if steps else 0
    if steps and verdict.unverified_elements > in_spoilt_heads:
        text = (
            f"{verdict.unverified_elements} of {values.size} elements are unverified: "
            f"at precision {precision} they may overflow, or lose all accuracy"
        )
        warnings.warn(text, UnverifiedWarning, stacklevel=2)


def _results(
    y: Any, x: Any, spec: Spec, layout: str, steps: dict[str, Any]
) -> tuple[Array, Array, Array | None]:
    """x, y and y's dynamic scales, each dense as [batch, tokens, heads, channels or groups]."""
    __tracebackhide__ = True
    given, result, scales = as_array(x), as_array(y), steps.get("scales")
    values = canonical(given, "x", spec, layout)
    group = steps.get("scale_group") or spec.head_dim
    groups = (values.shape[2], -(-spec.head_dim // group))
    if "cache_layout" in steps:
        cache = _given.by_slot(result, "y", steps["cache_layout"], values.shape[2:])
        slots = _given.slots_of(steps["slots"], values, len(cache))
        if "cache_before" in steps:
            if np.shares_memory(as_array(steps["cache_before"]), result):
                raise UsageError("cache_before is y itself; give a copy from before the call")
            before = _given.by_slot(
                steps["cache_before"], "cache_before", steps["cache_layout"], values.shape[2:]
            )
            _given.assert_rest_unchanged(cache, before, slots)
        result = canonical(cache[np.maximum(slots, 0)], "y", spec, "bshd", OUTPUT_NAMES)
        # Nothing is asked of a token that is NaN.
        values = values.copy()
        values[slots < 0] = result[slots < 0] = np.nan
        if scales is not None:
            by_block = (len(as_array(y)), len(cache) // len(as_array(y)), *groups)
            scales = _reshaped(scales, by_block).reshape(-1, *groups)[np.maximum(slots, 0)]
    else:
        if result.shape != given.shape:
            y_text, x_text = (f"{each.dtype}{list(each.shape)}" for each in (result, given))
            raise AssertionError(f"y is {y_text}, and x is {x_text}")
        result = canonical(result, "y", spec, layout, OUTPUT_NAMES)
        if scales is not None:
            axes = layout if given.ndim == 4 else "bshd"
            sizes = dict(zip("bshd", (*values.shape[:2], *groups), strict=True))
            scales = _reshaped(scales, tuple(sizes[axis] for axis in axes))
            scales = scales.transpose([axes.index(axis) for axis in "bshd"])
    return values, result, None if scales is None else np.ascontiguousarray(scales, np.float32)


def _reshaped(scales: Any, shape: tuple[int, ...]) -> Array:
    array = as_array(scales)
    sizes = [size for size in shape if size != 1]
    is_flat = array.size == np.prod(shape) and array.ndim <= 2 and shape[0] == 1
    if list(array.squeeze().shape) != sizes and not is_flat:
        raise UsageError(
            f"scales have shape {list(array.shape)}, and {list(shape)} is needed; "
            "for groups of channels, give scale_group="
        )
    return array.reshape(shape)


def _attend(
    y: Array,
    q: Array,
    given: tuple[Any, str],
    spec: Spec,
    layout: str,
    steps: dict[str, Any],
    precision: str | None,
) -> _native.Verdict:
    """Judges `y`; without a precision, it fills it. The queries are the last tokens of k."""
    k, v = (canonical(as_array(steps[name]), name, spec, layout) for name in "kv")
    _given.check_attention(q, k, v)
    if precision is None:
        q, k, v = (each.astype(np.float64) for each in (q, k, v))
    if y.dtype != q.dtype:
        raise UsageError(f"y is {y.dtype}; attention's result must be {q.dtype}, as x is")
    positions, coordinates = given
    if isinstance(positions, Grid) or as_array(positions).shape[-1:] != k.shape[1:2]:
        raise UsageError(f"attention needs the position of each of its {k.shape[1]} keys")
    ids = positions_of(positions, k, spec, coordinates)
    last_ids = ids.last(q.shape[1])
    queries = _call(spec, False, q, last_ids, y, _given.norm_of(steps))
    keys = _call(spec, True, k, ids, k, _given.norm_of(steps, "k_"))
    verdict = _native.Verdict()
    _native.attend(
        queries, keys, v.ctypes.data, None if precision is None else precision.encode(), verdict
    )
    return verdict


def _tell_what_is_unverified(verdict: _native.Verdict, precision: str, positions: int) -> None:
    __tracebackhide__ = True
    unresolved = (
        f"precision {precision} cannot tell {verdict.unresolved_tokens} of {positions} positions "
        "from their neighbours"
    )
    if verdict.verified_elements == 0:
        raise CouldNotJudge("there is no finite element to compare")
    mend = "give fewer keys, larger queries, or a V that marks single tokens"
    if verdict.hides_the_rotation:
        raise CouldNotJudge(f"attention that rotates nothing would pass on these inputs; {mend}")
    if verdict.hides_a_slip:
        text = f"a query that is one position late would pass on these inputs; {mend}"
        warnings.warn(text, UnverifiedWarning, stacklevel=3)
    if verdict.unresolved_tokens == positions:
        raise CouldNotJudge(unresolved)
    if verdict.unresolved_tokens:
        warnings.warn(unresolved, UnverifiedWarning, stacklevel=3)
    if reason := verdict.why_no_turn_shows:
        text = f"{reason.decode()}, so no rotation was verified"
        warnings.warn(text, UnverifiedWarning, stacklevel=3)


def _cause(
    call: _native.Call, spec: Spec, precision: str, at: Positions, x: Array, y: Array
) -> str:
    """The engine's line on what the kernel did, after a newline."""
    if call.scales or (call.keys and spec.schedule == "xpos"):
        return ""  # A recorded call is one of queries, and has one result.
    fields = {"dtype": call.dtype.decode(), "batch": call.batch, "tokens": call.tokens}
    fields |= {"q_heads": call.heads, "positions": at.ids.ravel().tolist(), "inverse": call.inverse}
    if at.spacing:
        # A case has one spacing for all axes.
        steps = np.reshape([axis["step"] for axis in at.spacing], (-1, *[1] * (at.ids.ndim - 1)))
        at = positions_of(at.ids * steps, x, spec, "real")
        fields |= {"positions": at.ids.ravel().tolist()}
        fields |= {"spacing": at.spacing[0]["step"] if at.spacing else 1}
    if y.dtype != x.dtype:
        fields["output"] = {"dtype": call.output_dtype.decode(), "scale": call.output_scale}
    case = json.dumps({"spec": json.loads(call.spec), "calls": [fields]})
    sent = b"".join([case.encode(), b"\n", call.norm or b"null", b"\n", x.tobytes(), y.tobytes()])
    command = [_engine.COMMAND, "cause", "--", precision]
    line = subprocess.run(command, input=sent, capture_output=True, check=False).stdout
    return f"\n{line.decode()}".rstrip()


def _call(
    spec: Spec, keys: bool, x: Array, positions: Positions, y: Array, norm: bytes | None
) -> _native.Call:
    """The caller keeps the arrays alive."""
    addresses = (array.ctypes.data for array in (positions.ids, x, y))
    dtypes = (OUTPUT_NAMES[array.dtype].encode() for array in (x, y))
    call = _native.Call(native_spec(spec), keys, False, *dtypes, 1, *x.shape[:3], *addresses, norm)
    call.spacing = positions.native_spacing()
    return call
