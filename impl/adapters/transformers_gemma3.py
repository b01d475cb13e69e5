"""transformers' Gemma 3: its QK-norm with 1 + w, its rotary module and apply_rotary_pos_emb"""

from torch import Tensor
from torch.func import functional_call
from transformers.models.gemma3 import Gemma3TextConfig
from transformers.models.gemma3 import modeling_gemma3 as gemma3

import ropecheck

LAYER = "full_attention"


@ropecheck.target(
    framework="torch", layout="bhsd", pairing="half", dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow,norm=staged", schedules=["default", "linear"],
    norm="rms", norm_weight="1+w",
)  # fmt: skip
def rope(
    q: Tensor, k: Tensor, q_weight: Tensor, k_weight: Tensor, eps: float,
    positions: Tensor, spec: ropecheck.Spec,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    config = Gemma3TextConfig(
        head_dim=spec.head_dim, num_hidden_layers=1, layer_types=[LAYER],
        rope_parameters={LAYER: spec.rope_parameters},
    )  # fmt: skip
    norm = gemma3.Gemma3RMSNorm(spec.head_dim, eps)
    q = functional_call(norm, {"weight": q_weight}, q)
    k = functional_call(norm, {"weight": k_weight}, k)
    cos, sin = gemma3.Gemma3RotaryEmbedding(config)(q, positions, LAYER)
    q, k = gemma3.apply_rotary_pos_emb(q, k, cos, sin)
    return q, k
