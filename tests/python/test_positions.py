"""Axes, grids, real coordinates, shares and working caches, for Python targets."""

import math

import numpy as np
import pytest
from kernels import turn
from positional_kernels import (
    LINES,
    EvictingCache,
    WorkingCache,
    axis_angles,
    by_axes,
    cells,
    packed_zigzag,
)

import ropecheck

SPLIT = ropecheck.Spec(16, pairing="half", axes="split", widths=[4, 6, 6])


def gate(kernel, only=("reference", "spectrum"), model=None, **declared):
    target = ropecheck.target(**{"pairing": "half", "dtypes": ["f32"], **declared})(kernel)
    result = ropecheck.check(target, level="quick", seed=1, only=only, model=model)
    assert result["total"]["judged"] > result["total"]["cases"] / 3
    return result


def finding(kernel, only="reference", **declared):
    with pytest.raises(AssertionError, match="FAIL") as failure:
        gate(kernel, only, **declared)
    return str(failure.value)


def test_split_and_mapped_axes_pass_and_an_exchange_is_named():
    gate(by_axes, (), axes=["split", "mapped"], axis_counts=[2, 3, 4])
    text = finding(lambda x, positions, spec: by_axes(x, positions[[0, 2, 1]], spec), axes="split")
    assert "the height and width axes are exchanged" in text


def test_real_coordinates_are_not_whole():
    def rope(x, positions, spec):
        return turn(x, positions[:, :, None, None] * spec.frequencies)

    gate(rope, coordinates="real")
    text = finding(
        lambda x, positions, spec: rope(x, np.trunc(positions), spec), coordinates="real"
    )
    assert "cause:" in text and "whole" in text


@pytest.mark.parametrize("coordinates", ["centred", "index", "normalised"])
def test_a_grid_passes_only_with_its_own_coordinates(coordinates):
    def rope(x, grid, spec):
        return by_axes(x, cells(grid, coordinates)[:, None], spec)

    gate(rope, axes="split", grid_coordinates=coordinates)
    assert coordinates in finding(rope, axes="split", grid_coordinates="linspace")


def test_a_grid_may_have_a_box_a_scale_and_tokens_in_front():
    def rope(x, grid, grid_box, spec):
        turned = by_axes(x[:, 2:], math.pi * cells(grid, "cropped", grid_box)[:, None], spec)
        return np.concatenate([x[:, :2], turned], 1)

    declared = {"axes": "split", "grid_coordinates": "cropped", "grid_scale": math.pi}
    gate(rope, prefix_tokens=2, **declared)


def test_a_scaled_grid_may_be_centred_after_it_is_scaled():
    def rope(x, grid, spec):
        whole, scale = cells(grid).astype(np.float32), np.float32(0.37)
        centre = (cells(grid) - cells(grid, "centred")).astype(np.float32)
        return by_axes(x, (whole * scale - centre * scale).astype(float)[:, None], spec)

    gate(rope, axes="split", grid_coordinates="centred", grid_scale=0.37)


def test_a_models_grid_must_be_the_targets():
    def rope(x, grid, spec):
        return by_axes(x, cells(grid)[:, None], spec)

    with pytest.raises(ropecheck.CouldNotJudge, match="a grid of centred coordinates"):
        gate(rope, model="qwen-image", axes="split", pairing="interleaved")
    with pytest.raises(ropecheck.CouldNotJudge, match="needs a grid or real coordinates"):
        gate(by_axes, model="dinov3", axes="axial")


@pytest.mark.parametrize("model", ["flux", "wan"])
def test_a_kernel_with_one_axis_does_not_pass_for_an_image_model(model):
    with pytest.raises(ropecheck.CouldNotJudge, match="axes split is not declared"):
        gate(lambda x, positions, spec: x, model=model, pairing=["half", "interleaved"])


def test_the_ranks_together_give_the_unsharded_result():
    def contiguous(x, cu_seqlens, rank, ranks, spec):
        shares = (np.arange(n).reshape(ranks, -1)[rank] for n in np.diff(cu_seqlens) if n)
        return turn(x, np.concatenate([[], *shares])[:, None, None] * spec.frequencies)

    gate(packed_zigzag, "sharding", layout="thd", sharding="zigzag")
    gate(contiguous, "sharding", layout="thd", sharding="contiguous")
    assert "contiguous" in finding(contiguous, "sharding", layout="thd", sharding="zigzag")


