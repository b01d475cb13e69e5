"""Tensors for the engine, in a file in memory, as harness/processes/python_helper.hpp reads."""

import os
from typing import Any

import numpy as np

from ._arrays import DTYPE_NAMES
from ._frameworks import Array


class TensorFile:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._end = 0

    def clear(self) -> None:
        self._end = 0

    def add(self, array: Array) -> dict[str, Any]:
        """`array` has four axes. Returns where the engine finds it."""
        place = {"dtype": DTYPE_NAMES[array.dtype], "shape": array.shape, "offset": self._end}
        self._end += os.pwrite(self._descriptor, np.ascontiguousarray(array).tobytes(), self._end)
        return place
