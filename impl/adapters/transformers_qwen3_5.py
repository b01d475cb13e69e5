"""transformers' Qwen3.5: partial M-RoPE with its three axes interleaved, as in Qwen3-VL"""

from torch import Tensor
from transformers import Qwen3_5TextConfig
from transformers.models.qwen3_5 import modeling_qwen3_5 as modeling

import ropecheck


@ropecheck.target(
    framework="torch",
    dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow",
    pairing="half",
    schedules=["default", "linear", "yarn", "llama3"],
    partial=True,
    axes="interleaved",
    layout="bhsd",
    backward="autograd",
)
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        config = Qwen3_5TextConfig(
            head_dim=spec.head_dim,
            max_position_embeddings=spec.max_position_embeddings,
            rope_parameters=spec.rope_parameters,
        )
        self.rotary = modeling.Qwen3_5TextRotaryEmbedding(config)

    def __call__(self, q: Tensor, k: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        return modeling.apply_rotary_pos_emb(q, k, *self.rotary(q, positions))
