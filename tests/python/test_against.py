"""`spec --against`, on configs and GGUF files."""

import json
from pathlib import Path

import gguf
import pytest
from test_gguf import divisors_of, write_gguf

from ropecheck import Spec

LLAMA = {"rope_freq_base": 5e5, "key_length": 128}
PHI = {"key_length": 80, "rope_dimension_count": 32, "context_length": 2048}
YARN = {"rope_scaling_type": gguf.RopeScalingType.YARN, "rope_scaling_factor": 32}
YARN |= {"rope_scaling_orig_ctx_len": 4096, "rope_freq_base": 150000, "key_length": 64}


def llama_3_1(**keys):
    return write_gguf(
        "llama", {"rope_freqs": divisors_of(Spec.from_config("llama-3.1-8b"))}, **keys
    )


@pytest.fixture
def compared(command):
    def run(first, second):
        done = command("spec", first, "--against", second, "--json", "-")
        answer = json.loads(done.stdout)
        assert done.returncode == (not answer["same"]) == bool(answer["differences"])
        return answer

    return run


def test_a_faithful_gguf_file_is_the_same_though_its_pairing_is_another(compared):
    answer = compared(llama_3_1(**LLAMA), "llama-3.1-8b")
    assert answer["same"] and answer["positions"] == 131072 and "permutes" in answer["notes"][0]
    assert compared("phi-2", write_gguf("phi2", **PHI))["same"]


@pytest.mark.parametrize(
    ("write", "preset", "difference"),
    [
        (lambda: write_gguf("llama", **LLAMA), "llama-3.1-8b", "schedule default against llama3"),
        (lambda: llama_3_1(key_length=128), "llama-3.1-8b", "base 10000 against 500000"),
        (lambda: write_gguf("phi2", key_length=80), "phi-2", "rotary_dim 80 against 32"),
        (lambda: write_gguf("gpt-oss", **YARN), "gpt-oss", "truncate true against false"),
        (lambda: write_gguf("command-r", **PHI), "phi-2", "pairing interleaved against half"),
        (
            lambda: write_gguf("gemma2", rope_freq_base=1e6, rope_scaling_factor=8),
            "gemma-3",
            "sliding_attention layers: base 1000000 against 10000",
        ),
    ],
)
def test_what_a_conversion_lost_is_named(compared, write, preset, difference):
    assert difference in compared(write(), preset)["differences"]


def test_frequencies_are_compared_and_not_their_spelling(compared):
    def config(name, **keys):
        Path(name).write_text(json.dumps({"model_type": "llama", "head_dim": 8, **keys}))
        return name

    assert compared(config("a"), config("b", rope_scaling={"type": "linear", "factor": 1}))["same"]
    assert not compared("a", config("b", rope_theta=10001))["same"]
    [*_, late] = compared("a", config("b", rope_scaling={"type": "dynamic", "factor": 2}))[
        "differences"
    ]
    assert late.startswith("in a call of 2049 positions")


def test_a_file_that_cannot_be_read_is_status_2(command):
    assert command("spec", "llama-2-7b", "--against", "missing.json").returncode == 2


def test_the_same_layers_must_rotate_and_be_of_the_same_type(compared):
    def save(name, **keys):
        sizes = {"head_dim": 64, "num_hidden_layers": 3, "rope_theta": 1e6}
        Path(name).write_text(json.dumps(sizes | keys))
        return name

    plain = save("plain.json", model_type="smollm3", no_rope_layers=[1, 1, 1])
    gapped = save("gapped.json", model_type="smollm3", no_rope_layers=[1, 0, 1])
    assert compared(plain, gapped)["differences"] == ["only the first rotates layer 1"]
    types = ["sliding_attention", "sliding_attention", "full_attention"]
    first = save("a.json", model_type="gemma3_text", layer_types=types)
    second = save("b.json", model_type="gemma3_text", layer_types=types[::-1])
    assert compared(first, second)["differences"] == ["another type's rotation is in layers 0, 2"]
