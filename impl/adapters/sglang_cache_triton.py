"""SGLang's Triton kernel that rotates and writes a paged cache; emulated if there is no GPU"""

import importlib.metadata
import runpy
import sys
from unittest import mock

import torch
import triton  # noqa: F401  Before sys.modules is patched, so that it stays there.
from torch import Tensor

import ropecheck

# By path, since the package itself imports a whole server. It asks that only about an AMD GPU.
FILE = importlib.metadata.distribution("sglang").locate_file(
    "sglang/kernels/ops/attention/fused_qk_rope_reshape_and_cache.py"
)
SERVER = mock.Mock(is_gfx1250_supported=lambda: False)
with mock.patch.dict(sys.modules, {"sglang.srt.environ": SERVER, "sglang.srt.utils": SERVER}):
    fused = runpy.run_path(str(FILE), run_name="sglang_cache")["fused_qk_rope_reshape_and_cache"]


@ropecheck.target(
    framework="torch", device="cuda", compiles=True, layout="thd",
    pairing=["half", "interleaved"], head_dims=[8, 32, 64, 128, 256],
    dtypes=["bf16", "f16"], cache_dtypes=["data", "e4m3", "e5m2"], scale_mode="divide",
    cache_layout="nhd", block_sizes=[1, 4, 16, 64], padding_slots="skip_k",
)  # fmt: skip
def rope(
    q: Tensor, k: Tensor, v: Tensor, k_cache: Tensor, v_cache: Tensor, slots: Tensor,
    k_scale: float, v_scale: float, table: Tensor, positions: Tensor, spec: ropecheck.Spec,
) -> list[Tensor]:  # fmt: skip
    scales = [torch.tensor([scale], device=q.device) for scale in (k_scale, v_scale)]
    results = fused(
        q, k, v, k_cache, v_cache, slots, positions.contiguous(), table, *scales,
        is_neox=spec.pairing == "half", flash_layout=k_cache.ndim == 4, output_zeros=False,
    )  # fmt: skip
    return [results[0].view(q.shape), results[1].view(k.shape)]
