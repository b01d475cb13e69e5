"""The declarations of python/native.cpp, python/values.cpp and python/emulator.cpp."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_uint32, c_uint64, c_void_p
from typing import Any

from ._engine import FOLDER
from ._errors import UsageError


class Call(ctypes.Structure):
    _fields_ = (
        ("spec", c_char_p),
        ("keys", c_bool),
        ("inverse", c_bool),
        ("dtype", c_char_p),
        ("output_dtype", c_char_p),
        ("output_scale", c_double),
        ("batch", c_int64),
        ("tokens", c_int64),
        ("heads", c_int64),
        ("positions", c_void_p),
        ("x", c_void_p),
        ("y", c_void_p),
        ("norm", c_char_p),
        ("scales", c_void_p),
        ("scale_group", c_int64),
        ("scale_power_of_two", c_bool),
        ("scale_floor", c_double),
        ("spacing", c_char_p),
    )


class Verdict(ctypes.Structure):
    _fields_ = (
        ("violation", c_char_p),
        ("verified_elements", c_int64),
        ("unresolved_tokens", c_int64),
        ("why_no_turn_shows", c_char_p),
        ("unverified_elements", c_int64),
        ("hides_the_rotation", c_bool),
        ("hides_a_slip", c_bool),
    )


class Region(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("start", c_void_p),
        ("bytes", c_uint64),
        ("is_element", c_void_p),
        ("element_bytes", c_uint64),
    )


class Launch(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint32 * 3),
        ("warps", c_int),
        ("shared_bytes", c_uint64),
        ("seed", c_uint64),
        ("arguments", POINTER(c_uint64)),
        ("argument_count", c_uint64),
        ("regions", POINTER(Region)),
        ("region_count", c_uint64),
    )


_library = ctypes.CDLL(str(FOLDER / "native.so"))


def _function(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    function = _library[f"ropecheck_{name}"]
    function.restype, function.argtypes = result, parameters
    return function


def _fallible(name: str, error: type[Exception], *parameters: Any) -> Callable[..., None]:
    function = _function(name, c_char_p, *parameters)

    def call(*arguments: Any) -> None:
        if (message := function(*arguments)) is not None:
            raise error(message.decode(errors="replace"))

    return call


complete = _fallible("complete", UsageError, c_char_p, POINTER(c_char_p))
load_model = _fallible("load_model", UsageError, c_char_p, c_char_p, POINTER(c_char_p))
spectrum = _fallible("spectrum", UsageError, c_char_p, c_int64, c_void_p, POINTER(c_double))
has_f32_angles = _fallible("has_f32_angles", UsageError, c_char_p, POINTER(c_bool))
as_positions = _fallible("as_positions", UsageError, c_void_p, c_int64, c_void_p, POINTER(c_double))
grid_positions = _fallible(
    "grid_positions", UsageError, c_char_p, c_char_p, c_int64, c_int64, c_void_p, POINTER(c_char_p)
)
rotate = _fallible("rotate", UsageError, POINTER(Call))
judge = _fallible("judge", UsageError, POINTER(Call), c_char_p, POINTER(Verdict))
attend = _fallible(
    "attend", UsageError, POINTER(Call), POINTER(Call), c_void_p, c_char_p, POINTER(Verdict)
)
parameters = _function("parameters", c_char_p)
prepare_worker = _function("prepare_worker", None)
remove_openmp_file = _function("remove_openmp_file", None, c_int)
open_arena = _fallible("open_arena", OSError, c_int, c_int64, c_bool, POINTER(c_void_p))
new_memory = _fallible("new_memory", OSError, POINTER(c_int))
close_arena = _function("close_arena", None, c_void_p)
slot = _function("slot", c_void_p, c_void_p, c_char_p)
make_private = _fallible("make_private", OSError, c_void_p, c_char_p, c_int64, c_int64)
ptx_load = _function("ptx_load", c_char_p, c_char_p, POINTER(c_void_p))
ptx_unload = _function("ptx_unload", None, c_void_p)
ptx_run = _function("ptx_run", c_char_p, c_void_p, POINTER(Launch))
