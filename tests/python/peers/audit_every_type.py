"""Audits each causal language model type of transformers that has RoPE, built tiny.

python audit_every_type.py FOLDER [LEVEL [TYPE...]] prints a line for each, and leaves its report
in the folder.
"""

import contextlib
import io
import multiprocessing
import sys
import time
from pathlib import Path

import torch
import transformers
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

import ropecheck
from ropecheck._model_loader import named_model

# What a type's default config lacks, or has that its own code refuses, or needs to have RoPE.
EXPERTS = {"n_routed_experts": 4, "n_shared_experts": 1, "num_experts_per_tok": 2}
HYBRID = {"num_hidden_layers": 2, "layer_types": ["mamba", "attention"]}
SETTINGS = {
    "bamba": {"num_hidden_layers": 2, "attn_layer_indices": [1]},
    "deepseek_v2": EXPERTS,
    "dots1": EXPERTS,
    "glm4_moe": {"head_dim": 128},
    "granitemoehybrid": HYBRID | {"position_embedding_type": "rope"},
    "hunyuan_v1_dense": {"head_dim": 128},
    "hunyuan_v1_moe": {"head_dim": 128},
    "lfm2_moe": {"num_hidden_layers": 2, "layer_types": ["conv", "full_attention"]},
    "ministral": {"head_dim": 128},
    "nemotron": {"num_key_value_heads": 8},
    "zamba2": {"use_mem_rope": True},
}
# Their code has a rotation that they never call.
WITHOUT_ROPE = {"jamba", "nemotron_h"}


def audit_type(model_type, folder, level="standard"):
    """Returns the JSON result, and raises as `audit` does."""
    config = transformers.AutoConfig.for_model(model_type, **SETTINGS.get(model_type, {}))
    config.to_json_file(file := Path(folder, f"{model_type}.json"))
    request = {"name": str(file), "preset": None, "dtype": None, "tiny": True}
    model = named_model(request | {"trust_remote_code": False}).model
    return ropecheck.audit(model, file, level=level, seed=1, findings=Path(folder, "findings"))


def has_rope(model_type):
    name = transformers.models.auto.configuration_auto.model_type_to_module_name(model_type)
    sources = Path(transformers.__file__).parent.glob(f"models/{name}/modeling_*.py")
    rotates = any("apply_rotary" in source.read_text() for source in sources)
    return rotates and model_type not in WITHOUT_ROPE


def outcome(model_type):
    folder, level = sys.argv[1], (*sys.argv[2:], "standard")[0]
    torch.set_num_threads(1)
    start, printed = time.monotonic(), io.StringIO()
    try:
        with contextlib.redirect_stderr(printed):
            audit_type(model_type, folder, level)
        verdict, text = "passed", printed.getvalue()
    except (AssertionError, ropecheck.CouldNotJudge) as error:
        verdict, text = "failed" if "\nFAILED" in str(error) else "not judged", str(error)
    except Exception as error:
        verdict, text = "not built", f"{type(error).__name__}: {error}".replace("\n", " ")
    Path(folder, f"{model_type}.txt").write_text(text)
    last = text.strip().splitlines()[-1]
    return f"{verdict:<11}{model_type:<26}{time.monotonic() - start:5.1f} s  {last[:300]}"


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    transformers.logging.set_verbosity_error()
    transformers.LlamaForCausalLM  # noqa: B018  Imported once, before each fork.
    types = sys.argv[3:] or sorted(filter(has_rope, MODEL_FOR_CAUSAL_LM_MAPPING_NAMES))
    with multiprocessing.Pool(maxtasksperchild=1) as pool:
        for line in pool.imap(outcome, types):
            print(line, flush=True)