def test_padding_between_sequences_is_not_counted():
    def rope(x, cu_seqlens, cu_seqlens_padded, spec):
        positions = np.concatenate([[], *map(np.arange, np.diff(cu_seqlens_padded))])
        return turn(x, positions[:, None, None] * spec.frequencies)

    def unpadded(x, cu_seqlens, cu_seqlens_padded, spec):
        starts = cu_seqlens[np.searchsorted(cu_seqlens, np.arange(len(x)), "right") - 1]
        return turn(x, (np.arange(len(x)) - starts)[:, None, None] * spec.frequencies)

    gate(rope, layout="thd")
    assert "padding" in finding(unpadded, layout="thd")


def test_reading_half_of_a_full_table_or_one_heads_shows():
    def rope(x, cos, sin):
        halves = np.split(x.astype(np.float64), 2, -1)
        return (x * cos + np.concatenate([-halves[1], halves[0]], -1) * sin).astype(x.dtype)

    def first_half(x, cos, sin):
        return rope(x, *(np.tile(np.split(each, 2, -1)[0], 2) for each in (cos, sin)))

    declared = {"table_layout": "full", "table_heads": True}
    gate(rope, **declared)
    assert "half" in finding(first_half, **declared)
    assert "head" in finding(lambda x, cos, sin: rope(x, cos[:, :, :1], sin[:, :, :1]), **declared)


def test_caches_with_padding_a_window_or_eviction():
    class Sliding(WorkingCache):
        window = 5

    class CountsPadding(WorkingCache):
        def first_position(self, left_padding):
            return self.count + 0 * left_padding[:, None]

    gate(Sliding, "kv-cache-offset", sliding_window=5)
    gate(EvictingCache, "kv-cache-offset")
    assert "padding" in finding(CountsPadding, "kv-cache-offset")


def test_a_class_that_is_built_once_is_built_seldom_and_the_verdict_says_so():
    built = []

    class Rope:
        def __init__(self, spec):
            built.append(spec)
            self.frequencies = spec.frequencies

        def __call__(self, x, positions):
            return turn(x, positions[:, :, None, None] * self.frequencies)

    result = gate(Rope, model="llama-2-7b", built_once=True)
    assert "one instance for many cases" in result["rests_on"]
    assert len(built) <= 2 < result["total"]["cases"] / 20


@pytest.mark.parametrize(
    ("parameters", "declared", "message"),
    [
        ("x, rank, ranks", {}, "go together"),
        ("x, positions", {"grid_scale": 2.0}, "does not take `grid`"),
        ("x, grid", {"grid_coordinates": "cropped"}, "grid_box goes with"),
    ],
)
def test_a_declaration_that_its_parameters_contradict_is_refused(parameters, declared, message):
    with pytest.raises(ropecheck.UsageError, match=message):
        ropecheck.target(pairing="half", **declared)(eval(f"lambda spec, {parameters}: x"))


@pytest.mark.parametrize("coordinates", sorted(LINES))
def test_the_reference_of_a_grid_is_that_of_its_coordinates(coordinates):
    x = np.random.default_rng(1).standard_normal((1, 2 * 3 * 5, 2, 16)).astype(np.float32)
    box = ((1, 2), (4, 9)) if coordinates == "cropped" else ((), ())
    grid = ropecheck.Grid((2, 3, 5), coordinates, box=box)
    positions = cells(grid.sides, coordinates, ((1, 2), (4, 9)))[:, None]
    exact = turn(x.astype(np.float64), axis_angles(positions, SPLIT)[:, :, None])
    np.testing.assert_allclose(ropecheck.reference(x, grid, SPLIT), exact, atol=1e-13)
    ropecheck.assert_close(exact.astype(np.float32), x, grid, SPLIT)
    ropecheck.assert_close(exact.astype(np.float32), x, positions, SPLIT, coordinates="real")
    with pytest.raises(AssertionError):
        ropecheck.assert_close(by_axes(x, positions + 1e-3, SPLIT), x, grid, SPLIT)
