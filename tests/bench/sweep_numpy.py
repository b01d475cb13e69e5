"""Times `report` on 2^20 positions x 64 planes against the same sweep in NumPy, on one core.

NumPy has the same four probes, chunks and figures. Its kernel's time is left out, and ours is not.
The two are timed in turns, since a shared machine changes its speed.
"""

import os
import statistics
import sys
import tempfile
import time

import numpy as np
from commands import cost_of

TOKENS, U = 256, 2.0**-24
ROUNDS = 3
FREQUENCIES = 1e4 ** (-np.arange(64) / 64)


def ulp(value):
    return np.ldexp(U, np.frexp(value)[1])


def chunk_figures(x, y, cos, sin, first):
    x0, x1, y0, y1 = (t.astype(np.float64) for t in (*np.split(x, 2, -1), *np.split(y, 2, -1)))
    t0, t1 = x0 * cos - x1 * sin, x0 * sin + x1 * cos
    e0, e1, a0, a1 = np.abs(y0 - t0), np.abs(y1 - t1), np.abs(t0), np.abs(t1)
    norm2 = t0 * t0 + t1 * t1
    squared = (e0 * e0 + e1 * e1) / norm2
    own, cross = 5 * U * np.abs(cos), 5 * U * np.abs(sin)
    b0 = own * np.abs(x0) + cross * np.abs(x1) + U * a0 + 4 * U * a1
    b1 = own * np.abs(x1) + cross * np.abs(x0) + U * a1 + 4 * U * a0
    c, s, u0, u1 = cos[:, 0], sin[:, 0], y0[:, 0], y1[:, 0]
    keys = np.stack([y0[:, 3], y1[:, 3], t0[:, 3], -t1[:, 3]], 1) * np.array([[1], [1], [-1], [1]])
    queries = np.stack([y0[:, 2], y1[:, 2], t0[:, 2], t1[:, 2]], 1)
    lengths = np.sqrt(norm2[:, 2:].sum(-1))
    near = np.einsum("tij,tij->t", queries[1:], keys[:-1]) / (lengths[1:, 0] * lengths[:-1, 1])
    first = first or (keys[0], lengths[0, 1], near)
    far = np.einsum("tij,ij->t", queries, first[0]) / (lengths[:, 0] * first[1])
    return first, (
        squared.max((0, 1)),
        squared.sum(),
        (np.maximum(e0, e1) / ulp(np.sqrt(norm2))).max(),
        np.maximum(e0 / ulp(a0), e1 / ulp(a1)).max(),
        np.maximum(e0 / b0, e1 / b1).max(),
        np.abs(np.arctan2(c * u1 - s * u0, c * u0 + s * u1)).max(),
        np.abs(np.sqrt(u0 * u0 + u1 * u1) - 1).max(),
        max(np.abs(near).max(), np.abs(far).max()),
        np.abs(near - first[2]).max(),
    )


def numpy_seconds(length):
    x = np.random.default_rng(0).uniform(1, 1.4, (TOKENS, 4, 128)).astype(np.float32)
    x[:, 0] = np.repeat([1, 0], 64)
    first, in_kernel, began = None, 0, time.perf_counter()
    for start in range(0, length, TOKENS):
        angles = np.arange(start, start + TOKENS)[:, None, None] * FREQUENCIES
        cos, sin = np.cos(angles), np.sin(angles)
        x[:, 1:2] = 1.5 * np.concatenate([sin, cos], -1)
        in_kernel -= time.perf_counter()
        x0, x1 = np.split(x, 2, -1)
        y = np.concatenate([x0 * cos - x1 * sin, x0 * sin + x1 * cos], -1).astype(np.float32)
        in_kernel += time.perf_counter()
        first, figures = chunk_figures(x, y, cos, sin, first)
        assert figures[4] <= 1 and figures[7] < 1e-6
    return time.perf_counter() - began - in_kernel


def report(command, length):
    with tempfile.TemporaryDirectory() as folder:
        options = ["--context", length, "-o", f"{folder}/r.html", "--findings", folder]
        return cost_of(command, "report", "cpu", "--dtype", "f32", *options).seconds


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    ratios = []
    for _ in range(ROUNDS):
        before = report(sys.argv[1], 2**20)
        theirs = numpy_seconds(2**20)
        ratios.append(2 * theirs / (before + report(sys.argv[1], 2**20)))
        print(
            f"NumPy {np.__version__}: {theirs:.1f} s; ours: {before:.1f} s; ratio {ratios[-1]:.1f}"
        )
    print(f"median ratio {statistics.median(ratios):.1f}")
