"""transformers' vision towers of Qwen2-VL and Pixtral: 2-D axial, on packed patches"""

from torch import Tensor
from transformers import PixtralVisionConfig, Qwen2VLVisionConfig
from transformers.models.pixtral import modeling_pixtral as pixtral
from transformers.models.qwen2_vl import modeling_qwen2_vl as qwen

import ropecheck


@ropecheck.target(
    framework="torch",
    dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=pow",
    pairing="half",
    axes=["axial", "axial_alternating"],
    layout="thd",
    backward="autograd",
)
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        size, parameters = spec.head_dim, spec.rope_parameters
        if spec.axes == "axial":
            config = Qwen2VLVisionConfig(embed_dim=size, num_heads=1, rope_parameters=parameters)
            self.rotary = qwen.Qwen2VLVisionRotaryEmbedding(config)
            self.apply = qwen.apply_rotary_pos_emb_vision
        else:
            config = PixtralVisionConfig(
                hidden_size=size, num_attention_heads=1, rope_parameters=parameters
            )
            self.rotary = pixtral.PixtralVisionRotaryEmbedding(config)
            self.apply = pixtral.apply_rotary_pos_emb

    def __call__(self, q: Tensor, k: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        return self.apply(q, k, *self.rotary(q, positions.T))
