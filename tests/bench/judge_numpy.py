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


def milliseconds(benchmark):
    """Of reading both tensors, and of judging them."""
    options = ["--benchmark_filter=read_prefill|f32_half", "--benchmark_format=json"]
    report = json.loads(subprocess.check_output([benchmark, *options]))
    return [each["real_time"] for each in report["benchmarks"]]


def main(benchmark):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    positions = np.arange(2048)
    x = np.random.default_rng(0).standard_normal((1, 2048, 32, 128), dtype=np.float32)
    y = np.concatenate(rotate(x, positions), axis=-1).astype(np.float32)
    rounds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        assert worst_error(x, y, positions) < 1e-7
        rounds.append((1000 * (time.perf_counter() - start), *milliseconds(benchmark)))
    print(
        f"the judge: {statistics.median(ours for *_, ours in rounds):.1f} ms, "
        f"{statistics.median(ours / read for _, read, ours in rounds):.2f} times a read, "
        f"{statistics.median(theirs / ours for theirs, _, ours in rounds):.1f} times NumPy's rate"
    )


if __name__ == "__main__":
    main(sys.argv[1])
