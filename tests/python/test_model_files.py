"""Models as people have them: params.json, pipelines, cached names, dicts and objects."""

import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ropecheck
from ropecheck import Spec

META = {"dim": 4096, "n_heads": 32, "rope_theta": 5e5}
LLAMA = {"model_type": "llama", "head_dim": 8}


def save(path, keys):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(keys))


def error_of(source, **overrides):
    with pytest.raises(ropecheck.UsageError) as error:
        Spec.from_config(source, **overrides)
    return str(error.value)


def same_spectrum(spec, preset):
    other = Spec.from_config(preset)
    return (spec.frequencies == other.frequencies).all() and spec.gain == other.gain


def test_metas_switch_stands_for_numbers_in_its_code():
    spec = Spec.from_config(META | {"use_scaled_rope": True})
    assert spec.pairing == "interleaved" and same_spectrum(spec, "llama-3.1-8b")
    scout = Spec.from_config(META | {"use_scaled_rope": True, "nope_layer_interval": 4})
    assert same_spectrum(scout, "llama-4-scout")
    assert Spec.from_config(META | {"use_scaled_rope": False}).schedule == "default"


def test_a_model_type_added_to_params_changes_nothing():
    assert Spec.from_config(META | {"model_type": "llama"}) == Spec.from_config(META)
    assert "no RoPE" in error_of({"model_type": "distilbert", "dim": 768, "n_heads": 12})


def test_mistrals_and_deepseeks_yarn():
    yarn = {"factor": 48, "original_max_position_embeddings": 8192, "beta": 32, "alpha": 1}
    mistral = META | {"head_dim": 128, "hidden_dim": 14336, "rope_theta": 1e8}
    assert same_spectrum(
        Spec.from_config(mistral | {"yarn": yarn | {"apply_scale": False}}), "devstral-small-2"
    )
    assert Spec.from_config(mistral | {"yarn": yarn}).gain == pytest.approx(1 + 0.1 * np.log(48))
    assert "yarn.gamma" in error_of(mistral | {"yarn": yarn | {"gamma": 2}})
    latent = {"dim": 7168, "n_heads": 128, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64}
    spec = Spec.from_config(latent)
    assert (spec.head_dim, spec.window, spec.pairing) == (192, "tail", "interleaved")
    assert same_spectrum(spec, "deepseek-v3")


def test_executorch_may_pair_halves_and_have_local_layers():
    params = META | {"use_hf_rope": True, "local_rope_theta": 1e4, "partial_rotary_factor": 0.5}
    assert Spec.from_config(params, "sliding_attention") == Spec(128, rotary_dim=64, pairing="half")
    assert Spec.from_config(params, "full_attention").base == 5e5


def test_executorch_has_two_more_ways_to_tell_layers_apart():
    gemma = {"dim": 1536, "n_heads": 8, "head_dim": 256, "use_hf_rope": True}
    named = {"global_head_dim": 512, "global_rope_theta": 1e6, "local_rope_theta": 1e4}
    named |= {"global_rope_type": "proportional", "global_partial_rotary_factor": 0.25}
    for layer_type in ("full_attention", "sliding_attention"):
        wanted = Spec.from_config("gemma-4", layer_type)
        assert (Spec.from_config(gemma | named, layer_type).frequencies == wanted.frequencies).all()
    keyed = {
        "rope_parameters": {"full_attention": {"rope_theta": 5, "partial_rotary_factor": 0.25}}
    }
    spec = Spec.from_config(gemma | keyed, "full_attention")
    assert (spec.base, spec.rotary_dim) == (5, 64)


def test_qwen_1_steps_its_base_up():
    spec = Spec.from_config({"model_type": "qwen", "seq_length": 8192, "use_dynamic_ntk": True})
    for length, alpha in [(8192, 1), (8193, 3), (16384, 3), (16385, 7), (32769, 15)]:
        base = 1e4 * alpha ** (128 / 126)
        np.testing.assert_allclose(spec.spectrum(length)[0], base ** (-np.arange(64) / 64), 1e-14)
    assert Spec.from_config({"model_type": "qwen", "use_dynamic_ntk": False}).schedule == "default"


def test_no_rope_is_said_only_where_it_is_known():
    baichuan = {"model_type": "baichuan", "num_attention_heads": 32}
    assert Spec.from_config(baichuan | {"hidden_size": 4096}) == Spec(128, pairing="half")
    assert "no RoPE: baichuan has ALiBi" in error_of(baichuan | {"hidden_size": 5120})
    assert "no RoPE" in error_of({"_class_name": "CogVideoXTransformer3DModel"})
    for unknown in ({"model_type": "novel"}, {"_class_name": "Novel", "rope_theta": 1e4}):
        assert "the model has no RoPE" not in error_of(unknown | {"head_dim": 8})


