"""Times the judge against NumPy float64 on [1, 2048, 32, 128] f32, in turns, on one core."""

import json
import os
import statistics
import subprocess
import sys
import time

import numpy as np

ROUNDS = 7


def rotate(x, positions):
    angles = np.outer(positions, 1e4 ** (-np.arange(64) / 64))[None, :, None, :]
    cos, sin = np.cos(angles), np.sin(angles)
    x0, x1 = x[..., :64].astype(np.float64), x[..., 64:].astype(np.float64)
    return x0 * cos - x1 * sin, x0 * sin + x1 * cos


def worst_error(x, y, positions):
    """The largest error relative to the plane's norm."""
    y0, y1 = rotate(x, positions)
    error = np.maximum(np.abs(y[..., :64] - y0), np.abs(y[..., 64:] - y1))
    return (error / np.sqrt(y0 * y0 + y1 * y1)).max()


def judge_ms(benchmark):
    options = ["--benchmark_filter=f32_half", "--benchmark_format=json"]
    report = json.loads(subprocess.check_output([benchmark, *options]))
    return report["benchmarks"][0]["real_time"]


def main(benchmark):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    positions = np.arange(2048)
    x = np.random.default_rng(0).standard_normal((1, 2048, 32, 128), dtype=np.float32)
    y = np.concatenate(rotate(x, positions), axis=-1).astype(np.float32)
    pairs = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        assert worst_error(x, y, positions) < 1e-7
        pairs.append((1000 * (time.perf_counter() - start), judge_ms(benchmark)))
    numpy_ms, ours_ms = (statistics.median(column) for column in zip(*pairs, strict=True))
    ratio = statistics.median(theirs / ours for theirs, ours in pairs)
    print(f"NumPy {np.__version__}: {numpy_ms:.1f} ms; judge: {ours_ms:.2f} ms; ratio {ratio:.1f}")


if __name__ == "__main__":
    main(sys.argv[1])
