"""A model with a config's heads and RoPE, and as little as can be of everything else."""

import copy
from typing import Any

import torch
from transformers import PreTrainedConfig

from ._errors import UsageError

_MOST_PARAMETERS = 500_000_000
# A list by layer with more values than this holds sizes or indices.
_MOST_KINDS = 4
# The most that each may be. The window is short enough for a scenario to fill.
_SMALL = {
    64: (
        "intermediate_size", "moe_intermediate_size", "shared_expert_intermediate_size", "n_inner",
        "shared_intermediate_size", "intermediate_size_mlp", "ffn_hidden_size", "ffn_dim",
        "expert_ffn_hidden_size", "dense_intermediate_size", "share_expert_dim", "block_ff_dim",
        "q_lora_rank", "kv_lora_rank", "prefix_dense_intermediate_size",
    ),
    256: ("vocab_size", "vocab_size_per_layer_input"),
    16: (
        "sliding_window", "attention_chunk_size", "mamba_chunk_size", "mamba_d_state", "chunk_size",
        "linear_key_head_dim", "linear_value_head_dim",
    ),
    4: (
        "num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts",
        "zero_expert_num",
    ),
    2: (
        "num_experts_per_tok", "moe_topk", "moe_k", "moe_top_k", "top_k_experts",
        "linear_num_key_heads", "linear_num_value_heads",
    ),
    1: ("n_group", "topk_group", "num_layers_per_stack", "num_blocks"),
    0: ("num_kv_shared_layers", "pad_token_id"),
}  # fmt: skip


def tiny_model(config: Any, builder: Any, dtype: torch.dtype | None, trusted: bool) -> Any:
    """Some architectures tie other sizes to the width, and so keep theirs."""
    try:
        return _built(_narrowed(_shortened(config)), builder, dtype, trusted)
    except Exception:
        return _built(_shortened(config), builder, dtype, trusted)


def _built(config: Any, builder: Any, dtype: torch.dtype | None, trusted: bool) -> Any:
    options = {"dtype": dtype or torch.float32, "trust_remote_code": trusted}
    with torch.device("meta"):
        count = builder.from_config(config, **options).num_parameters()
    if count > _MOST_PARAMETERS:
        raise UsageError(f"it cannot be built tiny: {count:,} parameters are left")
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        model = builder.from_config(config, **options).eval()
        # Sizes that do not fit show only in a call.
        model(input_ids=torch.ones(1, 2, dtype=torch.long), use_cache=False)
    return model


def _shortened(original: Any) -> Any:
    config = copy.deepcopy(original)
    parts = [each for each in vars(config).values() if isinstance(each, PreTrainedConfig)]
    for each in (config, *parts):
        _keep_first_layers(each)
        _shrink_sizes(vars(each))
    vars(config).pop("quantization_config", None)
    return config


def _keep_first_layers(config: Any) -> None:
    """Enough of them for each kind to be there."""
    own, layers = vars(config), getattr(config, "num_hidden_layers", 0)
    # A model that runs its layers in cycles counts every cycle.
    if not layers or "num_layers_per_stack" in own:
        return
    by_layer = {key: v for key, v in own.items() if isinstance(v, list) and len(v) == layers}
    kinds = (values for values in by_layer.values() if len(set(map(repr, values))) <= _MOST_KINDS)
    firsts = (values.index(each) for values in kinds for each in values)
    kept = min(max(2, max(firsts, default=0) + 1, len(own.get("block_types", ()))), layers)
    config.num_hidden_layers = kept
    own |= {key: values[:kept] for key, values in by_layer.items()}


def _shrink_sizes(own: dict[str, Any]) -> None:
    for most, keys in _SMALL.items():
        for key in own.keys() & keys:
            if isinstance(own[key], int):
                own[key] = min(own[key], most)
            elif isinstance(own[key], list):
                own[key] = [min(each, most) for each in own[key]]


def _narrowed(config: Any) -> Any:
    """Fewer heads, of the same size."""
    heads = config.num_attention_heads
    shared = getattr(config, "num_key_value_heads", None)
    config.hidden_size = config.hidden_size // heads * 4
    config.num_attention_heads = 4
    if hasattr(config, "mamba_n_heads"):
        config.mamba_n_heads = config.mamba_n_heads * 4 // heads
    if shared:
        config.num_key_value_heads = 4 if shared == heads else min(shared, 2)
    return config
