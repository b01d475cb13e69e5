"""The memory that a worker shares with the engine, as NumPy arrays."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._frameworks import DTYPES, Array

# A process has only so many mappings. While a kernel holds tensors from this many calls, it is lent
# copies, which have no guard pages.
_MOST_RETIRED = 64


def new_memory() -> int:
    """The descriptor of an empty arena."""
    fd = ctypes.c_int()
    _native.new_memory(fd)
    return fd.value


class _Mapping:
    """Stays mapped for as long as any array refers to it."""

    def __init__(self, fd: int, slot_bytes: int, watched: bool) -> None:
        self.slot_bytes = slot_bytes
        self.handle = ctypes.c_void_p()
        _native.open_arena(fd, slot_bytes, watched, self.handle)
        self._slots: dict[str, ctypes.Array[ctypes.c_char]] = {}

    def slot(self, name: str) -> "ctypes.Array[ctypes.c_char]":
        if name not in self._slots:
            address = _native.slot(self.handle, name.encode())
            self._slots[name] = (ctypes.c_char * self.slot_bytes).from_address(address)
        return self._slots[name]

    def __del__(self, close: Callable[..., None] = _native.close_arena) -> None:
        close(self.handle)


class _Loan:
    """The base of every array on one region during one call, so it dies with the last of them."""

    def __init__(self, mapping: _Mapping, slot: str, begin: int, end: int) -> None:
        self.mapping = mapping
        self.place = (slot.encode(), begin, end)
        address = ctypes.addressof(mapping.slot(slot)) + begin
        self.__array_interface__ = {
            "data": (address, False),
            "shape": (end - begin,),
            "typestr": "|u1",
        }


class SharedMemory:
    def __init__(self, fd: int, watched: bool) -> None:
        """If `watched`, touching a guard page is reported to the engine and ends the process."""
        self._fd = fd
        self._watched = watched
        self._mapping: _Mapping | None = None
        self._loans: list[weakref.ref[_Loan]] = []
        self._copies: list[tuple[Array, Array]] = []
        self._retired: weakref.WeakSet[_Mapping] = weakref.WeakSet()

    def _mapped(self, slot_bytes: int) -> _Mapping:
        if self._mapping is None or self._mapping.slot_bytes != slot_bytes:
            self._mapping = _Mapping(self._fd, slot_bytes, self._watched)
        return self._mapping

    def own_view(self, slot_bytes: int, buffer: dict[str, Any]) -> Array:
        """Quicker than a loan, for a tensor that no kernel sees. It lasts until `settle`."""
        dtype, start = DTYPES[buffer["element"]], buffer["start"]
        memory = memoryview(self._mapped(slot_bytes).slot(start["slot"]))
        strides = [stride * dtype.itemsize for stride in buffer["strides"]]
        return np.ndarray(buffer["shape"], dtype, memory, start["offset"], strides)

    def lend(
        self, slot_bytes: int, slot: str, begin: int, end: int, dtype: "np.dtype[Any]"
    ) -> Array:
        loan = _Loan(self._mapped(slot_bytes), slot, begin, end)
        region = np.asarray(loan).view(dtype)
        if len(self._retired) >= _MOST_RETIRED:
            self._copies.append((region, region.copy()))
            return self._copies[-1][1]
        self._loans.append(weakref.ref(loan))
        return region

    def settle(self) -> None:
        """After a call: a tensor that the kernel kept, as a cache may, gets its own memory."""
        while self._copies:
            np.copyto(*self._copies.pop())
        kept = [loan for reference in self._loans if (loan := reference()) is not None]
        self._loans.clear()
        if not kept:
            return
        for loan in kept:
            _native.make_private(loan.mapping.handle, *loan.place)
        retired = kept[0].mapping
        self._retired.add(retired)
        self._mapping = _Mapping(self._fd, retired.slot_bytes, self._watched)
