import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError

_LARGEST_INT = 2**31 - 1


@dataclass(frozen=True, init=False)
class Spec:
    """Which rotation is wanted: plane i turns by position * base ** (-2 * i / rotary_dim).

    `pairing` is "half", for channels (i, i + rotary_dim / 2), or "interleaved", for (2i, 2i + 1).
    `rotary_dim` defaults to `head_dim`; the channels after it pass through.
    """

    head_dim: int
    rotary_dim: int
    base: float
    pairing: str
    max_position_embeddings: int

    def __init__(
        self,
        head_dim: int,
        *,
        pairing: str,
        base: float = 10000.0,
        rotary_dim: int | None = None,
        max_position_embeddings: int = 131072,
    ) -> None:
        vars(self).update(
            head_dim=_size("head_dim", head_dim),
            rotary_dim=_size("rotary_dim", head_dim if rotary_dim is None else rotary_dim),
            base=float(base),
            pairing=str(pairing),
            max_position_embeddings=operator.index(max_position_embeddings),
        )
        _native.validate(native_spec(self))

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Radians per position for each plane, correctly rounded."""
        values = np.empty(self.rotary_dim // 2)
        _native.frequencies(native_spec(self), values.ctypes.data)
        return values

    @property
    def gain(self) -> float:
        """What the rotated channels are multiplied by. The default schedule has none."""
        return 1.0

    @property
    def rope_parameters(self) -> dict[str, Any]:
        """The spec as transformers 5 spells it."""
        fraction = self.rotary_dim / self.head_dim
        if int(self.head_dim * fraction) < self.rotary_dim:  # transformers truncates this product.
            fraction = math.nextafter(fraction, math.inf)
        return {"rope_type": "default", "rope_theta": self.base, "partial_rotary_factor": fraction}


def _size(name: str, value: int) -> int:
    if not hasattr(value, "__index__") or abs(value) > _LARGEST_INT:
        raise UsageError(f"{name} is {value!r}; it must be a small integer")
    return operator.index(value)


def native_spec(spec: Spec) -> _native.Spec:
    return _native.Spec(spec.head_dim, spec.rotary_dim, spec.base, spec.pairing.encode())


def unchecked_spec(**fields: Any) -> Spec:
    """The engine also sends invalid specs, for a kernel to refuse."""
    spec = object.__new__(Spec)
    vars(spec).update(fields)
    return spec
