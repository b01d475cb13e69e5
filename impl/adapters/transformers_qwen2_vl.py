"""transformers' Qwen2-VL: M-RoPE with its three axes in chunks"""

from torch import Tensor
from transformers import Qwen2VLTextConfig
from transformers.models.qwen2_vl import modeling_qwen2_vl as modeling

import ropecheck


@ropecheck.target(
    framework="torch",
    dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow",
    pairing="half",
    schedules=["default", "linear", "yarn", "llama3"],
    axes="chunked",
    layout="bhsd",
    backward="autograd",
)
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        config = Qwen2VLTextConfig(
            hidden_size=spec.head_dim,
            num_attention_heads=1,
            max_position_embeddings=spec.max_position_embeddings,
            rope_parameters=spec.rope_parameters,
        )
        self.rotary = modeling.Qwen2VLRotaryEmbedding(config)

    def __call__(self, q: Tensor, k: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        return modeling.apply_rotary_pos_emb(q, k, *self.rotary(q, positions))
