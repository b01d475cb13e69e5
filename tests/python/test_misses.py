"""Wrong kernels that only one kind of case shows."""

import numpy as np
import pytest
from kernels import rotate, turn

import ropecheck

half = ropecheck.target(pairing="half")
far = ropecheck.target(pairing="half", max_position=10_485_759)


def failure_of(kernel, only, level="quick", **options):
    with pytest.raises(AssertionError) as failure:
        ropecheck.check(kernel, only=only, level=level, seed=1, **options)
    return str(failure.value)


def in_f32(x, positions, spec, error=0):
    frequencies = spec.frequencies.astype(np.float32) * np.float32(1 + error)
    return turn(x, positions[:, :, None, None].astype(np.float32) * frequencies)


@pytest.mark.parametrize("pool", [1, 2])
def test_a_result_in_a_buffer_that_is_used_again(pool):
    @half
    class Rope:
        def __init__(self):
            self.buffers, self.calls = {}, 0

        def __call__(self, x, positions, spec):
            self.calls += 1
            y = self.buffers.setdefault((x.shape, self.calls % pool), np.empty(x.shape, x.dtype))
            y[...] = rotate(x, positions, spec)
            return y

    text = failure_of(Rope, "history")
    assert "a result survives later calls" in text and "cause: it returns memory that it" in text


def test_angles_kept_under_a_key_that_ignores_the_order():
    last = {}

    @half
    def rope(x, positions, spec):
        key = (spec, positions.shape, tuple(np.sort(positions, None)))
        if key not in last:
            last.clear()
            last[key] = positions.copy()
        return rotate(x, last[key], spec)

    assert "FAIL history" in failure_of(rope, "history")


@pytest.mark.parametrize(
    "moved",
    [
        lambda x, p: p[:1] if x.shape[1] > 4096 else p,
        lambda x, p: p + (x.shape[1] > 512 and x.shape[1] % 512 == 1),
        lambda x, p: p + (x.shape[2] > 130),
    ],
    ids=["long rows", "just past a chunk", "many heads"],
)
def test_a_path_for_large_calls(moved):
    rope = half(lambda x, positions, spec: rotate(x, moved(x, positions), spec))
    assert "FAIL reference" in failure_of(rope, "reference")


@pytest.mark.parametrize("declarations", [{}, {"max_tokens": 1000}, {"schedules": "linear"}])
def test_the_default_level_sends_every_position(declarations):
    seen = np.zeros(131072, bool)

    @ropecheck.target(pairing="half", head_dims=[4], max_heads=1, **declarations)
    def rope(x, positions, spec):
        seen[positions[x.any((2, 3))]] = True
        return turn(x, positions[:, :, None, None] * spec.frequencies)

    ropecheck.check(rope, only="reference", seed=1)
    assert seen.all()


@pytest.mark.parametrize(
    "moved",
    [lambda p: np.where(p >= 2**21, p & ~1, p), lambda p: p + (p > 3_900_000)],
    ids=["last bit lost", "one ahead"],
)
def test_a_slip_of_one_position_in_millions(moved):
    rope = far(lambda x, positions, spec: in_f32(x, moved(positions), spec))
    assert "far positions turn at the frequency of near" in failure_of(
        rope, "reference", "standard"
    )


def test_a_frequency_that_is_not_quite_1_and_differs_in_decode_passes_to_4_million():
    @far
    def rope(x, positions, spec):
        return in_f32(x, positions, spec, 2**-21 if x.shape[1] == 1 else -(2**-21))

    total = ropecheck.check(rope, only=["reference", "kv-cache-offset"], seed=1)["total"]
    assert total["farthest_position_judged"] > 4e6 < total["nearest_position_unverified"]


def test_recipe_pow_resolves_to_2_to_the_24():
    spec, x = ropecheck.Spec(8, pairing="half"), np.ones((1, 1, 1, 8), np.float32)
    position = np.array([[2**24 - 1]])
    ropecheck.assert_close(in_f32(x, position, spec), x, position, spec, precision="recipe=pow")
    with pytest.raises(AssertionError):
        y = in_f32(x, position - 1, spec)
        ropecheck.assert_close(y, x, position, spec, precision="recipe=pow")


class Cache:
    def __init__(self, spec):
        self.spec, self.k, self.v, self.length = spec, None, None, 0

    def append(self, q, k, v):
        positions = self.length + np.arange(q.shape[1])[None]
        self.length += q.shape[1]
        k = rotate(k, positions, self.spec)
        self.k = k if self.k is None else np.concatenate([self.k, k], 1)
        self.v = v.copy() if self.v is None else np.concatenate([self.v, v], 1)
        return rotate(q, positions, self.spec), self.k, self.v

    def truncate(self, keep):
        self.k, self.v, self.length = self.k[:, :keep], self.v[:, :keep], keep


def test_a_cache_that_overwrites_the_input_of_a_later_append():
    @half
    class Scribbles(Cache):
        def append(self, q, k, v):
            is_later, results = self.length > 0, super().append(q, k, v)
            k[...] *= not is_later
            return results

    assert "inputs are unchanged" in failure_of(Scribbles, "kv-cache-offset")


def test_a_cache_that_takes_a_later_append_to_be_dense():
    @half
    class Dense(Cache):
        def append(self, q, k, v):
            if self.length and v.strides[-1] > v.itemsize:
                v = np.lib.stride_tricks.as_strided(v, strides=(*v.strides[:-1], v.itemsize))
            return super().append(q, k, v)

    assert "returns its values as they were" in failure_of(Dense, "kv-cache-offset")


def test_a_cache_that_remembers_its_last_use():
    @half
    class Stale(Cache):
        def truncate(self, keep):
            length = self.length
            super().truncate(keep)
            self.length = keep or length

    ropecheck.check(half(Cache), only="history", level="quick", seed=1)
    assert "FAIL history" in failure_of(Stale, "history")


def test_a_cache_that_goes_wrong_in_a_chunk_across_a_page_edge():
    @half
    class Paged(Cache):
        def append(self, q, k, v):
            crosses = self.length % 256 and self.length % 256 + q.shape[1] > 300
            return super().append(q, -k if crosses else k, v)

    assert "FAIL kv-cache-offset" in failure_of(Paged, "kv-cache-offset")


def test_a_cache_that_ignores_a_second_removal_in_a_row():
    @half
    class Once(Cache):
        removed = False

        def append(self, q, k, v):
            self.removed = False
            return super().append(q, k, v)

        def truncate(self, keep):
            if not self.removed:
                super().truncate(keep)
            self.removed = True

    assert "FAIL kv-cache-offset" in failure_of(Once, "kv-cache-offset")


@pytest.mark.parametrize("max_position", [99, 131071])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_compiled_kernel_reads_past_the_last_row_of_its_table(max_position, seed):
    @ropecheck.target(pairing="half", compiles=True, max_position=max_position)
    def rope(x, positions, cos_table, sin_table):
        if (positions == len(cos_table) - 1).any():
            raise IndexError("past the table")
        cos, sin = cos_table[positions][:, :, None], sin_table[positions][:, :, None]
        x0, x1 = np.split(x, 2, -1)
        return np.concatenate([x0 * cos - x1 * sin, x0 * sin + x1 * cos], -1)

    with pytest.raises(AssertionError, match="past the table"):
        ropecheck.check(rope, only="memory", level="quick", seed=seed)
