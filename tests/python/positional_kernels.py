"""Correct NumPy kernels that are told where their tokens are in each of the newer ways."""

import numpy as np
from kernels import turn


def axis_angles(coordinates, spec):
    """From [axes, ...] to [..., planes], for split or mapped axes."""
    if spec.axes == "mapped":
        return np.moveaxis(coordinates[list(spec.axis_of)], 0, -1) * spec.frequencies
    ladders = (spec.base ** (-np.arange(0, width, 2) / width) for width in spec.widths)
    return np.concatenate(
        [along[..., None] * ladder for along, ladder in zip(coordinates, ladders, strict=True)], -1
    )


def by_axes(x, positions, spec):
    return turn(x, axis_angles(positions.astype(np.float64), spec)[:, :, None])


LINES = {
    "index": lambda n, start, stop: np.arange(n),
    "centred": lambda n, start, stop: np.arange(n) - (n + 1) // 2,
    "normalised": lambda n, start, stop: np.arange(0.5, n) / n * 2 - 1,
    "linspace": lambda n, start, stop: np.linspace(-1, 1, n),
    "cropped": lambda n, start, stop: np.linspace(start, stop, n, endpoint=False),
}


def cells(grid, coordinates="index", box=((0, 0), (1, 1))):
    """[axes, cells]."""
    lines = [np.arange(n) for n in grid[:-2]]
    lines += [LINES[coordinates](*each) for each in zip(grid[-2:], *box, strict=True)]
    return np.stack(np.meshgrid(*lines, indexing="ij")).reshape(len(grid), -1).astype(np.float64)


def zigzag(length, rank, ranks):
    if ranks == 1:
        return np.arange(length)
    chunks = np.arange(length).reshape(2 * ranks, -1)
    return chunks[[rank, -1 - rank]].ravel()


def packed_zigzag(x, cu_seqlens, rank, ranks, spec):
    positions = np.concatenate([[], *(zigzag(n, rank, ranks) for n in np.diff(cu_seqlens) if n)])
    return turn(x, positions[:, None, None] * spec.frequencies)


class WorkingCache:
    """With left padding, eviction and, if `window` is set, a sliding window."""

    window = None

    def __init__(self, spec):
        self.frequencies, self.count, self.kept = spec.frequencies, 0, None

    def first_position(self, left_padding):
        return self.count - left_padding[:, None]

    def append(self, q, k, v, left_padding):
        positions = self.first_position(left_padding) + np.arange(q.shape[1])
        angles = positions[:, :, None, None] * self.frequencies
        new = [turn(k, angles), v.copy()]
        earlier = self.kept or [each[:, :0] for each in new]
        if self.window:
            earlier = [each[:, max(each.shape[1] - self.window + 1, 0) :] for each in earlier]
        self.kept = [np.concatenate(pair, 1) for pair in zip(earlier, new, strict=True)]
        self.count += q.shape[1]
        return turn(q, angles), *self.kept


class EvictingCache(WorkingCache):
    def evict(self, keep, count):
        self.kept = self.kept and [np.delete(x, np.s_[keep : keep + count], 1) for x in self.kept]
