"""`audit`: the gate on a whole transformers model."""

import functools
import os
from collections.abc import Sequence
from typing import Any

from ._command import File, flags, parsed, result_file, run
from ._errors import UsageError
from ._model_source import model_name
from ._server import Channel


def audit(
    model: Any,
    config: Any = None,
    *,
    level: str | None = None,
    precision: str | None = None,
    only: str | Sequence[str] = (),
    seed: int | None = None,
    json: File | None = None,
    junit: File | None = None,
    findings: File | None = None,
    verbose: bool = False,
    emulate: bool = False,
    dtype: str | None = None,
    tiny: bool = False,
    trust_remote_code: bool = False,
    **overrides: Any,
) -> dict[str, Any]:
    """Checks the RoPE inside a transformers model, and returns and raises as `check` does.

    `model` is a model as it stands, which is left as it was; a function that returns one; or a
    folder, a name or a config.json, which a worker process loads as `dtype`, `tiny` and
    `trust_remote_code` say. `config` is what it should follow, by default its own, and further
    keywords override that.
    """
    __tracebackhide__ = True
    if (dtype or tiny or trust_remote_code) and not isinstance(model, str | os.PathLike):
        raise UsageError("dtype, tiny and trust_remote_code are for a folder or a name")
    with result_file(json) as result, model_name(config) as source:
        options = flags(
            level=level, precision=precision, only=only, seed=seed, json=result, junit=junit,
            findings=findings, verbose=verbose, dtype=dtype, tiny=tiny,
            trust_remote_code=trust_remote_code, model=source, **overrides,
        )  # fmt: skip
        run(["audit", *options, "--"], model, functools.partial(serve_model, model), emulate)
        return parsed(result)


def serve_model(model: Any, channel: Channel, memory: int) -> None:
    # These import torch and transformers, which the package does not need otherwise.
    from ._audit_server import serve
    from ._model_loader import held_model

    serve(channel, memory, lambda _: held_model(model))
