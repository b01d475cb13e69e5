"""transformers' own rotary code passes the gate on the spec that we read from its config.

ROPECHECK_ALL_PROPERTIES=1 runs the whole gate, and not just the properties that see conventions.
"""

import importlib
import inspect
import os
from pathlib import Path

import pytest
import torch
import transformers

import ropecheck

ROOT = Path(__file__).parents[3]
PROPERTIES = [] if os.environ.get("ROPECHECK_ALL_PROPERTIES") else ["pairing", "spectrum"]
# One or more for each convention: pairings, tails, signs, axes, partial heads and layer types.
MODEL_TYPES = """
    cohere cohere2 deepseek_v2 deepseek_v3 deepseek_v4 ernie4_5 ernie4_5_vl_moe_text
    falcon gemma2 gemma3_text
    gemma4_text glm glm4 glm_moe_dsa glm_ocr_text gpt_neox gpt_oss granite helium llama llama4_text
    minicpm3 ministral3 mistral mixtral modernbert nanochat nemotron olmo3 phi phi3 qwen2
    qwen2_vl_text qwen3 qwen3_5_text qwen3_next qwen3_vl_text stablelm starcoder2
""".split()  # noqa: SIM905
IMAGE_PRESETS = ["cogvideox", "dinov3", "flux", "hunyuan-video", "qwen-image", "wan"]
TOWERS = ["gemma4_vision", "pixtral", "qwen2_vl_vision", "qwen3_vl_vision"]


def modeling_of(config):
    return importlib.import_module(type(config).__module__.replace("configuration_", "modeling_"))


def rotary_class(config, vision=False):
    classes = [
        value
        for name, value in vars(modeling_of(config)).items()
        if name.endswith("RotaryEmbedding") and ("Vision" in name) == vision
    ]
    return classes[0] if len(classes) == 1 else None


def text_rope(config, layer_type):
    """Calls a model's code as its attention layer does. It knows nothing of our spec."""
    modeling = modeling_of(config)
    rotary = rotary_class(config)(config)
    layer = [layer_type] if "layer_type" in inspect.signature(rotary.forward).parameters else []
    apply = getattr(modeling, "apply_rotary_pos_emb", None) or vars(modeling).get(
        "apply_rotary_emb"
    )
    if getattr(config, "rope_interleave", True):
        apply = getattr(modeling, "apply_rotary_pos_emb_interleave", apply)
    takes = list(inspect.signature(apply).parameters)
    splits_first = config.model_type in ("phi", "stablelm")
    is_latent = hasattr(config, "qk_nope_head_dim")

    def rotate(q, k, angles):
        if takes[0] == "x":
            return apply(q, *angles), apply(k, *angles)
        if config.model_type == "llama4_text":
            return [y.transpose(1, 2) for y in apply(q.transpose(1, 2), k.transpose(1, 2), angles)]
        return apply(q, k, angles) if "freqs_cis" in takes else apply(q, k, *angles)

    def rope(q, k, positions):
        angles = rotary(q, positions, *layer)
        if is_latent:
            at = config.qk_nope_head_dim
            ys = rotate(q[..., at:], k[..., at:], angles)
            return [torch.cat([x[..., :at], y], -1) for x, y in zip((q, k), ys, strict=True)]
        if splits_first:
            at = angles[0].shape[-1]
            ys = rotate(q[..., :at], k[..., :at], angles)
            return [torch.cat([y, x[..., at:]], -1) for x, y in zip((q, k), ys, strict=True)]
        return rotate(q, k, angles)

    return rope


def gate(rope, spec, layout):
    def kernel(q, k, positions):
        if not positions.numel():
            raise ropecheck.Unsupported("no model is called on nothing")
        return tuple(rope(q, k, positions))

    # Some of the code views pairs as complex numbers, which needs them dense and aligned.
    declared = ropecheck.target(
        framework="torch", spec=spec, layout=layout, strides="dense", alignment=8
    )
    result = ropecheck.check(declared(kernel), level="quick", seed=1, only=PROPERTIES)
    assert result["total"]["judged"] > result["total"]["cases"] / 2


def gate_text(config, file):
    keyed = all(isinstance(value, dict | None) for value in config.rope_parameters.values())
    layer_types = (
        set(getattr(config, "_rope_type_labels", None) or config.layer_types) if keyed else {None}
    )
    for layer_type in sorted(layer_types):
        gate(text_rope(config, layer_type), ropecheck.Spec.from_config(file, layer_type), "bhsd")


@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_a_model_types_own_code_passes_on_its_default_config(model_type, tmp_path):
    config = transformers.AutoConfig.for_model(model_type)
    config.save_pretrained(tmp_path)
    gate_text(config, tmp_path)


@pytest.mark.parametrize("preset", sorted(ROOT.glob("corpus/presets/*.json")), ids=lambda p: p.stem)
def test_a_presets_own_code_passes_on_it(preset):
    if preset.stem in IMAGE_PRESETS:
        pytest.skip("test_adapters.py has the image models")
    if preset.stem in ("gpt-j", "minimax-m2.5"):
        pytest.skip("GPT-J has no rotary module, and transformers ignores MiniMax's rotary_dim")
    gate_text(transformers.AutoConfig.from_pretrained(preset).get_text_config(), preset)


@pytest.mark.parametrize("model_type", TOWERS)
def test_a_vision_towers_own_code_passes(model_type, tmp_path):
    config = transformers.AutoConfig.for_model(model_type)
    config.save_pretrained(tmp_path)
    modeling, rotary = modeling_of(config), rotary_class(config, vision=True)(config)

    def rope(q, k, positions):
        if model_type == "gemma4_vision":
            ids = positions.T[None]
            angles = rotary(q, ids)
            return [modeling.apply_multidimensional_rope(x[None], *angles, ids)[0] for x in (q, k)]
        apply = getattr(modeling, "apply_rotary_pos_emb_vision", modeling.apply_rotary_pos_emb)
        return apply(q, k, *rotary(q, positions.T))

    gate(rope, ropecheck.Spec.from_config(tmp_path, "vision"), "thd")


def test_the_wrong_pairing_or_sign_would_show(tmp_path):
    config = transformers.AutoConfig.for_model("llama")
    config.save_pretrained(tmp_path)
    for override in ({"pairing": "interleaved"}, {"sign": "reversed"}):
        with pytest.raises(AssertionError, match="FAIL"):
            gate(text_rope(config, None), ropecheck.Spec.from_config(tmp_path, **override), "bhsd")
