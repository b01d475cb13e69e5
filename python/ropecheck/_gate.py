"""`check` and `replay`: the engine's commands, with the kernel in this process."""

import contextlib
import functools
import json as jsonlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._audit import serve_model
from ._command import File, flags, parsed, result_file, run
from ._emulation import emulation
from ._memory import SharedMemory
from ._model_source import model_name
from ._server import Channel, Server
from ._target import kernel_of

Target = Callable[..., Any] | str


def check(
    target: Target,
    *,
    model: Any = None,
    level: str | None = None,
    precision: str | None = None,
    only: str | Sequence[str] = (),
    require: str | Sequence[str] = (),
    seed: int | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    time: float | None = None,
    json: File | None = None,
    junit: File | None = None,
    findings: File | None = None,
    shard: str | None = None,
    config: File | None = None,
    verbose: bool = False,
    emulate: bool = False,
    **overrides: Any,
) -> dict[str, Any]:
    """Runs the gate, with the options of `ropecheck check`, and returns its JSON result.

    `model` may also be a dict or a config object. Further keywords are the flags that override it,
    such as `pairing` and `layer_type`.

    Raises AssertionError with the report if there are findings, and CouldNotJudge if there is no
    verdict. A decorated function or class runs in this process, so closures and debuggers work, and
    `jobs` and `timeout` have no effect. A name, such as "mine.py:rope", runs in worker processes.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line.
    with result_file(json) as result, model_name(model) as source:
        options = flags(
            level=level, precision=precision, only=only, require=require, seed=seed, jobs=jobs,
            timeout=timeout, json=result, junit=junit, findings=findings, model=source,
            shard=shard, config=config, time=time, verbose=verbose, **overrides,
        )  # fmt: skip
        run(["check", *options, "--"], target, functools.partial(_serve, target, emulate), emulate)
        return parsed(result)


def replay(
    case: File, target: Target, *, precision: str | None = None, emulate: bool = False
) -> None:
    """Runs one saved case, and raises as `check` does. For a case of `audit`, give the model."""
    __tracebackhide__ = True
    serving = functools.partial(_serve, target, emulate)
    # The engine says what is wrong with a file that cannot be read.
    with contextlib.suppress(OSError, ValueError, TypeError):
        if "in_a_model" in jsonlib.loads(Path(case).read_bytes()):
            serving = functools.partial(serve_model, target)
    run(["replay", *flags(precision=precision), "--", os.fspath(case)], target, serving, emulate)


def _serve(target: Target, emulate: bool, channel: Channel, arena: int) -> None:
    kernel = kernel_of(target)
    with contextlib.ExitStack() as stack:
        device = stack.enter_context(emulation()) if emulate else None
        server = Server(kernel, SharedMemory(arena, watched=False), device)
        stack.enter_context(
            server.recompile_limits.in_the_callers_process(kernel.declaration["compiles"])
        )
        channel.send({"declaration": server.declaration})
        # Overflow and NaN are sent on purpose, and a warning may be set to raise.
        stack.enter_context(np.errstate(all="ignore"))
        for request in channel:
            reply = server.answer(request)
            if reply["answer"] == "error" and not server.framework.is_usable():
                reply |= {"answer": "crashed", "message": "left the device in error"}
            channel.send(reply)
