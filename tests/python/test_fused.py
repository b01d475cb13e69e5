"""Fused kernels as Python targets."""

import functools

import numpy as np
import pytest
from fused_kernels import attention, norm, quantised, stored, turned, write

import ropecheck

target = functools.partial(ropecheck.target, pairing="half", dtypes="bf16", max_tokens=96)


@target(norm="rms", cache_layout="nhd", padding_slots="skip_write", returns="q",
        cache_dtypes="e4m3", scale_mode="divide")  # fmt: skip
def serving(q, k, v, positions, spec, q_weight, k_weight, eps, slots, k_cache, v_cache,
            k_scale, v_scale):  # fmt: skip
    keys = turned(norm(k, k_weight, eps), positions, spec)
    write(k_cache, slots, stored(keys / k_scale, k_cache.dtype))
    write(v_cache, slots, stored(v.astype(float) / v_scale, v_cache.dtype))
    return turned(norm(q, q_weight, eps), positions, spec).astype(q.dtype)


@target(cache_layout="nhd")
def by_block_table(q, k, v, positions, spec, block_table, cache_lens, k_cache, v_cache):
    page, offset = np.divmod(cache_lens[:, None] + np.arange(q.shape[1]), k_cache.shape[1])
    slots = np.take_along_axis(block_table, page, 1) * k_cache.shape[1] + offset
    q, k = (turned(x, positions, spec).astype(x.dtype) for x in (q, k))
    write(k_cache, slots, k)
    write(v_cache, slots, v)
    return q, k


@target(norm="rms_token", eps=1e-5, in_place="always")
def packed(qkv, q_heads, k_heads, positions, spec, q_weight, k_weight):
    q, k, _ = np.split(qkv, [q_heads, q_heads + k_heads], axis=2)
    for x, weight in ((q, q_weight), (k, k_weight)):
        x[...] = turned(norm(x, weight, 1e-5, kind="rms_token"), positions, spec)


@target(norm="layer", norms="k", f32_weights=True)
def gated(q_gate, k, positions, spec, k_weight, k_bias, eps):
    q, gate = np.split(q_gate, 2, axis=-1)
    keys = turned(norm(k, k_weight, eps, k_bias, "layer"), positions, spec)
    return turned(q, positions, spec).astype(q.dtype), keys.astype(k.dtype), gate


@target(partial=True, window="tail", cache_layout="mla", returns="q")
def latent(q, k, q_nope, k_nope, positions, spec, slots, k_cache):
    rotated = ropecheck.Spec(spec.rotary_dim, base=spec.base, pairing="half")
    q, k = (turned(x, positions, rotated).astype(x.dtype) for x in (q, k))
    write(k_cache, slots, np.concatenate([k_nope, k], -1)[:, :, 0])
    return np.concatenate([q_nope, q], -1)


@target(output_dtypes="e4m3", scale_mode="dynamic")
def dynamic(x, positions, spec, output_dtype):
    return quantised(turned(x, positions, spec), output_dtype)


@target(kind="attention")
def attending(q, k, v, positions, spec):
    return attention(turned(q, positions, spec), turned(k, positions, spec), v).astype(q.dtype)


@target()
class Decoding:
    lag = 0

    def __init__(self, spec):
        self.spec, self.keys, self.values = spec, [], []

    def attend(self, q, k, v):
        positions = sum(each.shape[1] for each in self.keys) + np.arange(q.shape[1])[None]
        self.keys.append(turned(k, positions, self.spec))
        self.values.append(v.copy())
        q = turned(q, positions - self.lag * (len(self.keys) > 1), self.spec)
        return attention(q, np.hstack(self.keys), np.hstack(self.values)).astype(v.dtype)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "kernel", [serving, by_block_table, packed, gated, latent, dynamic, attending, Decoding]
)
def test_a_correct_kernel_passes(kernel):
    result = ropecheck.check(kernel, level="quick", seed=1, only=["reference", "kv-cache-offset"])
    assert result["total"]["judged"] > result["total"]["cases"] / 3


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_decode_that_is_off_by_one_inside_attention_is_found():
    class Lagging(Decoding):
        lag = 1

    with pytest.raises(AssertionError, match="attention weighs each key as its distance"):
        ropecheck.check(Lagging, level="quick", seed=1, only="kv-cache-offset")


