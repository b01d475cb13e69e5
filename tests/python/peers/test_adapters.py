"""Each ready adapter passes. ROPECHECK_SEEDS and ROPECHECK_LEVEL make this the long run."""

import os
from pathlib import Path

import pytest

import ropecheck

ADAPTERS = sorted(
    path.stem.replace("_", "-") for path in Path(ropecheck.__file__).parent.glob("adapters/*.py")
)
# Each property brings new shapes to compile, and these kernels compile slowly.
SHORTENED = {
    "sglang-cache-triton": ["cache-write"],
    "sglang-norm-triton": ["norm-scaling"],
    "vllm-triton": ["reference"],
}
MODELS = {
    "diffusers-flux": "flux",
    "diffusers-hunyuan-video": "hunyuan-video",
    "diffusers-qwen-image": "qwen-image",
    "diffusers-wan": "wan",
    "transformers-dinov3": "dinov3",
}


@pytest.mark.parametrize("seed", range(1, int(os.environ.get("ROPECHECK_SEEDS", "1")) + 1))
@pytest.mark.parametrize("adapter", ADAPTERS)
def test_the_adapter_passes(adapter, seed):
    level = os.environ.get("ROPECHECK_LEVEL")
    only = None if level else SHORTENED.get(adapter)
    result = ropecheck.check(
        adapter, model=MODELS.get(adapter), level=level or "quick", seed=seed, only=only
    )
    assert result["total"]["judged"] > result["total"]["cases"] / 3
