"""diffusers' Wan: WanRotaryPosEmbed on a grid, and the rotation inside WanAttnProcessor"""

from types import SimpleNamespace
from unittest import mock

import torch
from diffusers.models.transformers import transformer_wan as wan
from torch import Tensor, nn

import ropecheck


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="f32,angles=f64",
    spec=ropecheck.Spec.from_config("wan"), built_once=True,
)  # fmt: skip
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        self.rotary = wan.WanRotaryPosEmbed(spec.head_dim, (1, 1, 1), spec.max_position_embeddings)

    def __call__(self, x: Tensor, grid: tuple[int, ...]) -> Tensor:
        # The rotation is local to the processor, so all else in the layer passes x through.
        same = nn.Identity()
        layer = SimpleNamespace(
            heads=x.shape[2], to_q=same, to_k=same, to_v=same, norm_q=same, norm_k=same,
            to_out=[same, same], add_k_proj=None, fused_projections=False,
        )  # fmt: skip
        angles = self.rotary(torch.empty(0, 0, *grid))
        with mock.patch.object(wan, "dispatch_attention_fn", lambda query, *_, **__: query):
            rotated = wan.WanAttnProcessor()(layer, x.flatten(2), rotary_emb=angles)
        return rotated.view(x.shape)
