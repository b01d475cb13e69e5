"""A PyTorch and a Triton kernel on a CUDA device."""

import torch
import triton
import triton.language as tl

import ropecheck

on_device = {
    "framework": "torch",
    "device": "cuda",
    "pairing": "half",
    "dtypes": ["f32", "f16", "bf16"],
}


@ropecheck.target(**on_device, backward="autograd", compiles=False)
def pytorch(x, positions, spec):
    exponents = torch.arange(0, spec.head_dim, 2, device=x.device) / spec.head_dim
    angles = positions[:, :, None, None] * spec.base**-exponents
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    x0, x1 = x.chunk(2, -1)
    return torch.cat([x0 * cos - x1 * sin, x0 * sin + x1 * cos], -1)


@triton.jit(do_not_specialize=["heads", "planes"])
def rotate_head(x, out, cos, sin, heads, planes, block: tl.constexpr):
    head = tl.program_id(0).to(tl.int64)
    plane = tl.arange(0, block)
    inside = plane < planes
    first, row = 2 * planes * head + plane, head // heads * planes + plane
    c, s = tl.load(cos + row, inside).to(tl.float32), tl.load(sin + row, inside).to(tl.float32)
    x0, x1 = (
        tl.load(x + first, inside).to(tl.float32),
        tl.load(x + first + planes, inside).to(tl.float32),
    )
    tl.store(out + first, x0 * c - x1 * s, inside)
    tl.store(out + first + planes, x0 * s + x1 * c, inside)


@ropecheck.target(**on_device, precision="f32", strides="dense")
def with_triton(x, cos, sin, out):
    if x.numel():
        rotate_head[(x.shape[:3].numel(),)](x, out, cos, sin, x.shape[2], cos.shape[-1], 256)
