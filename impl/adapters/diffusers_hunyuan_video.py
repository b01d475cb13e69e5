"""diffusers' HunyuanVideo: HunyuanVideoRotaryPosEmbed on a grid, and apply_rotary_emb"""

import torch
from diffusers.models.embeddings import apply_rotary_emb
from diffusers.models.transformers.transformer_hunyuan_video import HunyuanVideoRotaryPosEmbed
from torch import Tensor

import ropecheck


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="f32,recipe=pow",
    pairing="interleaved", axes="split",
)  # fmt: skip
def rope(x: Tensor, grid: tuple[int, ...], spec: ropecheck.Spec) -> Tensor:
    rotary = HunyuanVideoRotaryPosEmbed(1, 1, list(spec.widths), spec.base)
    return apply_rotary_emb(x, rotary(torch.empty(0, 0, *grid)), sequence_dim=1)
