"""timm's axial RoPE: RotaryEmbeddingCat on a grid that is stretched to a reference shape"""

from timm.layers import RotaryEmbeddingCat, apply_rot_embed_cat
from torch import Tensor

import ropecheck


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="f32,recipe=pow",
    pairing=["interleaved", "half"], axes="axial", grid_coordinates="stretched", layout="bhsd",
)  # fmt: skip
def rope(
    x: Tensor, grid: tuple[int, ...], grid_box: tuple[tuple[int, ...], ...], spec: ropecheck.Spec
) -> Tensor:
    half = spec.pairing == "half"
    rotary = RotaryEmbeddingCat(
        spec.head_dim, temperature=spec.base, in_pixels=False, ref_feat_shape=grid_box[1],
        rotate_half=half,
    )  # fmt: skip
    return apply_rot_embed_cat(x, rotary.get_embed(grid), half=half).to(x.dtype)
