"""torch.onnx.ops.rotary_embedding"""

import torch
from torch import Tensor

import ropecheck


@ropecheck.target(
    framework="torch",
    pairing=["half", "interleaved"],
    dtypes=["f32", "f16", "bf16"],
    partial=True,
    layout="bhsd",
)
def rope(
    x: Tensor, cos_table: Tensor, sin_table: Tensor, positions: Tensor, spec: ropecheck.Spec
) -> Tensor:
    return torch.onnx.ops.rotary_embedding(
        x,
        cos_table,
        sin_table,
        positions,
        interleaved=spec.pairing == "interleaved",
        rotary_embedding_dim=spec.rotary_dim,
    )
