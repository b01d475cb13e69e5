"""The structs of ropecheck_kernels.h, for dense torch tensors."""

import ctypes
from ctypes import c_double, c_int32, c_int64, c_size_t, c_void_p

import torch

DTYPES = {torch.float32: 2, torch.float16: 4, torch.bfloat16: 8}


class Rotation(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("dtype_and_pairing", c_int32 * 2),
        ("batch_and_tokens", c_int64 * 2),
        ("channels_and_inverse", c_int32 * 4),
        ("gain", c_double),
        ("planes_and_positions", c_void_p * 2),
        ("position_strides", c_int64 * 3),
        ("q", c_int64 * 13),
        ("k", c_int64 * 13),
    ]


class Fused(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_size_t),
        ("rotation", ctypes.POINTER(Rotation)),
        ("weights", c_void_p * 2),
        ("weight_bias_and_eps", c_double * 2),
        ("v", c_int64 * 6),
        ("k_cache", c_int64 * 6),
        ("v_cache", c_int64 * 6),
        ("blocks_and_block_size", c_int64 * 2),
        ("slots", c_int64 * 3),
    ]


def planes_of(library, frequencies):
    planes = torch.empty(len(frequencies), 3, dtype=torch.int64)
    pointers = (c_void_p(frequencies.data_ptr()), None, None, c_void_p(planes.data_ptr()))
    library.ropecheck_make_planes(len(frequencies), *pointers)
    return planes


def rotation_of(inputs, outputs, planes, positions, half):
    """Each of `inputs` and `outputs` is q and k."""
    batch, tokens, _, size = inputs[0].shape
    sides = (
        (x.shape[2], x.data_ptr(), y.data_ptr(), *x.stride(), *y.stride())
        for x, y in zip(inputs, outputs, strict=True)
    )
    kinds = (DTYPES[inputs[0].dtype], 1 if half else 2)
    pointers = (planes.data_ptr(), positions.data_ptr())
    return Rotation(
        ctypes.sizeof(Rotation),
        kinds,
        (batch, tokens),
        (size, size),
        1,
        pointers,
        (0, tokens, 1),
        *sides,
    )


def fused_of(rotation, weight, eps, v, caches, slots):
    """The caches are NHD."""
    strided = ((each.data_ptr(), *each.stride()) for each in (v, *caches))
    return Fused(
        ctypes.sizeof(Fused),
        ctypes.pointer(rotation),
        (weight.data_ptr(),) * 2,
        (0, eps),
        *strided,
        tuple(caches[0].shape[:2]),
        (slots.data_ptr(), 0, 1),
    )
