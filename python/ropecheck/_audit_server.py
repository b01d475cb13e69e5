"""Answers the engine's requests for a whole model, as engine/audit/watched_model.cpp reads them."""

import contextlib
import importlib.metadata
import json
import re
import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
import transformers

from ._attention_probe import AttentionProbe, Seen, SeenCall, is_attention
from ._emulation import Device, emulation, lacks_a_device
from ._errors import EMULATE, UsageError
from ._frameworks import torch_to_numpy
from ._loader import one_line
from ._model_loader import Loaded
from ._ptx import Trapped, Unable
from ._scenario_driver import ScenarioDriver
from ._server import Channel, Message
from ._tensor_file import TensorFile

_CALIBRATION_TOKENS = 3
_CALIBRATION = {"steps": [{"action": "forward", "tokens": _CALIBRATION_TOKENS}]}
_WITHOUT_ROPE = ("linear_attention", "mamba", "conv", "recurrent")
_ROTARY_CODE = re.compile(r"rotary|rotate_half|(^|[^p])rope", re.IGNORECASE)
_MOST_FRAMES = 8


def serve(channel: Channel, memory: int, load: Callable[[Message], Loaded]) -> None:
    requests = iter(channel)
    if (loading := next(requests, None)) is None:
        return
    with contextlib.ExitStack() as stack:
        try:
            device = stack.enter_context(emulation()) if loading["emulate"] else None
            stack.enter_context(_quietly())
            server = AuditServer(load(loading), TensorFile(memory), device)
            greeting = server.greeting()
        except (Exception, SystemExit, Trapped, Unable) as error:
            channel.send({"error": one_line(error) + f"; {EMULATE}" * lacks_a_device(error)})
            return
        channel.send(greeting)
        for request in requests:
            channel.send(server.answer(request))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        transformers.logging.set_verbosity(verbosity)


def _is_of_the_rotation(error: BaseException) -> bool:
    """Anything else is a scenario that the model does not support, such as a static cache."""
    frames = traceback.walk_tb(error.__traceback__)
    names = (
        f"{frame.f_code.co_name} {type(frame.f_locals.get('self')).__name__}" for frame, _ in frames
    )
    return isinstance(error, Trapped) or any(map(_ROTARY_CODE.search, names))


def _varies_by_token(x: torch.Tensor, is_unrotated: bool) -> bool:
    """Where the rotation could not be switched off, by the length of a head, which it keeps."""
    if is_unrotated:
        return not torch.equal(x, x[:, :, :1].expand(-1, -1, _CALIBRATION_TOKENS, -1))
    lengths = x.float().norm(dim=-1)
    return not torch.allclose(lengths, lengths[:, :, :1], rtol=2**-5, atol=0)


def _caveat_on_norms(plain: SeenCall, doubled: SeenCall) -> list[str]:
    """A norm whose input changes with cos follows the rotation, and its weights mix the planes."""
    pairs = (
        each
        for name in plain
        for each in zip(plain[name].normed, doubled[name].normed, strict=True)
    )
    follows = any(not torch.equal(*pair) for pair in pairs)
    return ["a norm after the rotation that is not judged"] * follows


