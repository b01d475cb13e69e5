"""transformers' Qwen3: its QK-norm, its rotary module and apply_rotary_pos_emb"""

from torch import Tensor
from torch.func import functional_call
from transformers.models.qwen3 import Qwen3Config
from transformers.models.qwen3 import modeling_qwen3 as qwen3

import ropecheck


@ropecheck.target(
    framework="torch", layout="bhsd", pairing="half", dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow", schedules=["default", "yarn"], norm="rms",
)  # fmt: skip
def rope(
    q: Tensor, k: Tensor, q_weight: Tensor, k_weight: Tensor, eps: float,
    positions: Tensor, spec: ropecheck.Spec,
) -> tuple[Tensor, Tensor]:  # fmt: skip
    config = Qwen3Config(
        head_dim=spec.head_dim,
        max_position_embeddings=spec.max_position_embeddings,
        rope_parameters=spec.rope_parameters,
    )
    norm = qwen3.Qwen3RMSNorm(spec.head_dim, eps)
    q = functional_call(norm, {"weight": q_weight}, q)
    k = functional_call(norm, {"weight": k_weight}, k)
    q, k = qwen3.apply_rotary_pos_emb(q, k, *qwen3.Qwen3RotaryEmbedding(config)(q, positions))
    return q, k
