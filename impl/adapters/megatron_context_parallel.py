"""Megatron's unfused rotation of one rank's zigzag share of packed sequences"""

from types import SimpleNamespace
from unittest import mock

from megatron.core.models.common.embeddings import RotaryEmbedding, rope_utils
from torch import Tensor

import ropecheck


@ropecheck.target(
    framework="torch", dtypes=["f32", "f16", "bf16"], precision="framework,recipe=pow",
    pairing=["half", "interleaved"], partial=True, layout="thd", sharding="zigzag",
    backward="autograd",
)  # fmt: skip
def rope(x: Tensor, cu_seqlens: Tensor, rank: int, ranks: int, spec: ropecheck.Spec) -> Tensor:
    interleaved = spec.pairing == "interleaved"
    group = SimpleNamespace(rank=lambda: rank, size=lambda: ranks)
    with mock.patch("torch.cuda.current_device", lambda: x.device):
        rotary = RotaryEmbedding(
            spec.rotary_dim, 1.0, interleaved, rotary_base=spec.base, cp_group=group
        )
        angles = rotary(int(cu_seqlens.diff().max()), packed_seq=True)
    return rope_utils._apply_rotary_pos_emb_thd(x, cu_seqlens, angles, interleaved, cp_group=group)
