"""Puts a torch model back as it was. A dynamic schedule, for one, rewrites its own buffers."""

import contextlib
from collections import OrderedDict, defaultdict
from collections.abc import Iterator
from typing import Any

import torch

# A buffer that is larger holds weights, which no call changes.
_LARGEST_COPIED = 1 << 22
# A subclass of one may refuse to be cleared.
_CONTAINERS = (dict, OrderedDict, defaultdict, set, list)


@contextlib.contextmanager
def preserved(model: Any) -> Iterator[None]:
    """Every module's attributes, hooks and buffers are restored, however the block ends."""
    attributes = [vars(module) for module in model.modules()]
    inner = [each for own in attributes for each in own.values() if type(each) in _CONTAINERS]
    containers = [(each, each.copy()) for each in (*attributes, *inner)]
    held = (each for own in attributes for each in (*own.values(), *own["_buffers"].values()))
    tensors = [
        (each, each.clone())
        for each in held
        if isinstance(each, torch.Tensor) and each.numel() <= _LARGEST_COPIED and not each.is_meta
    ]
    try:
        yield
    finally:
        for container, before in containers:
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(before)
        with torch.no_grad():
            for tensor, values in tensors:
                if not torch.equal(tensor, values):
                    tensor.copy_(values)
