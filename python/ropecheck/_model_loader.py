"""From a folder, a name, a config or a function to a transformers model."""

import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import cached_file

from ._errors import UsageError
from ._loader import import_source
from ._tiny_model import tiny_model

_DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")


@dataclass
class Loaded:
    model: Any
    # As it was saved, where there is a file: transformers may have misread it.
    config_text: str | None = None
    config_name: str = "its own config"
    caveats: list[str] = field(default_factory=list)


def held_model(given: Any) -> Loaded:
    """`given` is a model, perhaps in a wrapper such as PEFT's, or a function that returns one."""
    outer = given if isinstance(given, torch.nn.Module) or not callable(given) else given()
    modules = list(outer.modules()) if isinstance(outer, torch.nn.Module) else []
    models = [each for each in modules if isinstance(each, transformers.PreTrainedModel)]
    if not models:
        raise UsageError(f"it is a {type(outer).__name__}, and no transformers model")
    is_compiled = any(
        getattr(each, "_compiled_call_impl", None)
        or hasattr(each.forward, "_torchdynamo_orig_callable")
        for each in modules
    )
    caveats = ["compiled code that was run eagerly"] * is_compiled
    if getattr(outer, "_orig_mod", outer) is not models[0]:
        caveats.append(f"the model alone, without the {type(outer).__name__} around it")
    return Loaded(models[0], caveats=caveats)


def named_model(request: dict[str, Any]) -> Loaded:
    name = request["name"]
    if not os.path.exists(name) and ":" in name:
        if request["dtype"] or request["tiny"]:
            raise UsageError(
                "--dtype and --tiny are not for a function, which builds its own model"
            )
        source, _, function = name.rpartition(":")
        sys.path.insert(0, os.getcwd())
        return held_model(getattr(import_source(source), function))
    if name.endswith(".py"):
        raise UsageError(f"name the function that returns the model, as in {name}:make_model")

    is_preset = request["preset"] and not os.path.exists(name)
    text = request["preset"] if is_preset else _config_file(name).read_text("utf-8-sig")
    keys, trusted = json.loads(text, object_hook=_special_float), request["trust_remote_code"]
    is_known = keys.get("model_type") in transformers.CONFIG_MAPPING
    if not is_known and "auto_map" not in keys:
        raise UsageError(f"transformers has no model_type {keys.get('model_type')!r}")
    if not is_known and not trusted:
        raise UsageError("it brings its own code, which runs only under --trust-remote-code")
    if is_known and not (trusted and "auto_map" in keys):
        config = transformers.CONFIG_MAPPING[keys["model_type"]].from_dict(keys)
    else:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=True)

    dtype = _DTYPES.get(request["dtype"])
    if request["tiny"] or is_preset or not _has_weights(name):
        builder = _auto_class(config.get_text_config())
        model = tiny_model(config.get_text_config(), builder, dtype, trusted)
        return Loaded(model, text, name, ["a few tiny random layers"])
    model = _auto_class(config).from_pretrained(
        name, dtype=dtype or "auto", trust_remote_code=trusted
    )
    return Loaded(model, text, name)


def _special_float(item: dict[str, Any]) -> Any:
    """transformers saves an infinity so."""
    return float(item["__float__"]) if item.keys() == {"__float__"} else item


def _config_file(name: str) -> Path:
    if os.path.isfile(name):
        return Path(name)
    if os.path.isdir(name):
        return Path(name, "config.json")
    if name.endswith(".json") or name.startswith((".", "/")):
        raise UsageError("no such file or folder")
    return Path(cached_file(name, "config.json"))


def _has_weights(name: str) -> bool:
    """A name on the hub is taken to have them."""
    return not os.path.exists(name) or any(any(Path(name).glob(each)) for each in _WEIGHTS)


def _auto_class(config: Any) -> Any:
    """One that can generate, if there is one."""
    if "AutoModelForCausalLM" in (getattr(config, "auto_map", None) or ()):
        return transformers.AutoModelForCausalLM
    for auto in (transformers.AutoModelForCausalLM, transformers.AutoModelForImageTextToText):
        if type(config) in auto._model_mapping:
            return auto
    return transformers.AutoModel
