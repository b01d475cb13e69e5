import jax
import jax.numpy as jnp
import pytest
import torch

import ropecheck

QUICK = {"level": "quick", "seed": 1}
SPEC = ropecheck.Spec(8, pairing="half")


def rotate(x, cos, sin):
    x0, x1 = x.chunk(2, dim=-1)
    cos, sin = cos[:, :, None], sin[:, :, None]
    return torch.cat([x0 * cos - x1 * sin, x0 * sin + x1 * cos], dim=-1)


def in_torch(**declarations):
    return ropecheck.target(framework="torch", pairing="half", dtypes="bf16", **declarations)


def test_a_torch_kernel_that_declares_no_framework_is_told_so():
    @ropecheck.target(pairing="half")
    def rope(x, cos, sin):
        return rotate(x, cos, sin)

    with pytest.raises(AssertionError, match='declare framework="torch"'):
        ropecheck.check(rope, only="reference", **QUICK)


def test_torch_sees_real_strides_and_its_writes_are_seen():
    strides = set()

    @in_torch()
    def rope(x, cos, sin):
        assert x.dtype == torch.bfloat16
        strides.add(x.stride(-1))
        y = rotate(x, cos, sin)
        if x.stride(-1) == 2:
            x[:1, :1, :1, :1] = 7
        return y

    with pytest.raises(AssertionError, match="inputs are unchanged"):
        ropecheck.check(rope, only="memory", **QUICK)
    assert {1, 2} <= strides


class ForwardTwice(torch.autograd.Function):
    @staticmethod
    def forward(context, x, cos, sin):
        context.save_for_backward(cos, sin)
        return rotate(x, cos, sin)

    @staticmethod
    def backward(context, gradient):
        return rotate(gradient, *context.saved_tensors), None, None


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (lambda x, cos, sin: ForwardTwice.apply(x, cos, sin), "the inverse is the transpose"),
        (lambda x, cos, sin: rotate(x, cos, sin).detach(), "does not require grad"),
    ],
)
def test_autograd_tests_the_real_gradient(kernel, cause):
    with pytest.raises(AssertionError, match=cause):
        ropecheck.check(in_torch(backward="autograd")(kernel), only="inverse", **QUICK)


def test_a_jax_gradient_that_is_cut_is_found():
    @ropecheck.target(framework="jax", pairing="interleaved", backward="autograd", head_dims=2)
    def rope(x, cos, sin):
        turned = jax.lax.stop_gradient(x[..., ::-1]) * jnp.array([-1.0, 1.0])
        return x * cos[:, :, None] + turned * sin[:, :, None]

    with pytest.raises(AssertionError, match="the inverse is the transpose"):
        ropecheck.check(rope, only="inverse", **QUICK)


def test_a_torch_module_is_a_target():
    @in_torch()
    class Rope(torch.nn.Module):
        def forward(self, x, cos, sin):
            return rotate(x, cos, sin)

    ropecheck.check(Rope, only="pairing", **QUICK)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a device")
def test_without_a_device_cuda_is_refused_and_not_skipped():
    with pytest.raises(ropecheck.UsageError, match="no CUDA device"):
        ropecheck.check(in_torch(device="cuda")(rotate))


@pytest.mark.parametrize("step", [-1, 1])
def test_canaries_at_both_ends_go_to_the_device_and_come_back(monkeypatch, step):
    """Without a GPU, a copy in host memory stands in for the device."""
    if not torch.cuda.is_available():
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "synchronize", lambda: None)
        monkeypatch.setattr(torch.Tensor, "cuda", torch.Tensor.clone)
    strays = False

    @in_torch(device="cuda", strides="dense")
    def rope(x, cos, sin, out):
        out.copy_(rotate(x, cos, sin))
        if strays:
            out.as_strided(
                [1], [1], out.storage_offset() + (out.numel() if step > 0 else -1)
            ).zero_()

    ropecheck.check(rope, only=["memory", "pairing"], **QUICK)
    strays = True
    with pytest.raises(AssertionError, match="(past the end|before the start) of q_out"):
        ropecheck.check(rope, only="memory", **QUICK)


def test_reference_and_assert_close_take_torch_values():
    x = torch.randn(2, 3, 4, 8, dtype=torch.bfloat16, requires_grad=True).transpose(1, 2)
    y = ropecheck.reference(x, torch.arange(4), SPEC)
    assert y.dtype == torch.float64 and y.shape == x.shape
    ropecheck.assert_close(y.bfloat16(), x, torch.arange(4), SPEC, precision="strict")
    with pytest.raises(AssertionError, match="over"):
        ropecheck.assert_close(y.bfloat16(), x, torch.arange(4) + 1, SPEC)


def test_xpos_is_what_rotary_embedding_torch_computes():
    from rotary_embedding_torch import RotaryEmbedding

    spec = ropecheck.Spec(32, pairing="interleaved", schedule="xpos:lucidrains")
    x = torch.randn(1, 2, 301, 32, generator=torch.Generator().manual_seed(1))
    q, k = RotaryEmbedding(32, use_xpos=True).rotate_queries_and_keys(x, x)
    ropecheck.assert_close(q, x, torch.arange(301), spec, layout="bhsd")
    ropecheck.assert_close(k, x, torch.arange(301), spec, layout="bhsd", keys=True)
    with pytest.raises(AssertionError):
        ropecheck.assert_close(k, x, torch.arange(301), spec, layout="bhsd")
