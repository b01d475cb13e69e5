"""timm's axial RoPE: RotaryEmbeddingCat on a grid that is stretched to a reference shape"""

import importlib
import importlib.metadata
import sys
from types import ModuleType

from torch import Tensor

import ropecheck

# The folder alone, since timm itself imports torchvision.
layers = sys.modules["timm_layers"] = ModuleType("timm_layers")
layers.__path__ = [str(importlib.metadata.distribution("timm").locate_file("timm/layers"))]
timm = importlib.import_module("timm_layers.pos_embed_sincos")


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="f32,recipe=pow",
    pairing=["interleaved", "half"], axes="axial", grid_coordinates="stretched", layout="bhsd",
)  # fmt: skip
def rope(
    x: Tensor, grid: tuple[int, ...], grid_box: tuple[tuple[int, ...], ...], spec: ropecheck.Spec
) -> Tensor:
    half = spec.pairing == "half"
    rotary = timm.RotaryEmbeddingCat(
        spec.head_dim, temperature=spec.base, in_pixels=False, ref_feat_shape=grid_box[1],
        rotate_half=half,
    )  # fmt: skip
    return timm.apply_rot_embed_cat(x, rotary.get_embed(grid), half=half).to(x.dtype)