def test_an_unknown_image_model_needs_its_axes():
    novel = {"_class_name": "Novel", "attention_head_dim": 8}
    assert "--widths" in error_of({"attention_head_dim": 8, "patch_size": 2, "use_rope": True})
    assert "--widths" in error_of(novel, base=100, pairing="half")
    assert Spec.from_config(novel, base=100, pairing="half", widths=[2, 6]).axes == "split"


@pytest.mark.parametrize(
    ("class_name", "pairing"),
    [
        ("MiniCPM3ForCausalLM", "half"),
        ("GPTJModel", "interleaved"),
        ("Glm4ForCausalLM", "interleaved"),
    ],
)
def test_architectures_stands_in_for_model_type(class_name, pairing):
    assert Spec.from_config({"architectures": [class_name]}).pairing == pairing


@pytest.mark.parametrize(
    ("keys", "key", "flag", "override"),
    [
        ({"rope_ratio": 8}, "rope_ratio = 8", "--ignore-key", {"ignore_key": ["rope_ratio"]}),
        (
            {"use_dynamic_ntk": True},
            "use_dynamic_ntk",
            "--ignore-key",
            {"ignore_key": ["use_dynamic_ntk"]},
        ),
        ({"rope_interleaved": True}, "rope_interleaved", "--pairing", {"pairing": "half"}),
        (
            {"rope_scaling": {"factor": 8}},
            "rope_scaling.factor",
            "--schedule",
            {"schedule": "linear"},
        ),
    ],
)
def test_a_key_that_cannot_be_followed_is_refused_with_its_flag(keys, key, flag, override):
    assert key in (error := error_of(LLAMA | keys)) and flag in error
    assert Spec.from_config(LLAMA | keys, **override).head_dim == 8


def test_a_key_that_agrees_is_no_obstacle():
    keys = {"rope_interleaved": False, "use_dynamic_ntk": False, "use_rope": True}
    assert Spec.from_config(LLAMA | keys) == Spec.from_config(LLAMA)


@pytest.mark.parametrize("model_type", ["gemma3_text", "olmo3", "modernbert"])
def test_a_legacy_type_is_followed_with_a_note(model_type):
    for key, notes in (("type", 1), ("rope_type", 0)):
        keys = {"model_type": model_type, "rope_scaling": {key: "linear", "factor": 8}}
        spec = Spec.from_config(keys, "full_attention")
        assert spec.schedule == "linear"
        assert sum("transformers ignores it" in note for note in spec.notes) == notes


def test_a_guess_shows_in_every_output(command, monkeypatch):
    save("config.json", {"model_type": "novel", "head_dim": 8, "rope_theta": 1e4, "rope_mix": 1})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    options = ["--level", "quick", "--only", "reference", "--junit", "junit.xml"]
    done = command("check", "cpu", "--model", ".", "--ignore-key", "rope_mix", *options)
    assert done.returncode == 0
    [verdict] = [line for line in done.stdout.splitlines() if line.startswith("PASSED")]
    [annotation] = [line for line in done.stdout.splitlines() if line.startswith("::warning")]
    for text in (
        verdict,
        annotation,
        Path("junit.xml").read_text(),
        Path("summary.md").read_text(),
    ):
        assert "a guessed pairing half" in text and "being ignored" in text


def test_a_pipeline_is_read_from_its_transformer():
    save("p/model_index.json", {"_class_name": "WanPipeline"})
    save("p/transformer/config.json", {"_class_name": "WanTransformer3DModel"})
    for source in ("p", "p/model_index.json", "p/transformer"):
        assert Spec.from_config(source).widths == (44, 42, 42)


def test_a_name_is_looked_up_in_the_cache(monkeypatch):
    model = Path("home/hub/models--maker--tiny")
    save(model / "snapshots/new/params.json", META)
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.setenv("HF_HOME", "home")
    assert Spec.from_config("maker/tiny").base == 5e5
    save(model / "snapshots/old/config.json", LLAMA)
    (model / "refs").mkdir(), (model / "refs/main").write_text("old")
    assert Spec.from_config("maker/tiny").head_dim == 8
    assert "Hugging Face cache" in error_of("maker/other")


def test_objects_are_read_as_their_keys():
    arguments = dataclasses.make_dataclass("ModelArgs", META)(**META)
    assert Spec.from_config(arguments) == Spec.from_config(META)
    config = SimpleNamespace(to_dict=lambda: LLAMA | {"dtype": np.dtype("f2")})
    assert Spec.from_config(SimpleNamespace(config=config)) == Spec.from_config(LLAMA)
    flux = type("FluxTransformer2DModel", (), {"config": {"axes_dims_rope": (16, 56, 56)}})
    assert Spec.from_config(flux()) == Spec.from_config("flux")
    assert "not int" in error_of(3)


def test_ernies_height_and_width_take_turns():
    spec = Spec.from_config({"model_type": "ernie4_5_vl_moe_text"})
    assert spec.axis_of == (1, 2) * 22 + (0,) * 20
