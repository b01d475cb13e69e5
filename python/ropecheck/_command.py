"""Runs the engine for `check`, `audit` or `replay`, and turns its exit status into an exception."""

import contextlib
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from . import _engine
from ._errors import CouldNotJudge
from ._memory import new_memory
from ._server import Channel

File = str | os.PathLike[str]
# Answers the engine in this process, given a channel and a file in memory.
Serving = Callable[[Channel, int], None]


def flags(**options: Any) -> list[str]:
    """True stands for a flag without a value, and None or False for no flag."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, given in options.items()
        for value in (given if isinstance(given, list | tuple | set) else [given])
        if value is not None and value is not False
    ]


@contextlib.contextmanager
def result_file(copy_to: File | None) -> Iterator[Path]:
    """Where the engine is to write its JSON, which the caller also gets after a failure."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        try:
            yield result
        finally:
            if copy_to == "-" and result.exists():
                print(result.read_text("utf-8"), end="")
            elif copy_to is not None and result.exists():
                Path(copy_to).parent.mkdir(parents=True, exist_ok=True)
                Path(copy_to).write_bytes(result.read_bytes())


def parsed(result: Path) -> dict[str, Any]:
    return dict(json.loads(result.read_bytes()))


def run(arguments: list[str], target: Any, serving: Serving, emulate: bool) -> None:
    """A target that is named runs in a worker. Any other is served from this process."""
    __tracebackhide__ = True
    is_named = isinstance(target, str | os.PathLike)
    address = os.fspath(target) if is_named else _address_of(target)
    name = address or re.sub(r"\W", "", getattr(target, "__name__", _noun_for(target)))
    with tempfile.TemporaryFile() as output:
        command = [_engine.COMMAND, arguments[0], *["--emulate"] * emulate, *arguments[1:], name]
        streams: dict[str, Any] = {"stdout": output, "stderr": output, "env": _engine.environment()}
        if is_named:
            status = subprocess.run(command, check=False, **streams).returncode
        else:
            status = _attached(command, streams, serving)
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


def _noun_for(target: Any) -> str:
    return "kernel" if hasattr(target, "__ropecheck__") else "model"


def _address_of(code: Any) -> str | None:
    """How the command would name the target, if it can."""
    module = sys.modules.get(getattr(code, "__module__", ""))
    name = getattr(code, "__name__", "")
    file = getattr(module, "__file__", None)
    if not file or getattr(module, name, None) is not code:
        return None
    return f"{min(file, os.path.relpath(file), key=len)}:{name}"


def _attached(command: list[str], streams: dict[str, Any], serving: Serving) -> int:
    with contextlib.ExitStack() as stack:
        memory, stderr = new_memory(), os.dup(2)
        stack.callback(os.close, memory)
        stack.callback(os.close, stderr)
        ours, theirs = (stack.enter_context(end) for end in socket.socketpair())
        shared = (theirs.fileno(), memory, stderr)
        attached = [*command[:2], "--attach", *map(str, shared), *command[2:]]
        # In a session of its own, it survives both a debugger's Ctrl-C and the death of this
        # process, after which it saves the case in flight.
        engine = stack.enter_context(
            subprocess.Popen(attached, pass_fds=shared, start_new_session=True, **streams)
        )
        stack.callback(engine.kill)
        theirs.close()
        with contextlib.suppress(ConnectionError):  # The engine's own output says why it left.
            serving(Channel(ours), memory)
        return engine.wait()
