"""GGUF files, as the gguf package writes them."""

import json
import os
import struct
from pathlib import Path

import gguf
import numpy as np
import pytest

import ropecheck
from ropecheck import Spec


def write_gguf(architecture, tensors=(), path="m.gguf", options=None, **keys):
    """Each keyword names one of the writer's methods, without its `add_`."""
    writer = gguf.GGUFWriter(path, architecture, **options or {})
    sizes = {"embedding_length": 2048, "head_count": 16, "context_length": 131072}
    for name, value in (sizes | keys).items():
        getattr(writer, f"add_{name}")(value)
    writer.add_token_list([f"rope{i}" for i in range(1000)])
    for name, values in {"token_embd": np.ones(640), **dict(tensors)}.items():
        writer.add_tensor(f"{name}.weight", np.asarray(values, np.float32))
    writer.write_header_to_file(), writer.write_kv_data_to_file(), writer.write_tensors_to_file()
    writer.close()
    return path


def divisors_of(spec):
    plain = Spec(spec.rotary_dim, pairing="half", base=spec.base).frequencies
    return plain / np.maximum(spec.frequencies, plain * 1e-30)


def error_of(source, **overrides):
    with pytest.raises(ropecheck.UsageError) as error:
        Spec.from_config(source, **overrides)
    return str(error.value)


@pytest.mark.parametrize("endianess", list(gguf.GGUFEndian))
@pytest.mark.parametrize("preset", ["llama-3.1-8b", "llama-3.2-1b", "llama-4-scout"])
def test_llama_3s_divisors_are_recognised(preset, endianess):
    spec = Spec.from_config(preset, pairing="interleaved")
    path = write_gguf(
        "llama", {"rope_freqs": divisors_of(spec)}, options={"endianess": endianess},
        rope_freq_base=spec.base, key_length=spec.head_dim,
        context_length=spec.max_position_embeddings,
    )  # fmt: skip
    assert Spec.from_config(path) == spec


def test_other_divisors_are_listed():
    divisors = np.linspace(1, 3, 64, dtype=np.float32)
    spec = Spec.from_config(write_gguf("qwen2", {"rope_freqs": divisors}, rope_scaling_factor=2))
    assert (spec.schedule, spec.pairing) == ("explicit", "half")
    np.testing.assert_allclose(spec.frequencies * divisors * 2, 1e4 ** (-np.arange(64) / 64), 1e-14)


def test_longrope_has_its_lists_in_tensors():
    phi = Spec.from_config("phi-3-128k")
    lists = {f"rope_factors_{each}": phi.parameters[f"{each}_factor"] for each in ("long", "short")}
    path = write_gguf(
        "phi3", lists, key_length=96, rope_scaling_orig_ctx_len=4096,
        rope_scaling_attn_factors=phi.gain,
    )  # fmt: skip
    for length in (4096, 4097):
        for ours, theirs in zip(
            Spec.from_config(path).spectrum(length), phi.spectrum(length), strict=True
        ):
            np.testing.assert_allclose(ours, theirs, 2**-23)


def test_deepseeks_gain_is_in_its_softmax():
    path = write_gguf(
        "deepseek2", key_length=576, key_length_mla=192, rope_dimension_count=64,
        rope_scaling_type=gguf.RopeScalingType.YARN, rope_scaling_factor=40,
        rope_scaling_orig_ctx_len=4096, rope_scaling_yarn_log_mul=0.1,
    )  # fmt: skip
    spec, wanted = Spec.from_config(path), Spec.from_config("deepseek-v3")
    assert (spec.head_dim, spec.window, spec.pairing, spec.gain) == (192, "tail", "interleaved", 1)
    assert (spec.frequencies == wanted.frequencies).all()


def test_gemmas_sliding_layers_have_a_rotation_of_their_own():
    path = write_gguf(
        "gemma3", rope_freq_base=1e6, sliding_window=1024, rope_scaling_factor=8,
        rope_scaling_type=gguf.RopeScalingType.LINEAR,
    )  # fmt: skip
    for layer_type in ("full_attention", "sliding_attention"):
        assert Spec.from_config(path, layer_type) == Spec.from_config("gemma-3", layer_type)
    full = Spec.from_config("gemma-4", "full_attention")
    path = write_gguf(
        "gemma4", {"rope_freqs": divisors_of(full)}, rope_freq_base=1e6, rope_freq_base_swa=1e4,
        key_length=512, key_length_swa=256, rope_dimension_count_swa=256,
        context_length=full.max_position_embeddings,
    )  # fmt: skip
    for layer_type in ("full_attention", "sliding_attention"):
        assert Spec.from_config(path, layer_type) == Spec.from_config("gemma-4", layer_type)


def test_sections_lose_their_padding():
    path = write_gguf("qwen3vl", rope_dimension_sections=[24, 20, 20, 0])
    spec = Spec.from_config(path)
    assert (spec.axes, spec.sections) == ("interleaved", (24, 20, 20))


def test_a_split_model_may_have_its_tensors_in_any_part():
    spec = Spec.from_config("llama-3.1-8b")
    options = {"split_max_tensors": 1}
    write_gguf("llama", {"rope_freqs": divisors_of(spec)}, options=options, rope_freq_base=5e5)
    assert Spec.from_config("m-00001-of-00002.gguf").schedule == "llama3"
    assert "ends in -00001-of-00002.gguf" in error_of("m-00002-of-00002.gguf")
    os.remove("m-00002-of-00002.gguf")
    assert "cannot read m-00002-of-00002.gguf" in error_of("m-00001-of-00002.gguf")


def test_only_the_header_of_a_huge_file_is_read():
    def bytes_read():
        return int(Path("/proc/self/io").read_text().split()[1])

    os.truncate(write_gguf("llama"), 100 << 30)
    before = bytes_read()
    assert Spec.from_config("m.gguf").head_dim == 128
    assert bytes_read() - before < 1 << 20


def test_a_damaged_file_is_refused():
    whole = Path(write_gguf("llama")).read_bytes()
    for contents, message in [
        (whole[:3], "truncated"),
        (whole[:5000], "truncated"),
        (whole[:-1], "truncated"),
        (b"version https://git-lfs", "does not begin with GGUF"),
        (whole[:4] + struct.pack("<I", 9) + whole[8:], "version is 9"),
        (whole[:8] + struct.pack("<Q", 2**60) + whole[16:], f"claims {2**60} tensors"),
        (whole[:16] + struct.pack("<Q", 2**40) + whole[24:], f"claims {2**40} keys"),
    ]:
        Path("m.gguf").write_bytes(contents)
        assert message in error_of("m.gguf")


def test_what_is_not_known_is_refused_or_called_a_guess(command):
    assert "no RoPE" in error_of(write_gguf("gpt2"))
    assert "cannot tell" in error_of(write_gguf("novel"))
    path = write_gguf("llama", rope_scaling_alpha=1000)
    assert "--ignore-key llama.rope.scaling.alpha" in error_of(path)
    done = command("spec", write_gguf("novel", rope_freq_base=1e5), "--json", "-")
    assert "pairing half: a guess" in json.loads(done.stdout)["assumed"][0]
