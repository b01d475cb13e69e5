"""mlx.core.fast.rope"""

import mlx.core as mx

import ropecheck


@ropecheck.target(
    framework="mlx",
    pairing=["half", "interleaved"],
    dtypes=["f32", "f16", "bf16"],
    precision="framework,recipe=exp",
    partial=True,
    layout="bhsd",
    backward="autograd",
)
def rope(x: mx.array, offset: mx.array, spec: ropecheck.Spec) -> mx.array:
    traditional = spec.pairing == "interleaved"
    return mx.fast.rope(x, spec.rotary_dim, traditional=traditional, base=spec.base, scale=1, offset=offset)
