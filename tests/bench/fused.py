"""Times `cpu:fused` against copies of its bytes and PyTorch, on one thread, and prints Markdown.

Usage: fused.py TIMERS.so. PyTorch is given its tables. ggml and ONNX Runtime have no bf16 rotation.
"""

import ctypes
import statistics

from workloads import Cell, in_python, in_turns, native, ratio, torch, turn, words

TOKENS = 2048


def normed(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * weight


def in_pytorch(q, k, v, weight, cos, sin, pairing, caches, slots):
    q, k = (turn(normed(x.float(), weight), cos, sin, pairing).to(x.dtype) for x in (q, k))
    for cache, x in zip(caches, (k, v), strict=True):
        cache.index_copy_(0, slots, x[0])
    return q, k


def measure(pairing):
    q, k = (Cell((1, TOKENS, heads), "bf16", pairing, 1) for heads in (32, 8))
    weight, v, slots = torch.rand(128).bfloat16(), torch.randn_like(k.x), torch.randperm(TOKENS)
    caches = [torch.zeros_like(v[0]) for _ in "kv"]
    job = words(ctypes.addressof(q.job), ctypes.addressof(k.job), weight, v, *caches, slots)
    arguments = (q.x, k.x, v, weight, q.cos, q.sin, pairing, caches, slots)
    compiled = torch.compile(in_pytorch, dynamic=False)
    timers = {
        "ours": native("fused", job),
        "avx2": native("fused", job, avx2=True),
        "eager": in_python(lambda: in_pytorch(*arguments)),
        "compiled": in_python(lambda: compiled(*arguments)),
    }
    timers["ours"](1)
    assert torch.equal(caches[0][slots], k.y[0]) and torch.equal(caches[1][slots], v[0])
    q.check("ours", normed(q.x.double(), weight))
    q.y.copy_(compiled(*arguments)[0])
    q.check("compiled", normed(q.x.double(), weight))
    times = in_turns(timers | {"copy": native("fused_copy", job)})
    pairs = [("ours", "copy"), ("avx2", "copy"), ("eager", "ours"), ("compiled", "ours")]
    ratios = (f"{ratio(times[a], times[b]):.2f}" for a, b in pairs)
    return [pairing, f"{1e3 * statistics.median(times['ours']):.1f} ms", *ratios]


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(
        "| Pairing | Time | ÷ copies | the same on AVX2 | PyTorch | compiled |\n" + "|---" * 6 + "|"
    )
    for each in ("half", "interleaved"):
        print("|", " | ".join(measure(each)), "|")
