"""vLLM's Triton kernel for QK-norm, RoPE and a gate; emulated if there is no GPU"""

import importlib.metadata
import runpy
import sys
from types import SimpleNamespace
from unittest import mock

import triton
from torch import Tensor

import ropecheck

# By path, since the package itself imports a whole server.
FILE = importlib.metadata.distribution("vllm").locate_file(
    "vllm/model_executor/layers/fused_qk_norm_rope.py"
)
TRITON_UTILS = SimpleNamespace(triton=triton, tl=triton.language)
with mock.patch.dict(sys.modules, {"vllm.triton_utils": TRITON_UTILS}):
    fused = runpy.run_path(str(FILE), run_name="vllm_triton")["fused_qk_rmsnorm_rope_gate"]


@ropecheck.target(
    framework="torch", device="cuda", compiles=True, layout="thd", strides="dense",
    pairing="half", axes=["single", "interleaved"], partial=True,
    dtypes=["bf16", "f16"], table_dtype=["bf16", "f32"], precision="f32,norm=staged",
    norm="rms", norm_weight="1+w",
)  # fmt: skip
def rope(
    q_gate: Tensor, k: Tensor, q_weight: Tensor, k_weight: Tensor, eps: float,
    table: Tensor, positions: Tensor, spec: ropecheck.Spec,
) -> list[Tensor]:  # fmt: skip
    results = fused(
        q_gate.flatten(1), k.flatten(1), q_weight, k_weight, table, positions, eps,
        q_gate.shape[1], k.shape[1], spec.head_dim, spec.rotary_dim,
        spec.sections if spec.axis_count > 1 else None, norm_beta=1.0,
    )  # fmt: skip
    return [result.unflatten(1, (-1, spec.head_dim)) for result in results]
