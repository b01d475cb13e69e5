"""`reference` and `assert_close` with fused steps."""

import ml_dtypes
import numpy as np
import pytest
from fused_kernels import attention, norm, quantised, turned, write

import ropecheck
from ropecheck import UsageError, assert_close

BF16, E4M3 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn
SPEC = ropecheck.Spec(64, base=5e5, pairing="half")
RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((2, 5, 4, 64)).astype(BF16)
K, V = RANDOM.standard_normal((2, 2, 5, 2, 64)).astype(BF16)
WEIGHT, BIAS = RANDOM.uniform(0.5, 2, (2, 64)).astype(BF16)
POSITIONS = np.arange(1000, 1010).reshape(2, 5)
SLOTS = np.array([[0, 23, -1, 7, 8], [11, 2, 3, -1, 15]])
NORM = {"norm": "rms", "weight": WEIGHT, "eps": 1e-2, "precision": "f32"}
ROTATED = turned(X, POSITIONS, SPEC)


def test_the_reference_norms_before_or_after():
    token_weight = np.tile(WEIGHT, 4) * np.repeat([1, 2, 4, 8], 64)
    for keywords, expected in [
        ({"norm": "rms"}, turned(norm(X, WEIGHT, 0.01), POSITIONS, SPEC)),
        ({"norm": "rms", "norm_order": "after"}, norm(ROTATED, WEIGHT, 0.01)),
        ({"norm": "layer", "bias": BIAS, "norm_weight": "1+w"},
         turned(norm(X, 1 + WEIGHT.astype(float), 0.01, BIAS, "layer"), POSITIONS, SPEC)),
        ({"norm": "rms_token", "weight": token_weight},
         turned(norm(X, token_weight, 0.01, kind="rms_token"), POSITIONS, SPEC)),
    ]:  # fmt: skip
        exact = ropecheck.reference(
            X, POSITIONS, SPEC, **{"weight": WEIGHT, "eps": 0.01} | keywords
        )
        np.testing.assert_allclose(exact, expected, atol=1e-10)


def test_a_wrong_norm_is_told_its_cause():
    assert_close(
        turned(norm(X, WEIGHT, 1e-2), POSITIONS, SPEC).astype(BF16), X, POSITIONS, SPEC, **NORM
    )
    short = turned(norm(X, WEIGHT, 1e-2 * 63 / 64), POSITIONS, SPEC) * np.sqrt(63 / 64)
    with pytest.raises(AssertionError, match="cause: the mean square is taken over D - 1"):
        assert_close(short.astype(BF16), X, POSITIONS, SPEC, **NORM)


@pytest.mark.parametrize(
    ("layout", "arrange"),
    [
        ("nhd", lambda cache: cache),
        ("hnd", lambda cache: cache.swapaxes(1, 2)),
        ("flat", lambda cache: cache.reshape(24, -1)),
        ("tiled", lambda cache: cache.reshape(4, 6, 4, 8, 8).transpose(0, 2, 3, 1, 4)),
    ],
)
def test_a_cache_is_judged_in_its_slots_and_everywhere_else(layout, arrange):
    before = np.ones((4, 6, 4, 64), BF16)
    cache = before.copy()
    write(cache, SLOTS, ROTATED.astype(BF16))
    given = {"cache_layout": layout, "slots": SLOTS, "cache_before": arrange(before)}
    assert_close(arrange(cache), X, POSITIONS, SPEC, **given)
    cache[3, 5, 2, 9] += 1
    with pytest.raises(AssertionError, match=r"y\[0,1,2,9\]"):
        assert_close(arrange(cache), X, POSITIONS, SPEC, **given)
    cache[3, 4, 0, 0] = 0
    with pytest.raises(AssertionError, match="slot 22 of 24 was written"):
        assert_close(arrange(cache), X, POSITIONS, SPEC, **given)


def test_dynamic_scales_are_judged_with_their_values():
    y, scales = quantised(ROTATED, E4M3)
    assert_close(y, X, POSITIONS, SPEC, scales=scales, precision="f32")
    transposed = (each.swapaxes(1, 2) for each in (y, X))
    assert_close(*transposed, POSITIONS, SPEC, scales=scales.swapaxes(1, 2), layout="bhsd")
    with pytest.raises(AssertionError, match=r"the scale of y\[0,0,0,0\]"):
        assert_close((y.astype(float) / 2).astype(E4M3), X, POSITIONS, SPEC, scales=2 * scales)
    y, scales = quantised(ROTATED.reshape(2, 5, 4, 2, 32), E4M3)
    assert_close(y.reshape(X.shape), X, POSITIONS, SPEC, scales=scales, scale_group=32)


