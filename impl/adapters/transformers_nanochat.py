"""transformers' nanochat, which turns by minus the angle"""

from torch import Tensor
from transformers import NanoChatConfig
from transformers.models.nanochat import modeling_nanochat as modeling

import ropecheck


@ropecheck.target(
    framework="torch",
    dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow",
    pairing="half",
    sign="reversed",
    layout="bhsd",
    backward="autograd",
)
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        config = NanoChatConfig(
            hidden_size=spec.head_dim,
            num_attention_heads=1,
            max_position_embeddings=spec.max_position_embeddings,
            rope_parameters=spec.rope_parameters,
        )
        self.rotary = modeling.NanoChatRotaryEmbedding(config)

    def __call__(self, q: Tensor, k: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        return modeling.apply_rotary_pos_emb(q, k, *self.rotary(q, positions))
