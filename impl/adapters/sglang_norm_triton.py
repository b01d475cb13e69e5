"""SGLang's Triton kernel for QK-norm and RoPE in a packed QKV; emulated if there is no GPU"""

import importlib.metadata
import runpy
import sys
from types import SimpleNamespace
from unittest import mock

import triton  # noqa: F401  Before sys.modules is patched, so that it stays there.
from torch import Tensor

import ropecheck

# By path, since the package itself imports a whole server.
KERNELS = importlib.metadata.distribution("sglang").locate_file("sglang/kernels")
NUMERICS = SimpleNamespace(**runpy.run_path(f"{KERNELS}/numerics.py", run_name="sglang_numerics"))
with mock.patch.dict(sys.modules, {"sglang.kernels.numerics": NUMERICS}):
    MODULE = runpy.run_path(
        f"{KERNELS}/ops/attention/table_qk_norm_rope.py", run_name="sglang_norm"
    )


@ropecheck.target(
    framework="torch", device="cuda", compiles=True, layout="thd", strides="dense",
    pairing="half", head_dims=[16, 32, 64, 128, 256], in_place="always",
    dtypes="bf16", table_dtype=["f32", "bf16"], precision="framework,norm=staged", norm="rms",
)  # fmt: skip
def rope(
    qkv: Tensor, q_heads: int, k_heads: int, q_weight: Tensor, k_weight: Tensor, eps: float,
    table: Tensor, positions: Tensor,
) -> None:  # fmt: skip
    MODULE["table_qk_norm_rope_"](
        qkv.flatten(1), positions, q_weight, k_weight, table, q_heads, k_heads, qkv.shape[2], eps
    )
