"""The faults in docs/peers.md are still there. A failure here may mean that one is mended."""

import mlx.core as mx
import pytest
import torch
from ropecheck.adapters import onnx_runtime, torch_onnx, transformers_cache, transformers_llama
from rotary_embedding_torch import RotaryEmbedding

import ropecheck


def findings(kernel, only, level="quick"):
    with pytest.raises(AssertionError) as failure:
        ropecheck.check(kernel, level=level, seed=1, only=only)
    return str(failure.value)


def test_a_transformers_rotary_module_cast_to_bfloat16_is_wrong():
    class Cast(transformers_llama.Rope):
        def __init__(self, spec):
            super().__init__(spec)
            self.rotary.to(torch.bfloat16)

    assert "each plane turns at the spec's frequency" in findings(Cast, ["reference", "spectrum"])


def test_torch_onnx_accepts_position_minus_one():
    validating = ropecheck.target(framework="torch", pairing="half", layout="bhsd", validates=True)
    assert "accepted position -1" in findings(validating(torch_onnx.rope), "rejection")


def test_mlx_has_a_wrong_gradient_and_cannot_take_an_empty_batch():
    @ropecheck.target(
        framework="mlx", pairing="interleaved", partial=True, layout="bhsd", backward="autograd"
    )
    def rope(x, offset, spec):
        return mx.fast.rope(
            x, spec.rotary_dim, traditional=True, base=spec.base, scale=1, offset=offset
        )

    text = findings(rope, ["reference", "inverse"], "standard")
    assert "the inverse is the transpose" in text and "batch 0" in text


def test_rotary_embedding_torch_rounds_positions_and_cannot_take_one_plane():
    @ropecheck.target(
        framework="torch", pairing="interleaved", dtypes="bf16", positions="shared", layout="bhsd"
    )
    def rope(x, offset, spec):
        return RotaryEmbedding(spec.head_dim, theta=spec.base).rotate_queries_or_keys(
            x, offset=int(offset[0]) if len(offset) else 0
        )

    text = findings(rope, "reference")
    assert "at position 257" in text
    with pytest.raises(ZeroDivisionError):
        RotaryEmbedding(2)


def test_onnx_runtime_refuses_more_tokens_than_table_rows():
    @ropecheck.target(pairing="half", layout="bhsd")
    def rope(x, cos_table, sin_table, positions):
        inputs = {"x": x, "cos": cos_table, "sin": sin_table, "positions": positions}
        return onnx_runtime.session(x.dtype, False, 0).run(None, inputs)[0]

    assert "positions [[0, 0]]" in findings(rope, "reference")


def test_dynamic_cache_loses_count_in_an_empty_batch():
    cache = transformers_cache.DynamicCache()
    cache.update(torch.ones(0, 1, 5, 2), torch.ones(0, 1, 5, 2), 0)
    assert cache.get_seq_length() == 0
