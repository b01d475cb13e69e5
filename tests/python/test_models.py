import numpy as np
import pytest
from kernels import apply, turn

import ropecheck
from ropecheck import Spec, UsageError, assert_close, reference

QUICK = {"level": "quick", "seed": 1, "only": ["reference", "composition"]}


def test_a_config_gives_a_spec_with_what_was_assumed(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "glm4", "head_dim": 128}')
    spec = Spec.from_config(tmp_path)
    assert (spec.rotary_dim, spec.pairing) == (64, "interleaved")
    assert any("pairing" in line for line in spec.assumed)
    assert Spec.from_config("config.json", pairing="half").pairing == "half"
    with pytest.raises(UsageError, match="unknown field 'pair'"):
        Spec.from_config("config.json", pair="half")


def test_a_model_with_several_types_of_layer_needs_one_named():
    with pytest.raises(UsageError, match="full_attention, sliding_attention"):
        Spec.from_config("gemma-3")
    assert Spec.from_config("gemma-3", "full_attention").frequencies[0] == 1 / 8


def test_a_schedule_has_its_gain_lists_and_transformers_spelling():
    spec = Spec.from_config("gpt-oss")
    assert spec.gain == pytest.approx(1 + 0.1 * np.log(32), rel=1e-15)
    assert spec.rope_parameters["truncate"] is False
    fields = {"base": 150000, "max_position_embeddings": 131072, "schedule": "yarn"}
    assert {spec} == {Spec(64, pairing="half", **fields, **spec.parameters)}
    phi = Spec.from_config("phi-3-128k")
    assert phi.spectrum(4097)[0][0] == 1 / phi.rope_parameters["long_factor"][0]
    with pytest.raises(UsageError, match="parameter of linear 'facter'"):
        Spec(64, pairing="half", schedule="linear", facter=2)


def test_the_reference_follows_each_arrangement():
    x = np.array([[[[9.0, 1, 0, 0, 1]]]])
    listed = {"schedule": "explicit", "frequencies": np.array([1, 0]), "attention_factor": 2}
    spec = Spec(
        5, rotary_dim=4, window="tail", sign="reversed", pairing="interleaved_to_half", **listed
    )
    y = np.array([[[[9, 2 * np.cos(3), 0, -2 * np.sin(3), 2]]]])
    np.testing.assert_allclose(reference(x, 3, spec), y, atol=1e-15)
    assert_close(y, x, 3, spec)
    with pytest.raises(AssertionError, match=r"y\[0,0,0,3\]"):
        assert_close(y * [1, 1, 1, -1, 1], x, 3, spec)


def test_several_axes_need_positions_for_each():
    spec = Spec(4, base=1, pairing="interleaved", axes="chunked", sections=[1, 1])
    x = np.array([[[[1.0, 0, 1, 0]]]])
    np.testing.assert_allclose(reference(x, [[[1]], [[2]]], spec)[0, 0, 0, ::2], np.cos([1, 2]))
    with pytest.raises(UsageError, match="axes, batch, tokens"):
        reference(x, [[1]], spec)


def test_a_kernel_that_is_handed_its_angles_takes_any_model():
    @ropecheck.target(pairing="half", partial=True)
    def rope(x, cos, sin):
        return apply(x, cos[:, :, None], sin[:, :, None])

    for model in ("phi-3-128k", "qwen3.5-27b", "gpt-oss"):
        result = ropecheck.check(rope, model=model, **QUICK)
        assert result["model"]["layers"][0]["spec"]["rotary_dim"] > 0


def test_a_kernel_that_takes_frequencies_must_apply_the_gain():
    @ropecheck.target(pairing="half")
    def without(x, positions, frequencies):
        return turn(x, positions[:, :, None, None] * frequencies)

    @ropecheck.target(pairing="half", schedules=["yarn", "longrope", "dynamic"])
    def with_gain(x, positions, frequencies, gain):
        return without(x, positions, frequencies) * np.float32(gain)

    ropecheck.check(with_gain, **QUICK)
    with pytest.raises(AssertionError, match="schedule yarn"):
        ropecheck.check(without, model="gpt-oss", **QUICK)
    with pytest.raises(ropecheck.CouldNotJudge, match="pairing interleaved is not declared"):
        ropecheck.check(without, model="gpt-oss", pairing="interleaved", **QUICK)


def test_packed_sequences_have_different_lengths():
    seen = set()

    @ropecheck.target(pairing="half", layout="thd")
    def rope(x, cu_seqlens, offset, frequencies):
        lengths = np.diff(cu_seqlens)
        seen.add((len(set(lengths)) > 1, 0 in lengths))
        positions = np.arange(len(x)) + np.repeat(offset - cu_seqlens[:-1], lengths)
        return turn(x, positions[:, None, None] * frequencies)

    ropecheck.check(rope, **QUICK)
    assert {(True, True), (True, False)} <= seen