def test_a_plain_kernel_keeps_its_own_eps_parameter():
    @target()
    def rope(x, positions, spec, eps="its own"):
        assert eps == "its own"
        return turned(x, positions, spec).astype(x.dtype)

    ropecheck.check(rope, level="quick", seed=1, only="reference")


@pytest.mark.parametrize(
    ("parameters", "declarations", "mend"),
    [
        ("x, weight, eps", {}, 'needs a norm; declare norm="rms"'),
        ("x, weight", {"norm": "rms"}, "needs the parameter eps"),
        ("q, k, q_weight, eps", {"norm": "rms"}, "needs the parameter k_weight"),
        ("x, weight, eps", {"norm": "rms", "norm_weight": "none"}, "does not go with"),
        ("x, weight, bias, eps", {"norm": "rms"}, "declare norm layer"),
        ("x, weight, eps", {"norm": "rmsnorm"}, "rms_token"),
        ("x", {"norm_order": "after"}, "declare norm as"),
        ("q, k, slots, k_cache", {}, 'declare cache_layout="nhd"'),
        ("q, k, k_cache", {"cache_layout": "nhd"}, "needs the parameter slots"),
        ("q, k, v, slots, k_cache", {"cache_layout": "nhd"}, "needs the parameter v_cache"),
        ("q, k", {"padding_slots": "skip_k"}, "declare cache_layout"),
        ("q, k, v, slots, k_cache, v_cache", {"cache_layout": "mla"}, "holds one key and no V"),
        ("q, k, k_scale", {}, "declare e4m3 or e5m2 in output_dtypes"),
        ("x", {"scale_mode": "dynamic"}, "needs e4m3 or e5m2"),
        ("x", {"scale_group": 32}, "need scale_mode dynamic"),
        ("q, k, q_nope", {}, "declare partial"),
        ("q, k", {"kind": "attention"}, "attention takes q, k and v"),
        ("q, k, v, softmax_scale", {}, 'needs kind="attention"'),
    ],
)
def test_what_does_not_go_together_is_refused_with_the_mend(parameters, declarations, mend):
    function = eval(f"lambda {parameters}, positions, spec: None")
    with pytest.raises((ropecheck.UsageError, ropecheck.CouldNotJudge), match=mend):
        ropecheck.check(target(**declarations)(function))


@target(norm="rms", precision="f32,norm=wide")
def rounds_its_norm(x, positions, spec, weight, eps):
    return turned(norm(x, weight, eps).astype(x.dtype), positions, spec).astype(x.dtype)


@target(cache_layout="nhd", padding_slots="skip_write")
def clamps_the_slots_of_v(q, k, v, positions, spec, slots, k_cache, v_cache):
    q, k = (turned(x, positions, spec).astype(x.dtype) for x in (q, k))
    write(k_cache, slots, k)
    write(v_cache, np.maximum(slots, 0), v)
    return q, k


@target(norm="rms", head_dims=[32, 64, 80, 128])
def drops_the_tail_of_its_sum(x, positions, spec, weight, eps):
    squares = x.astype(float)[..., : spec.head_dim // 32 * 32] ** 2
    root = np.sqrt(squares.sum(-1, keepdims=True) / spec.head_dim + eps)
    return turned(x / root * weight.astype(float), positions, spec).astype(x.dtype)


@target(kind="attention", partial=True)
def scales_by_rotary_dim(q, k, v, positions, spec):
    queries = turned(q, positions, spec) * np.sqrt(spec.head_dim / spec.rotary_dim)
    return attention(queries, turned(k, positions, spec), v).astype(q.dtype)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (rounds_its_norm, "fit a precision with norm=staged"),
        (clamps_the_slots_of_v, "cause: in the cached V alone, slot -1 is written to slot 0"),
        (drops_the_tail_of_its_sum, "the norm's factor is wrong, when head_dim is 80"),
        (scales_by_rotary_dim, "cause: the softmax scale goes by rotary_dim"),
    ],
)
def test_a_failure_says_which_result_is_wrong_when_and_why(kernel, words):
    with pytest.raises(AssertionError, match=words):
        ropecheck.check(kernel, level="quick", seed=1, only="reference")
