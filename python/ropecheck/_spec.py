from __future__ import annotations

import ctypes
import json
import math
import operator
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError
from ._model_source import model_name

_LARGEST_INT = 2**31 - 1
_AXIS_LISTS = ("sections", "widths", "axis_of")


@dataclass(frozen=True, init=False)
class Spec:
    """Which rotation is wanted. By default, plane i turns by position * base ** (-2i / rotary_dim).

    `pairing` is "half", for channels (i, i + rotary_dim / 2), or "interleaved", for (2i, 2i + 1).
    `rotary_dim` defaults to `head_dim`; the other channels pass through. A `schedule` takes its
    parameters as further keywords: `Spec(64, pairing="half", schedule="linear", factor=8)`.
    docs/models.md defines the rest.
    """

    head_dim: int
    rotary_dim: int
    base: float
    pairing: str
    window: str
    sign: str
    axes: str
    sections: tuple[int, ...]
    widths: tuple[int, ...]
    axis_of: tuple[int, ...]
    max_position_embeddings: int
    schedule: str
    parameters: dict[str, Any] = field(hash=False)
    # From a config: what it did not say, and what it says that is not in the spec.
    assumed: tuple[str, ...] = field(default=(), compare=False, repr=False)
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)
    _fields: dict[str, Any] = field(compare=False, repr=False, init=False)

    def __init__(
        self,
        head_dim: int,
        *,
        pairing: str,
        base: float = 10000.0,
        rotary_dim: int | None = None,
        max_position_embeddings: int | None = None,
        window: str = "front",
        sign: str = "forward",
        axes: str = "single",
        sections: Any = (),
        widths: Any = (),
        axis_of: Any = (),
        schedule: str = "default",
        **parameters: Any,
    ) -> None:
        fields = {
            "head_dim": _size("head_dim", head_dim),
            "rotary_dim": _size("rotary_dim", head_dim if rotary_dim is None else rotary_dim),
            "base": base,
            "pairing": pairing,
            "window": window,
            "sign": sign,
            "axes": axes,
            "sections": sections,
            "widths": widths,
            "axis_of": axis_of,
            "max_position_embeddings": max_position_embeddings or 0,
            "schedule": {"name": schedule, **parameters},
        }
        completed = ctypes.c_char_p()
        _native.complete(encoded(fields), completed)
        vars(self).update(vars(unchecked_spec(json.loads(completed.value or ""))))

    @staticmethod
    def from_config(source: Any, layer_type: str | None = None, **overrides: Any) -> Spec:
        """From whatever `--model` takes, or from a dict, a config object or a model.

        A model with several types of layer needs `layer_type`. The keywords are the command's
        flags that override a model, such as `pairing="interleaved"`.
        """
        loaded = ctypes.c_char_p()
        given = encoded({**overrides, "layer_type": layer_type})
        with model_name(source) as name:
            _native.load_model(os.fsencode(name or ""), given, loaded)
        model = json.loads(loaded.value or "")
        if len(model["layers"]) > 1:
            raise UsageError(
                "the model has several types of layer; "
                f"pass layer_type as one of {', '.join(model['layers'])}"
            )
        spec = unchecked_spec(*model["layers"].values())
        vars(spec).update(assumed=tuple(model["assumed"]), notes=tuple(model["notes"]))
        return spec

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Radians per position for each plane, correctly rounded, in a short call."""
        return self.spectrum(0)[0]

    @property
    def gain(self) -> float:
        """What the rotated channels are multiplied by, in a short call."""
        return self.spectrum(0)[1]

    def spectrum(self, seq_len: int) -> tuple[NDArray[np.float64], float]:
        """The frequencies and the gain of a call whose largest position is `seq_len` - 1."""
        values, gain = np.empty(self.rotary_dim // 2), ctypes.c_double()
        _native.spectrum(native_spec(self), operator.index(seq_len), values.ctypes.data, gain)
        return values, gain.value

    @property
    def axis_count(self) -> int:
        """Positions for each token."""
        if self.axes == "single":
            return 1
        return len(self.sections or self.widths) or max((1, *self.axis_of)) + 1

    @property
    def rope_parameters(self) -> dict[str, Any]:
        """The spec as transformers 5 spells it. What it has no name for keeps ours."""
        parameters: dict[str, Any] = {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in self.parameters.items()
        }
        moving = 2 * parameters.pop("moving_planes", self.rotary_dim / 2)
        fraction = moving / self.head_dim
        if int(self.head_dim * fraction) < moving:  # transformers truncates this product.
            fraction = math.nextafter(fraction, math.inf)
        if self.sections:
            parameters["mrope_section"] = list(self.sections)
            parameters["mrope_interleaved"] = self.axes == "interleaved"
        parameters |= {key: self._fields[key] for key in _AXIS_LISTS[1:] if key in self._fields}
        axial = self.axes.startswith("axial")
        return {
            "rope_type": "axial" if axial else self.schedule.partition(":")[0],
            "rope_theta": self.base,
            "partial_rotary_factor": fraction,
            **parameters,
        }


def _size(name: str, value: int) -> int:
    if not hasattr(value, "__index__") or abs(value) > _LARGEST_INT:
        raise UsageError(f"{name} is {value!r}; it must be a small integer")
    return operator.index(value)


def encoded(fields: dict[str, Any]) -> bytes:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    try:
        return json.dumps(fields, default=plain, allow_nan=False).encode()
    except ValueError:
        raise UsageError("a spec's numbers must be finite") from None


def fields_of(spec: Spec) -> dict[str, Any]:
    """As the engine reads them."""
    return spec._fields


def native_spec(spec: Spec) -> bytes:
    return encoded(spec._fields)


def unchecked_spec(fields: dict[str, Any], context: int = 131072) -> Spec:
    """The engine also sends invalid specs, for a kernel to refuse."""
    parameters = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in fields.get("schedule", {}).items()
    }
    spec = object.__new__(Spec)
    vars(spec).update(
        {"window": "front", "sign": "forward", "axes": "single", "max_position_embeddings": context}
        | fields,
        **{key: tuple(fields.get(key, ())) for key in _AXIS_LISTS},
        schedule=parameters.pop("name", "default"),
        parameters=parameters,
        _fields=fields,
    )
    return spec
