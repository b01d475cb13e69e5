"""transformers' DeepSeek-V3: a rotated tail, read interleaved and written as halves"""

import torch
from torch import Tensor
from transformers import DeepseekV3Config
from transformers.models.deepseek_v3 import modeling_deepseek_v3 as modeling

import ropecheck


@ropecheck.target(
    framework="torch",
    dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow",
    pairing="interleaved_to_half",
    schedules=["default", "linear", "yarn", "llama3"],
    partial=True,
    window="tail",
    layout="bhsd",
    backward="autograd",
)
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        config = DeepseekV3Config(
            qk_rope_head_dim=spec.rotary_dim,
            max_position_embeddings=spec.max_position_embeddings,
            rope_parameters=spec.rope_parameters | {"partial_rotary_factor": 1},
        )
        self.rotary = modeling.DeepseekV3RotaryEmbedding(config)
        self.sizes = [spec.head_dim - spec.rotary_dim, spec.rotary_dim]

    def __call__(self, q: Tensor, k: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        # Its attention layer splits and joins the heads in this way.
        (q_kept, q), (k_kept, k) = q.split(self.sizes, -1), k.split(self.sizes, -1)
        q, k = modeling.apply_rotary_pos_emb_interleave(q, k, *self.rotary(q, positions))
        return torch.cat([q_kept, q], -1), torch.cat([k_kept, k], -1)
