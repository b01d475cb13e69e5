"""The positions that `reference` and `assert_close` are given."""

import contextlib
import ctypes
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import as_array
from ._errors import UsageError, unknown
from ._frameworks import Array
from ._spec import Spec, encoded


@dataclass(frozen=True)
class Grid:
    """In place of positions: each row's tokens run through `sides`, with the last axis fastest.

    docs/positions.md defines the rest.
    """

    sides: Sequence[int]
    coordinates: str = "index"
    scale: float = 1.0
    prefix_tokens: int = 0
    text_tokens: int = 0
    box: tuple[Sequence[int], Sequence[int]] = ((), ())


@dataclass(frozen=True)
class Positions:
    ids: Array  # int64 [batch, tokens], or [axes, batch, tokens].
    spacing: list[dict[str, float]]  # For each axis; empty where the ids are the coordinates.

    def last(self, tokens: int) -> "Positions":
        kept = self.ids[..., self.ids.shape[-1] - tokens :]
        return Positions(np.ascontiguousarray(kept), self.spacing)

    def native_spacing(self) -> bytes | None:
        return json.dumps(self.spacing).encode() if self.spacing else None


def positions_of(given: Any, values: Array, spec: Spec, coordinates: str) -> Positions:
    """For each token of `values`."""
    if isinstance(given, Grid):
        return _on_a_grid(given, values, spec)
    if coordinates not in ("whole", "real"):
        raise unknown("coordinates", coordinates, ["whole", "real"])
    ids, spacing = as_array(given), []
    if coordinates == "real":
        ids, step = _as_positions(ids)
        spacing = [{"step": step}] * spec.axis_count if step != 1 else []
    if ids.size and (ids.dtype.kind not in "iu" or ids.max() > np.iinfo(np.int64).max):
        raise UsageError(
            f"positions are {ids.dtype}; they must be integers within ±2^31, "
            'or floats with coordinates="real"'
        )
    return Positions(_for_each_token(ids, values, spec), spacing)


def _on_a_grid(grid: Grid, values: Array, spec: Spec) -> Positions:
    convention = {"grid_coordinates": grid.coordinates, "grid_scale": grid.scale}
    convention |= {"prefix_tokens": grid.prefix_tokens, "grid_text": grid.text_tokens != 0}
    sizes: dict[str, Any] = dict(zip(("start", "stop"), grid.box, strict=True))
    sizes |= {"sides": grid.sides, "text_tokens": grid.text_tokens}
    ids, spacing = np.empty((spec.axis_count, 1, values.shape[1]), np.int64), ctypes.c_char_p()
    _native.grid_positions(
        encoded(convention), encoded(sizes), len(ids), values.shape[1], ids.ctypes.data, spacing
    )
    ids = ids if spec.axis_count > 1 else ids[0]
    return Positions(_for_each_token(ids, values, spec), json.loads(spacing.value or ""))


def _as_positions(coordinates: Array) -> tuple[Array, float]:
    if coordinates.dtype.kind not in "iufV":
        raise UsageError(f"positions are {coordinates.dtype}; they must be real numbers")
    wide = np.array(coordinates, dtype=np.float64, order="C")
    ids, step = np.empty(wide.shape, np.int64), ctypes.c_double()
    _native.as_positions(wide.ctypes.data, wide.size, ids.ctypes.data, step)
    return ids, step.value


def _for_each_token(ids: Array, values: Array, spec: Spec) -> Array:
    shape, names = values.shape[:2], "batch, tokens"
    if spec.axis_count > 1:
        shape, names = (spec.axis_count, *shape), "axes, batch, tokens"
    # The axes are never guessed, as [3, tokens] could as well be three rows.
    if spec.axis_count == 1 or (ids.ndim == 3 and len(ids) == spec.axis_count):
        with contextlib.suppress(ValueError):
            return np.ascontiguousarray(np.broadcast_to(ids, shape), dtype=np.int64)
    raise UsageError(f"positions have shape {list(ids.shape)}, and [{names}] is {list(shape)}")
