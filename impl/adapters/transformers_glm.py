"""transformers' GLM, which is interleaved and partial"""

from torch import Tensor
from transformers import GlmConfig
from transformers.models.glm.modeling_glm import GlmRotaryEmbedding, apply_rotary_pos_emb

import ropecheck


@ropecheck.target(
    framework="torch",
    pairing="interleaved",
    dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow",
    schedules=["default", "linear", "yarn", "llama3"],
    layout="bhsd",
    partial=True,
    backward="autograd",
)
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        config = GlmConfig(
            hidden_size=spec.head_dim,
            num_attention_heads=1,
            head_dim=spec.head_dim,
            max_position_embeddings=spec.max_position_embeddings,
            rope_parameters=spec.rope_parameters,
        )
        self.rotary = GlmRotaryEmbedding(config)

    def __call__(self, q: Tensor, k: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        cos, sin = self.rotary(q, positions)
        return apply_rotary_pos_emb(q, k, cos, sin)