class AuditServer:
    def __init__(self, loaded: Loaded, tensors: TensorFile, device: Device | None) -> None:
        if not (
            hasattr(transformers.AttentionInterface, "get_interface")
            and hasattr(torch.compiler, "set_stance")
        ):
            raise UsageError(
                "an audit needs transformers 5.1 and PyTorch 2.6 or later, and these are "
                f"{transformers.__version__} and {torch.__version__}"
            )
        self._loaded, self._tensors, self._device = loaded, tensors, device
        self._model = loaded.model
        self._probe = AttentionProbe(self._model)
        self._driver = ScenarioDriver(self._model)
        self._dtypes: dict[str, torch.dtype] = {}  # Of each layer that is watched.

    def greeting(self) -> Message:
        plain, doubled = (self._run(_CALIBRATION, [], cos)[0] for cos in (1, 2))
        layers, unwatched = [], []
        for module in self._model.modules():
            name, kind = self._probe.name_of(module), self._type_of(module)
            if name in plain:
                q, k, _ = plain[name].qkv
                shows_gain = not torch.equal(q, doubled[name].qkv[0])
                if _varies_by_token(q, shows_gain) or _varies_by_token(k, is_unrotated=False):
                    unwatched.append([name, "its q and k depend on other tokens than their own"])
                else:
                    layers.append(self._layer(name, module, plain[name], shows_gain))
            elif self._is_silent(module, plain) and kind not in _WITHOUT_ROPE:
                unwatched.append(
                    [name, "it uses neither AttentionInterface nor PyTorch's attention"]
                )
        if self._probe.attends_outside_layers:
            unwatched.append(
                ["some attention", "it is called from no module that is known as a layer"]
            )
        if not layers and not unwatched:
            raise UsageError("no attention layer of it was called")
        config = self._loaded.config_text or json.dumps(self._model.config.to_dict(), default=str)
        with self._probe.watching():
            abilities = self._driver.abilities()
        traits = abilities | {
            "is_emulated": self._device is not None,
            "config": config,
            "config_name": self._loaded.config_name,
            "versions": ", ".join(
                f"{name} {importlib.metadata.version(name)}" for name in ("torch", "transformers")
            ),
            "caveats": self._loaded.caveats + _caveat_on_norms(plain, doubled),
            "unwatched": unwatched,
            "left_out": self._left_out(),
        }
        return {"traits": traits, "layers": layers}

    def answer(self, request: Message) -> Message:
        self._tensors.clear()
        if self._device:
            self._device.launches = 0
            self._device.vary_by(request)
        try:
            calls = self._run(request["scenario"], request["position_ids"])
        except Unable as error:
            return {"declined": str(error)}
        except (Exception, Trapped) as error:
            text = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            if not _is_of_the_rotation(error):
                return {"declined": text}
            frames = "".join(traceback.format_tb(error.__traceback__, -_MOST_FRAMES)).rstrip()
            return {
                "raised": f"the rotation raised {text}\n{frames}",
                "layer": self._probe.current_layer,
            }
        return {
            "calls": [
                {
                    name: self._places(name, seen[name].qkv)
                    for name in seen.keys() & self._dtypes.keys()
                }
                for seen in calls
            ],
            "launches": self._device.launches if self._device else 0,
        }

    def _run(self, scenario: Message, ids: list[Any], cos: float | None = None) -> list[SeenCall]:
        with self._probe.watching(cos) as calls:
            self._driver.run(scenario, ids)
        return calls[1:] if "earlier_length" in scenario else calls

    def _layer(self, name: str, module: Any, plain: Seen, shows_gain: bool) -> Message:
        # cos and sin are rounded to the narrowest type, even where their products are wider.
        dtypes = [*(each.dtype for each in plain.qkv), self._model.dtype]
        self._dtypes[name] = min(dtypes, key=lambda dtype: dtype.itemsize)
        return {
            "name": name,
            "index": self._index_of(module),
            "type": self._type_of(module),
            "unrotated": self._places(name, [each[:, :, :1] for each in plain.qkv]),
            "projections": self._places(
                name, [each[None, None, None] for each in plain.projections]
            ),
            "shows_gain": shows_gain,
        }

    def _places(self, name: str, tensors: Any) -> list[Message]:
        on_host = (each.to("cpu", self._dtypes[name]).transpose(1, 2) for each in tensors)
        return [self._tensors.add(torch_to_numpy(each)) for each in on_host]

    def _index_of(self, module: Any) -> int | None:
        index = getattr(module, "layer_idx", None)
        in_name = re.search(r"\.(\d+)(\.|$)", self._probe.name_of(module))
        return index if isinstance(index, int) else in_name and int(in_name[1])

    def _type_of(self, module: Any) -> str:
        types = getattr(self._model.config.get_text_config(), "layer_types", None) or ()
        index = self._index_of(module)
        return str(types[index]) if index is not None and 0 <= index < len(types) else ""

    def _is_silent(self, module: Any, seen: SeenCall) -> bool:
        """It ran, and neither it nor anything within or around it reached attention."""
        own = f"{self._probe.name_of(module)}."
        is_related = (own.startswith(f"{name}.") or name.startswith(own) for name in seen)
        return module in self._probe.ran and not any(is_related)

    def _left_out(self) -> list[list[str]]:
        parts = {}
        for name, module in self._model.named_modules():
            if "Indexer" in type(module).__name__:
                parts["the indexer"] = "its rotation reaches no attention function"
            elif is_attention(module) and module not in self._probe.ran:
                parts[re.split(r"\.\d", name)[0]] = "text does not reach it"
        return [list(each) for each in parts.items()]
