"""Times `cuda`, plain and fused, against a device copy, torch.compile and Liger, in turns.

Usage: bench.py LIBRARY. The peers are given their tables. Liger works in place, on half pairs.
"""

import ctypes
import itertools
import statistics
import sys

import torch
from c_api import DTYPES, fused_of, planes_of, rotation_of

# q has 256 MiB in 16 bits, well beyond any L2 cache.
TOKENS, BLOCK, EPS = 32768, 16, 1e-6
FREQUENCIES = 1e4 ** (-torch.arange(64, dtype=torch.float64) / 64)


def turn(x, cos, sin, half):
    x0, x1 = x.chunk(2, -1) if half else x.unflatten(-1, (-1, 2)).unbind(-1)
    halves = (x0 * cos - x1 * sin, x0 * sin + x1 * cos)
    return torch.cat(halves, -1) if half else torch.stack(halves, -1).flatten(-2)


def normed(x, weight):
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    return wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + EPS) * weight


def plain_in_pytorch(q, k, cos, sin, half):
    return turn(q, cos, sin, half), turn(k, cos, sin, half)


def fused_in_pytorch(q, k, cos, sin, half, v, weight, caches, slots):
    q, k = (turn(normed(x, weight), cos, sin, half).to(x.dtype) for x in (q, k))
    for cache, x in zip(caches, (k, v), strict=True):
        cache.flatten(0, 1)[slots] = x[0]
    return q, k


def milliseconds(work):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(10):
        work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 10


def liger(q, k, cos, sin):
    from liger_kernel.ops.rope import rope_forward

    heads_first = [x.clone().transpose(1, 2) for x in (q, k)]
    tables = [torch.cat([x, x], -1).squeeze(2) for x in (cos, sin)]
    return lambda: rope_forward(*heads_first, *tables)


def measure(library, dtype, half, is_fused):
    q, k, v = (torch.randn(1, TOKENS, heads, 128).to(dtype) for heads in (32, 8, 8))
    outputs = [torch.empty_like(x) for x in (q, k)]
    caches = [torch.empty_like(v).view(-1, BLOCK, 8, 128) for _ in "kv"]
    weight, slots = torch.rand(128).to(dtype), torch.randperm(TOKENS)
    positions = 2**17 - TOKENS + torch.arange(TOKENS)[None]
    angles = positions[..., None, None] * FREQUENCIES.to(q.device)
    cos, sin = angles.cos().to(dtype), angles.sin().to(dtype)
    with torch.device("cpu"):
        planes = planes_of(library, FREQUENCIES).to(q.device)
    call = rotation_of((q, k), outputs, planes, positions, half)
    kernel, peer = library.ropecheck_cuda_rotate, plain_in_pytorch
    arguments, copies = (q, k, cos, sin, half), [(outputs[0], q), (outputs[1], k)]
    if is_fused:
        call = fused_of(call, weight, EPS, v, caches, slots)
        kernel, peer = library.ropecheck_cuda_fused, fused_in_pytorch
        arguments += (v, weight, caches, slots)
        copies += [(cache.view_as(v), x) for cache, x in zip(caches, (k, v), strict=True)]
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    compiled = torch.compile(peer, dynamic=False)

    def ours():
        assert kernel(ctypes.byref(call), stream, None) == 0

    ours()
    some = slice(0, None, 151)  # From the first token to the last.
    x = q[:, some].double()
    exact = turn(
        normed(x, weight) if is_fused else x, angles[:, some].cos(), angles[:, some].sin(), half
    )
    error = (outputs[0][:, some] - exact).abs().max().item()
    assert error <= 32 * torch.finfo(dtype).eps, error

    works = {
        "copies": lambda: [to.copy_(source) for to, source in copies],
        "torch.compile": lambda: compiled(*arguments),
    }
    if half and not is_fused:
        works["Liger"] = liger(q, k, cos, sin)
    for name, work in works.items():
        work()
        ratio = statistics.median(milliseconds(work) / milliseconds(ours) for _ in range(9))
        shape = "half" if half else "interleaved"
        print(
            f"{'fused' if is_fused else 'plain'}, {dtype}, {shape}: {name} ÷ ours {ratio:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "torch", torch.__version__)
    torch.set_default_device("cuda")
    for is_fused, dtype, half in itertools.product((False, True), DTYPES, (True, False)):
        if not is_fused or dtype == torch.bfloat16:
            measure(ctypes.CDLL(sys.argv[1]), dtype, half, is_fused)
