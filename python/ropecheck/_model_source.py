"""A model as a caller has it, turned into something that the engine can open."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._errors import UsageError


def config_keys(source: Any) -> dict[str, Any]:
    """Of a dict, a config of transformers or diffusers, a ModelArgs, or a model that has one."""
    if isinstance(source, Mapping):
        return dict(source)
    if hasattr(source, "to_dict"):
        return dict(source.to_dict())
    if dataclasses.is_dataclass(source) and not isinstance(source, type):
        return dataclasses.asdict(source)
    if not hasattr(source, "config"):
        raise UsageError(
            f"a model is a path, a name, a dict or a config, not {type(source).__name__}"
        )
    keys = config_keys(source.config)
    # diffusers writes the class into a config only when it saves one.
    return keys if "model_type" in keys else {"_class_name": type(source).__name__, **keys}


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


@contextlib.contextmanager
def model_name(source: Any) -> Iterator[str | None]:
    """A path or a name stays one. Anything else is a file for as long as this lasts."""
    if source is None or isinstance(source, str | os.PathLike):
        yield None if source is None else os.fspath(source)
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "config.json")
        file.write_text(json.dumps(config_keys(source), default=_plain), "utf-8")
        yield str(file)
