"""transformers' DINOv3: a grid from -1 to 1, behind a class token and four registers"""

import math

import torch
from torch import Tensor
from transformers import DINOv3ViTConfig
from transformers.models.dinov3_vit import modeling_dinov3_vit as dino

import ropecheck


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="framework,recipe=pow",
    spec=ropecheck.Spec.from_config("dinov3"), layout="bhsd", backward="autograd",
    grid_coordinates="normalised", grid_scale=2 * math.pi, prefix_tokens=5,
)  # fmt: skip
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        config = DINOv3ViTConfig(
            hidden_size=spec.head_dim, num_attention_heads=1, rope_theta=spec.base, patch_size=1
        )
        self.rotary = dino.DINOv3ViTRopePositionEmbedding(config).eval()

    def __call__(self, q: Tensor, k: Tensor, grid: tuple[int, ...]) -> tuple[Tensor, Tensor]:
        pixels = torch.empty(0, 0, *grid, dtype=q.dtype)
        return dino.apply_rotary_pos_emb(q, k, *self.rotary(pixels))
