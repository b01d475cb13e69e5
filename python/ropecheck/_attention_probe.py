"""Shows what each attention layer of a transformers model hands to attention.

Every projection in a layer gets the same one-hot input at every token, and its norms are bypassed.
q, k and v are then exactly the same at every token until they are rotated.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from ._model_state import preserved

_ATTENTION = re.compile(r"Attention|Attn|MLA")
_ROTARY = re.compile(r"Rotary|Rope|RoPE")
_QUERY_PROJECTIONS = ("q_proj", "qkv_proj", "query_key_value")


@dataclass
class Seen:
    """Of one layer, in one call."""

    qkv: tuple[Tensor, ...] = ()  # Each is [rows, heads, tokens, channels].
    projections: list[Tensor] = field(default_factory=list)  # Their results for the first token.
    normed: list[Tensor] = field(default_factory=list)  # The inputs of norms with unequal weights.


SeenCall = dict[str, Seen]


def is_attention(module: nn.Module) -> bool:
    names = (name for name, _ in module.named_children())
    return bool(_ATTENTION.search(type(module).__name__)) or any(
        name in _QUERY_PROJECTIONS for name in names
    )


def _has_projections(module: nn.Module) -> bool:
    return any(each.ndim > 1 for each in module.parameters())


def _one_hot(x: Any) -> Any:
    if not isinstance(x, Tensor) or not x.is_floating_point():
        return x
    hot = torch.zeros_like(x)
    hot[..., :1] = 1
    return hot


def _feed_one_hot(_: nn.Module, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    if "hidden_states" in kwargs:
        return args, kwargs | {"hidden_states": _one_hot(kwargs["hidden_states"])}
    return (*map(_one_hot, args[:1]), *args[1:]), kwargs


def _bypass(_: nn.Module, args: Any, output: Any) -> Any:
    is_plain = isinstance(output, Tensor) and args and args[0].shape == output.shape
    return args[0].to(output.dtype) if is_plain else output


def _constant_angles(cos: float, _: nn.Module, args: Any, output: Any) -> Any:
    """In place of a rotary module's cos and sin, or its complex factors."""
    if isinstance(output, Tensor):
        return torch.full_like(output, cos) if output.is_complex() else output
    is_a_pair = isinstance(output, tuple) and [type(each) for each in output] == [Tensor] * 2
    # Some rotary modules return the rotated q and k.
    if not is_a_pair or any(getattr(each, "shape", None) == output[0].shape for each in args):
        return output
    # At the first few positions, most planes have a cos near 1 and a sin near 0.
    first_is_cos = output[0].mean() >= output[1].mean()
    return tuple(map(torch.full_like, output, (cos, 0) if first_is_cos else (0, cos)))


