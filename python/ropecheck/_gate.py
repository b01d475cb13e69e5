"""`check` and `replay`, with the calling process as the engine's worker."""

import contextlib
import json as jsonlib
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _engine
from ._emulation import Device, emulation
from ._errors import CouldNotJudge
from ._memory import SharedMemory, new_memory
from ._model_source import model_name
from ._server import Channel, Server
from ._target import kernel_of

Target = Callable[..., Any] | str
File = str | os.PathLike[str]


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
    with tempfile.TemporaryDirectory() as folder, model_name(model) as source:
        result = Path(folder, "result.json")
        options = _flags(
            level=level, precision=precision, only=only, require=require, seed=seed, jobs=jobs,
            timeout=timeout, json=result, junit=junit, findings=findings, model=source,
            shard=shard, config=config, time=time,
            **{name.replace("_", "-"): value for name, value in overrides.items()},
        )  # fmt: skip
        try:
            _run(["check", *options, *["--verbose"] * verbose, "--"], target, emulate)
        finally:
            if json is not None and result.exists():
                _copy_result(result.read_text("utf-8"), json)
        parsed: dict[str, Any] = jsonlib.loads(result.read_bytes())
        return parsed


def replay(
    case: File, target: Target, *, precision: str | None = None, emulate: bool = False
) -> None:
    """Runs one saved case, and raises as `check` does."""
    __tracebackhide__ = True
    _run(["replay", *_flags(precision=precision), "--", os.fspath(case)], target, emulate)


def _flags(**options: Any) -> list[str]:
    return [
        f"--{name}={value}"
        for name, given in options.items()
        for value in (given if isinstance(given, list | tuple | set) else [given])
        if value is not None
    ]


def _copy_result(text: str, destination: File) -> None:
    if destination == "-":
        print(text, end="")
    else:
        Path(destination).parent.mkdir(parents=True, exist_ok=True)
        Path(destination).write_text(text, "utf-8")


def _address_of(code: Any) -> str | None:
    """How the command would name the target, if it can."""
    module = sys.modules.get(getattr(code, "__module__", ""))
    name = getattr(code, "__name__", "")
    file = getattr(module, "__file__", None)
    if not file or getattr(module, name, None) is not code:
        return None
    return f"{min(file, os.path.relpath(file), key=len)}:{name}"


def _run(arguments: list[str], target: Target, emulate: bool) -> None:
    __tracebackhide__ = True
    address = target if isinstance(target, str) else _address_of(target)
    name = address or re.sub(r"\W", "", getattr(target, "__name__", "kernel"))
    with tempfile.TemporaryFile() as output:
        command = [_engine.COMMAND, arguments[0], *["--emulate"] * emulate, *arguments[1:], name]
        streams: dict[str, Any] = {"stdout": output, "stderr": output, "env": _engine.environment()}
        if isinstance(target, str):
            status = subprocess.run(command, check=False, **streams).returncode
        else:
            with emulation() if emulate else contextlib.nullcontext() as device:
                status = _serve(command, target, streams, device)
        output.seek(0)
        text = output.read().decode(errors="replace").rstrip()
    if address is None:
        option = ", emulate=True" * emulate
        text = re.sub(
            rf"(?m)^  replay: ropecheck replay (.*) {name}(?: --emulate)?$",
            lambda line: f"  replay: ropecheck.replay({shlex.split(line[1])[0]!r}, {name}{option})",
            text,
        )
    if status == 1:
        raise AssertionError(text)
    if status != 0:
        raise CouldNotJudge(text or f"the engine ended with status {status}")
    print(text, file=sys.stderr)


def _serve(
    command: list[str], target: Callable[..., Any], streams: dict[str, Any], emulated: Device | None
) -> int:
    kernel = kernel_of(target)
    with contextlib.ExitStack() as stack:
        arena, stderr = new_memory(), os.dup(2)
        stack.callback(os.close, arena)
        stack.callback(os.close, stderr)
        server = Server(kernel, SharedMemory(arena, watched=False), emulated)
        stack.enter_context(
            server.recompile_limits.in_the_callers_process(kernel.declaration["compiles"])
        )
        ours, theirs = (stack.enter_context(end) for end in socket.socketpair())
        channel = Channel(ours)
        channel.send({"declaration": server.declaration})

        shared = (theirs.fileno(), arena, stderr)
        attached = [*command[:2], "--attach", *map(str, shared), *command[2:]]
        # In a session of its own, it survives both a debugger's Ctrl-C and the death of this
        # process, after which it saves the case in flight.
        engine = stack.enter_context(
            subprocess.Popen(attached, pass_fds=shared, start_new_session=True, **streams)
        )
        stack.callback(engine.kill)
        theirs.close()
        # Overflow and NaN are sent on purpose, and a warning may be set to raise.
        stack.enter_context(np.errstate(all="ignore"))
        with contextlib.suppress(ConnectionError):  # The engine's own output says why it left.
            for request in channel:
                reply = server.answer(request)
                if reply["answer"] == "error" and not server.framework.is_usable():
                    reply |= {"answer": "crashed", "message": "left the device in error"}
                channel.send(reply)
        return engine.wait()