@pytest.mark.parametrize("queries", [5, 1])
def test_attention_is_judged_for_any_v(queries):
    q, keys = X[:, -queries:], turned(K, POSITIONS, SPEC)
    exact = attention(ROTATED[:, -queries:], keys, V)
    np.testing.assert_allclose(ropecheck.reference(q, POSITIONS, SPEC, k=K, v=V), exact, atol=1e-10)
    assert_close(exact.astype(BF16), q, POSITIONS, SPEC, k=K, v=V, precision="f32")
    late = attention(turned(q, POSITIONS[:, -queries:] + 1, SPEC), keys, V)
    with pytest.raises(AssertionError, match="at position 100"):
        assert_close(late.astype(BF16), q, POSITIONS, SPEC, k=K, v=V, precision="f32")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"weight": WEIGHT}, "weight= needs norm="),
        ({"norm": "rms", "weight": WEIGHT}, "needs eps="),
        ({"norm": "rms", "eps": 1e-6}, "needs its weight"),
        (NORM | {"weight": WEIGHT[:32]}, "has 32 values, and norm rms needs 64"),
        (NORM | {"bias": BIAS}, "only a LayerNorm"),
        (NORM | {"inverse": True}, "leave out inverse"),
        ({"cache_layout": "hnd", "slots": SLOTS}, "no hnd cache of 4 heads"),
        ({"cache_layout": "nhd", "slots": SLOTS}, "below the cache's 10"),
        ({"scales": np.ones(3)}, "scales have shape"),
        ({"scales": np.ones((2, 4, 5))}, "scales have shape"),
        ({"scales": np.ones((2, 5, 4)), "scale_floor": 1e9}, "at most 1"),
        (NORM | {"eps": "1e-6"}, "must be a number"),
        ({"cache_layout": "nhd", "slots": SLOTS * 0 - 1, "cache_before": X}, "y itself"),
        (NORM | {"k": K, "v": V}, "needs k_weight="),
        ({"k": K}, "needs v="),
        ({"k": K[:, :2], "v": V[:, :2]}, "at least its tokens"),
    ],
)
def test_keywords_that_do_not_fit_are_refused(keywords, words):
    with pytest.raises(UsageError, match=words):
        assert_close(X, X, POSITIONS, SPEC, **keywords)


def test_attention_that_would_hide_a_missing_rotation_is_not_judged():
    k, v = np.random.default_rng(1).standard_normal((2, 1, 1024, 1, 64)).astype(BF16)
    q, positions = X[:1, :1, :1], np.arange(1024)
    exact = ropecheck.reference(q, positions, SPEC, k=k, v=v)
    with pytest.raises(ropecheck.CouldNotJudge, match="rotates nothing would pass"):
        assert_close(exact.astype(BF16), q, positions, SPEC, k=k, v=v)
    with pytest.raises(UsageError, match="each of its 1024 keys"):
        assert_close(exact.astype(BF16), q, [1023], SPEC, k=k, v=v)


def test_attention_whose_exp_flushes_passes():
    q, k = np.zeros((2, 1, 2, 1, 64), np.float32)
    q[0, 1, 0, 0], k[0, 0, 0, 0] = 32, -44
    v = np.eye(2, 64, dtype=np.float32)[None, :, None]
    y = ropecheck.reference(q, [0, 1], SPEC, k=k, v=v).astype(np.float32)
    assert 0 < y[0, 1, 0, 0] < 1e-38
    y[0, 1, 0, 0] = 0
    with pytest.raises(ropecheck.CouldNotJudge):  # And not an AssertionError.
        assert_close(y, q, [0, 1], SPEC, k=k, v=v)


def test_a_norm_may_multiply_by_its_weight_first():
    x = np.full((1, 1, 1, 64), 3 * 2.0**-149, np.float32)
    weight = np.full(64, 0.5, np.float32)
    y = turned(x * weight * np.float32(1e3), np.array([[1]]), SPEC).astype(np.float32)
    assert_close(y, x, [1], SPEC, norm="rms", weight=weight, eps=1e-6)


def test_a_staged_norm_may_round_to_f32_under_f64_arithmetic():
    x = X.astype(np.float32)
    y = turned(norm(x, WEIGHT, 1e-2).astype(np.float32), POSITIONS, SPEC).astype(np.float32)
    assert_close(y, x, POSITIONS, SPEC, **NORM | {"precision": "f64,norm=staged"})
    with pytest.raises(AssertionError):
        assert_close(y, x, POSITIONS, SPEC, **NORM | {"precision": "f64,norm=wide"})


def test_heads_that_a_narrow_sum_may_overflow_in_are_told_as_unverified():
    x = X.astype(np.float16)
    y = turned(norm(x, WEIGHT, 1e-2), POSITIONS, SPEC).astype(np.float16)
    x[0, 0, 0], y[0, 0, 0] = 40, 0
    with pytest.warns(ropecheck.UnverifiedWarning, match="64 of 2560 elements"):
        assert_close(y, x, POSITIONS, SPEC, **NORM | {"precision": "framework,norm=narrow"})
