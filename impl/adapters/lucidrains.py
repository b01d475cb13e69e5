"""lucidrains' rotary-embedding-torch"""

from rotary_embedding_torch import RotaryEmbedding
from torch import Tensor

import ropecheck


@ropecheck.target(
    framework="torch",
    pairing="interleaved",
    dtypes=["f32", "f16", "bf16"],
    precision="f32,recipe=pow",
    partial=True,
    positions="shared",
    layout="bhsd",
    backward="autograd",
)
class Rope:
    def __init__(self, spec: ropecheck.Spec) -> None:
        self.rotary = RotaryEmbedding(spec.rotary_dim, theta=spec.base)

    def __call__(self, x: Tensor, offset: Tensor) -> Tensor:
        return self.rotary.rotate_queries_or_keys(x, offset=int(offset[0]) if len(offset) else 0)
