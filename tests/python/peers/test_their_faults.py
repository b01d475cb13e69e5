"""The faults in docs/peers.md are still there. A failure here may mean that one is mended."""

from pathlib import Path

import mlx.core as mx
import pytest
import torch
from audit_every_type import audit_type
from ropecheck.adapters import (
    diffusers_cogvideox,
    onnx_attention,
    sglang_cache_triton,
    sglang_triton,
    torch_onnx,
    transformers_cache,
    transformers_llama,
)
from rotary_embedding_torch import RotaryEmbedding
from transformers import Gemma3TextConfig
from transformers.models.gemma3 import modeling_gemma3

import ropecheck
from ropecheck._emulation import emulation
from ropecheck._ptx import Trapped


def findings(kernel, only, level="quick"):
    with pytest.raises(AssertionError) as failure:
        ropecheck.check(kernel, level=level, seed=1, only=only)
    return str(failure.value)


def test_a_transformers_rotary_module_cast_to_bfloat16_is_wrong():
    class Cast(transformers_llama.Rope):
        def __init__(self, spec):
            super().__init__(spec)
            self.rotary.to(torch.bfloat16)

    text = findings(Cast, ["reference", "spectrum"])
    assert "frequencies are rounded to bf16" in text and "also breaks: spectrum" in text


def test_torch_onnx_accepts_position_minus_one():
    validating = ropecheck.target(framework="torch", pairing="half", layout="bhsd", validates=True)
    assert "accepted position -1" in findings(validating(torch_onnx.rope), "rejection")


def test_mlx_has_a_wrong_gradient_and_cannot_take_an_empty_batch():
    @ropecheck.target(
        framework="mlx",
        pairing="interleaved",
        partial=True,
        layout="bhsd",
        backward="autograd",
        empty="required",
    )
    def rope(x, offset, spec):
        return mx.fast.rope(
            x, spec.rotary_dim, traditional=True, base=spec.base, scale=1, offset=offset
        )

    text = findings(rope, ["reference", "inverse"], "standard")
    assert "wrong when the inverse is asked for and rotary_dim is 2" in text and "batch 0" in text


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


def test_dynamic_cache_loses_count_in_an_empty_batch():
    cache = transformers_cache.DynamicCache()
    cache.update(torch.ones(0, 1, 5, 2), torch.ones(0, 1, 5, 2), 0)
    assert cache.get_seq_length() == 0


def test_dynamic_ntk_in_transformers_depends_on_earlier_calls(tmp_path):
    (tmp_path / "config.json").write_text(
        """{"model_type": "llama", "head_dim": 64, "max_position_embeddings": 4096,
            "rope_scaling": {"type": "dynamic", "factor": 4}}"""
    )
    with pytest.raises(AssertionError, match="a call after others gives what it gives on a new"):
        ropecheck.check("transformers-llama", model=tmp_path, only="history", level="quick", seed=1)


@pytest.mark.parametrize("schedule", ["dynamic", "longrope"])
def test_a_schedule_that_depends_on_the_length_cannot_take_an_empty_call(schedule):
    @ropecheck.target(
        framework="torch", pairing="half", layout="bhsd", schedules=schedule, empty="required"
    )
    def rope(q, k, positions, spec):
        angles = transformers_llama.Rope(spec).rotary(q, positions)
        return transformers_llama.apply_rotary_pos_emb(q, k, *angles)

    assert "raised RuntimeError on a valid call" in findings(rope, "reference")


def test_gemma_3_ignores_truncate_in_a_layers_parameters(tmp_path):
    yarn = {"rope_type": "yarn", "factor": 32, "original_max_position_embeddings": 4096}
    layers = {"full_attention": yarn | {"truncate": False}, "sliding_attention": {}}
    config = Gemma3TextConfig(rope_parameters=layers)
    config.save_pretrained(tmp_path)
    rotary = modeling_gemma3.Gemma3RotaryEmbedding(config)

    @ropecheck.target(
        framework="torch",
        spec=ropecheck.Spec.from_config(tmp_path, "full_attention"),
        layout="bhsd",
    )
    def rope(q, k, positions):
        return modeling_gemma3.apply_rotary_pos_emb(q, k, *rotary(q, positions, "full_attention"))

    assert "each plane turns at the spec's frequency" in findings(rope, "spectrum")


def test_sglang_reads_past_the_last_row_of_its_table_with_interleaved_axes():
    def rotate(rows, interleaved):
        q, k = torch.ones(2, 1, 256, device="cuda")
        table = torch.ones(rows, 64, device="cuda")
        positions = torch.zeros(3, 1, dtype=torch.int64, device="cuda")
        sections = [11, 11, 10]
        sglang_triton.mrope(
            q, k, table, positions, sections, 256, 64, interleaved, False, True, None
        )

    with emulation():
        rotate(1, interleaved=False)
        rotate(3, interleaved=True)
        with pytest.raises(Trapped, match="reads .* of cos_sin_cache"):
            rotate(2, interleaved=True)


def test_sglang_ignores_the_stride_of_positions_when_it_writes_a_cache():
    def rotated(positions):
        q, k, v = torch.ones(3, 2, 1, 8, dtype=torch.float16, device="cuda")
        k_cache, v_cache = torch.zeros(2, 1, 4, 1, 8, dtype=torch.float16, device="cuda")
        table = torch.arange(32, dtype=torch.float16, device="cuda").reshape(4, 8)
        slots, scale = torch.arange(2, device="cuda"), torch.ones(1, device="cuda")
        return sglang_cache_triton.fused(
            q, k, v, k_cache, v_cache, slots, positions, table, scale, scale,
            is_neox=True, flash_layout=True, output_zeros=False,
        )[0]  # fmt: skip

    with emulation():
        positions = torch.arange(4, device="cuda")
        assert torch.equal(rotated(positions[::2]), rotated(positions[:2]))
        assert not torch.equal(rotated(positions[::2]), rotated(positions[::2].contiguous()))


def test_onnx_runtimes_attention_dies_on_an_empty_batch():
    source = Path(onnx_attention.__file__).read_text()
    Path("mine.py").write_text(source.replace('empty="never"', 'empty="may_refuse"'))
    assert "signal 8" in findings("mine.py:Attention", "displacement")


def test_cogvideox_spreads_a_crop_that_does_not_start_at_0_too_wide():
    cropped = ropecheck.target(
        framework="torch", precision="f32,recipe=pow", pairing="interleaved", axes="split",
        dtypes=["f32"], grid_coordinates="cropped", layout="bhsd",
    )(diffusers_cogvideox.rope.__wrapped__)  # fmt: skip
    with pytest.raises(AssertionError, match="cause: .*box"):
        ropecheck.check(cropped, model="cogvideox", level="quick", seed=1, only="reference")


@pytest.mark.parametrize(
    ("model_type", "cause"),
    [
        ("bamba", "positions start again from 0"),
        ("minimax_m3_vl_text", "the whole head is rotated"),
    ],
)
def test_a_model_type_fails_its_audit(model_type, cause, tmp_path):
    with pytest.raises(AssertionError, match=cause):
        audit_type(model_type, tmp_path, "quick")