class AttentionProbe:
    def __init__(self, model: nn.Module) -> None:
        self._model = model
        self._names: dict[nn.Module, str] = {module: name for name, module in model.named_modules()}
        self._calls: list[SeenCall] = []
        self._entered: list[nn.Module] = []
        self._pending = Seen()
        self._is_calibrating = False
        self.ran: set[nn.Module] = set()
        self.attends_outside_layers = False

    def name_of(self, module: nn.Module) -> str:
        return self._names[module]

    @property
    def current_layer(self) -> str:
        """After an exception, the one that it came from."""
        return self._names[self._entered[-1]] if self._entered else ""

    @contextlib.contextmanager
    def watching(self, cos: float | None = None) -> Iterator[list[SeenCall]]:
        """Gives an entry for each call of the model. With `cos`, every angle has it, and no sin."""
        self._calls, self._entered, self._is_calibrating = [], [], cos is not None
        with contextlib.ExitStack() as stack:
            stack.enter_context(preserved(self._model))
            self._model.eval().register_forward_pre_hook(lambda *_: self._calls.append({}))
            for module in self._names:
                if is_attention(module):
                    self._hook_layer(module)
                elif cos is not None and _ROTARY.search(type(module).__name__):
                    module.register_forward_hook(functools.partial(_constant_angles, cos))
            for context in (*self._interceptions(), *self._without_scaling_by_position()):
                stack.enter_context(context)
            stack.enter_context(torch.no_grad())
            stack.enter_context(torch.compiler.set_stance("force_eager"))
            yield self._calls

    def _hook_layer(self, layer: nn.Module) -> None:
        layer.register_forward_pre_hook(self._enter)
        layer.register_forward_hook(self._leave)
        # A block that wraps the attention proper may add its input back.
        is_a_block = any(is_attention(each) and _has_projections(each) for each in layer.children())
        if _has_projections(layer) and not is_a_block:
            self._make_tokens_alike(layer)
        # GPT-J and its kin have attention of their own.
        if hasattr(layer, "_attn"):
            vars(layer)["_attn"] = functools.partial(self._pass_on, layer._attn)

    def _make_tokens_alike(self, layer: nn.Module) -> None:
        layer.register_forward_pre_hook(_feed_one_hot, with_kwargs=True)
        for inner in layer.modules():
            if isinstance(inner, nn.Linear):
                inner.register_forward_pre_hook(_feed_one_hot, with_kwargs=True)
            if inner is layer:
                continue
            if "Norm" in type(inner).__name__:
                inner.register_forward_hook(_bypass)
                if self._is_calibrating:
                    inner.register_forward_pre_hook(self._note_norm)
            elif self._is_calibrating and _has_projections(inner):
                inner.register_forward_hook(self._note_projection)

    def _note_projection(self, _: nn.Module, __: Any, output: Any) -> None:
        if isinstance(output, Tensor) and output.ndim == 3:
            self._pending.projections.append(output[0, 0].clone())

    def _note_norm(self, norm: nn.Module, args: Any) -> None:
        if args and any(each.min() != each.max() for each in norm.parameters()):
            self._pending.normed.append(args[0].clone())

    def _enter(self, layer: nn.Module, _: Any) -> None:
        self._entered.append(layer)
        self.ran.add(layer)

    def _leave(self, *_: Any) -> None:
        self._entered.pop()
        self._pending = Seen()

    def _record(self, q: Tensor, k: Tensor, v: Tensor) -> None:
        seen, self._pending = self._pending, Seen()
        if not self._entered:
            self.attends_outside_layers = True
        elif all(isinstance(each, Tensor) and each.ndim == 4 for each in (q, k, v)):
            seen.qkv = (q.clone(), k.clone(), v.clone())
            self._calls[-1].setdefault(self.current_layer, seen)

    def _pass_on(self, attend: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._record(*(*args, *kwargs.values())[:3])
        return attend(*args, **kwargs)

    def _skip_attention(self, _: nn.Module, *args: Any, **kwargs: Any) -> tuple[Tensor, None]:
        q, k, v = (*args, *kwargs.values())[:3]
        self._record(q, k, v)
        return v.new_zeros(len(q), q.shape[2], q.shape[1], v.shape[3]), None

    def _interceptions(self) -> Iterator[Any]:
        yield mock.patch.object(
            AttentionInterface, "get_interface", lambda *_: self._skip_attention
        )
        sdpa = functools.partial(self._pass_on, nn.functional.scaled_dot_product_attention)
        yield mock.patch.object(nn.functional, "scaled_dot_product_attention", sdpa)

    def _without_scaling_by_position(self) -> Iterator[Any]:
        """Llama 4 and Mistral scale q by its position after the rotation. That is no RoPE."""
        for module in filter(is_attention, self._names):
            if hasattr(module, "attn_temperature_tuning"):
                vars(module)["attn_temperature_tuning"] = False
            parameters = getattr(getattr(module, "config", None), "rope_parameters", None)
            if parameters and parameters.get("llama_4_scaling_beta"):
                yield mock.patch.dict(parameters, llama_4_scaling_beta=0)
