"""diffusers' Qwen-Image: QwenEmbedRope on a centred grid with text after it"""

import math

import torch
from diffusers.models.transformers import transformer_qwenimage as qwen
from torch import Tensor

import ropecheck


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="f32,recipe=pow",
    pairing="interleaved", axes="split", grid_coordinates="centred", grid_text=True,
    max_position=4095, built_once=True, strides="dense", alignment=8, backward="autograd",
)  # fmt: skip
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        self.rotary = qwen.QwenEmbedRope(spec.base, list(spec.widths), scale_rope=True)

    def __call__(self, x: Tensor, grid: tuple[int, ...]) -> Tensor:
        text_tokens = x.shape[1] - math.prod(grid)
        image_and_text = self.rotary(grid, x.device, max_txt_seq_len=text_tokens)
        return qwen.apply_rotary_emb_qwen(x, torch.cat(image_and_text), use_real=False)
