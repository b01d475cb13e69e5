"""Times `cuda` against a device copy and torch.compile, in turns. Usage: bench.py LIBRARY."""

import ctypes
import itertools
import statistics
import sys
from ctypes import c_double, c_int32, c_int64, c_size_t, c_void_p

import torch

SHAPE = (1, 32768, 32, 128)  # 256 MiB in 16 bits, well beyond any L2 cache.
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


def rope(x, positions, frequencies, half):
    angles = positions[..., None, None] * frequencies
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    x0, x1 = x.chunk(2, -1) if half else x.unflatten(-1, (-1, 2)).unbind(-1)
    halves = (x0 * cos - x1 * sin, x0 * sin + x1 * cos)
    return torch.cat(halves, -1) if half else torch.stack(halves, -1).flatten(-2)


def rotation_of(x, y, planes, positions, half):
    batch, tokens, heads, size = x.shape
    q = (heads, x.data_ptr(), y.data_ptr(), *x.stride(), *y.stride())
    pointers = (planes.data_ptr(), positions.data_ptr())
    return Rotation(
        ctypes.sizeof(Rotation),
        (DTYPES[x.dtype], 1 if half else 2),
        (batch, tokens),
        (size, size),
        1,
        pointers,
        (0, tokens, 1),
        q,
    )


def milliseconds(work):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(10):
        work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 10


def measure(library, dtype, half):
    frequencies = 1e4 ** (-torch.arange(64, dtype=torch.float64) / 64)
    planes = torch.empty(64, 3, dtype=torch.int64)
    library.ropecheck_make_planes(
        64, c_void_p(frequencies.data_ptr()), None, None, c_void_p(planes.data_ptr())
    )
    planes, frequencies = planes.cuda(), frequencies.cuda()
    x, y = (torch.randn(SHAPE, device="cuda").to(dtype) for _ in range(2))
    positions = 2**17 - torch.arange(SHAPE[1], device="cuda")[None]
    rotation, stream = (
        rotation_of(x, y, planes, positions, half),
        c_void_p(torch.cuda.current_stream().cuda_stream),
    )
    compiled, narrow = torch.compile(rope, dynamic=False), frequencies.float()

    def ours():
        assert library.ropecheck_cuda_rotate(ctypes.byref(rotation), stream, None) == 0
        return y

    works = (ours, lambda: compiled(x, positions, narrow, half), lambda: y.copy_(x))
    some = slice(0, None, 151)  # From the first token to the last.
    exact = rope(x[:, some].double(), positions[:, some], frequencies, half)
    errors = [(work()[:, some] - exact).abs().max().item() for work in works[:2]]
    assert errors[0] <= 16 * torch.finfo(dtype).eps, errors
    rounds = [[milliseconds(work) for work in works] for _ in range(9)]
    theirs, copy = (statistics.median(each[i] / each[0] for each in rounds) for i in (1, 2))
    print(
        f"{dtype}, {'half' if half else 'interleaved'}: {copy:.0%} of a copy's bandwidth, "
        f"error {errors[0]:.0e}; torch.compile takes {theirs:.2f} times as long, "
        f"error {errors[1]:.0e}",
        flush=True,
    )


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    for dtype, half in itertools.product(DTYPES, (True, False)):
        measure(ctypes.CDLL(sys.argv[1]), dtype, half)
