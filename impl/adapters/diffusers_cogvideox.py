"""diffusers' CogVideoX: get_3d_rotary_pos_embed, on a grid laid over a box that starts at 0"""

from diffusers.models.embeddings import apply_rotary_emb, get_3d_rotary_pos_embed
from torch import Tensor

import ropecheck


# Its pipeline also crops, and there it fails: docs/peers.md.
@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="f32,recipe=pow",
    spec=ropecheck.Spec.from_config("cogvideox"), grid_coordinates="stretched", layout="bhsd",
)  # fmt: skip
def rope(
    x: Tensor, grid: tuple[int, ...], grid_box: tuple[tuple[int, ...], ...], spec: ropecheck.Spec
) -> Tensor:
    angles = get_3d_rotary_pos_embed(spec.head_dim, grid_box, grid[1:], grid[0], theta=spec.base)
    return apply_rotary_emb(x, angles)
