"""Answers the engine's requests for one kernel, as harness/processes/protocol.hpp describes."""

import bdb
import contextlib
import json
import operator
import os
import socket
import sys
import traceback
from collections.abc import Iterator
from typing import Any

from ._call import Call, Malformed
from ._compilers import RecompileLimits
from ._emulation import Device, is_interpreted, lacks_a_device
from ._errors import EMULATE, Unsupported
from ._frameworks import FRAMEWORKS
from ._memory import SharedMemory
from ._ptx import Trapped, Unable
from ._results import HeldResults
from ._spec import Spec, unchecked_spec
from ._target import Kernel

Message = dict[str, Any]
OK: Message = {"answer": "ok"}

_OK_TEXT = json.dumps(OK)
_PACKAGE = os.path.dirname(__file__)
_RECEIVE_BYTES = 8192
_MOST_FRAMES = 12
# The pairing property goes back and forth between two specs.
_MOST_BUILT = 2
_LONGEST_TEXT = 8000


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def send(self, message: Message) -> None:
        text = (
            _OK_TEXT if message is OK else json.dumps(message, ensure_ascii=False, default=_plain)
        )
        self._connection.sendall(text.encode(errors="replace") + b"\n")

    def __iter__(self) -> Iterator[Message]:
        """The engine sends one line at a time, and waits for its answer."""
        line = b""
        while received := self._connection.recv(_RECEIVE_BYTES):
            line += received
            if line.endswith(b"\n"):
                yield json.loads(line.decode())
                line = b""


def _plain(value: Any) -> int | str:
    """A declared value that JSON has no form for. The engine's error then names it."""
    return operator.index(value) if hasattr(type(value), "__index__") else str(value)


def users_traceback(error: BaseException) -> str:
    """Without the frames of this package, which only made the call."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if os.path.dirname(frame.filename) != _PACKAGE]
    # The first frame is the user's own; the last are where it went wrong.
    report.stack[:] = frames[:1] + frames[1:][-_MOST_FRAMES:]
    return "".join(report.format()).rstrip()[-_LONGEST_TEXT:]


class Server:
    def __init__(self, kernel: Kernel, memory: SharedMemory, emulated: Device | None) -> None:
        self.declaration = kernel.declaration.copy()
        if emulated:
            self.declaration |= {"execution": "emulated", "device": "cpu", "compiles": True}
        elif is_interpreted():
            self.declaration["execution"] = "interpreted"
        self.framework = FRAMEWORKS[kernel.framework](self.declaration)
        if self.framework.on_device:  # JAX finds its device by itself.
            self.declaration["device"] = "cuda"
        self._emulated = emulated
        self.recompile_limits = RecompileLimits()
        self._kernel = kernel
        self._memory = memory
        self._spec: Spec
        self._instance: Any = None
        self._built: dict[str, Any] = {}  # Under built_once, by spec; the latest last.
        self._last_call: Message = {}
        self._held = HeldResults(self.framework)

    def answer(self, request: Message) -> Message:
        try:
            if "create" in request:
                return self._create(request["create"])
            if "call" in request:
                frame = request["call"]
                if request.get("same_buffers"):
                    frame |= {key: self._last_call.get(key) for key in ("tensors", "regions")}
                self._last_call = frame
                reply = self._call(frame)
                self._memory.settle()
                return reply
            self._instance = None
            return OK
        except bdb.BdbQuit:
            raise
        except Exception as error:  # The kernel's own do not get here.
            return {"answer": "internal", "message": f"{type(error).__name__}: {error}"}

    def _create(self, fields: Message) -> Message:
        self._spec = unchecked_spec(fields, self._kernel.context_length)
        self._held = HeldResults(self.framework)
        self._instance = self._kernel.code
        if self._emulated:
            self._emulated.vary_by(fields)
        key = json.dumps(fields) if self.declaration.get("built_once") else ""
        if key in self._built:
            self._instance = self._built[key]
        elif "create" in self._kernel.parameters:
            try:
                with _OneProcess():
                    self._instance = self._kernel.code(
                        **dict.fromkeys(self._kernel.parameters["create"], self._spec)
                    )
            except BaseException as error:
                return _reply_to(error)
            if self.declaration.get("built_once"):
                self._built = dict([*self._built.items()][1 - _MOST_BUILT :]) | {
                    key: self._instance
                }
        return OK

    def _call(self, frame: Message) -> Message:
        self.recompile_limits.lift()
        try:
            call = Call(self._kernel, self.framework, self._memory, self._spec, frame)
        except Exception as error:
            if type(error).__name__.endswith("MemoryError"):
                return {"answer": "no_room"}
            raise
        device = self._emulated
        try:
            with (
                _OneProcess(),
                device.serving(call, frame) if device else contextlib.nullcontext(),
            ):
                results = call.run(self._entry_point(frame["operation"]))
        except BaseException as error:
            reply = _reply_to(error)
            if self._kernel.framework == "numpy" and _expects_torch(error):
                reply["output"] += '\nFor PyTorch tensors, declare framework="torch".'
            return reply
        try:
            call.deliver(results)
        except Malformed as error:
            return _reply_to(error)
        if frame.get("holds_result") and (change := self._held.after_call(call.own_results())):
            return {"answer": "overwrote", "message": change}
        return OK | {"launches": device.launches} if device else OK

    def _entry_point(self, operation: str) -> Any:
        if operation != "rotate":
            return getattr(self._instance, self._kernel.method_for(operation))
        return self._instance if callable(self._instance) else self._instance.forward


class _OneProcess:
    """If the kernel forks, and its child returns or raises too, that child ends here."""

    def __enter__(self) -> None:
        self._pid = os.getpid()

    def __exit__(self, *_: object) -> None:
        if os.getpid() != self._pid:
            os._exit(0)


def _expects_torch(error: BaseException) -> bool:
    is_of_a_type = isinstance(error, AttributeError | TypeError)
    return is_of_a_type and "numpy.ndarray" in str(error) and "torch" in sys.modules


def _reply_to(error: BaseException) -> Message:
    if isinstance(error, KeyboardInterrupt | bdb.BdbQuit):
        raise error
    if isinstance(error, Unsupported):
        return {"answer": "declined", "message": str(error)}
    if isinstance(error, Trapped):
        return {"answer": "trapped", "trap": error.trap, "message": str(error)}
    if isinstance(error, Unable):
        return {"answer": "unable", "message": str(error)}
    if lacks_a_device(error):
        return {"answer": "unable", "message": f"the target finds no CUDA device; {EMULATE}"}
    if isinstance(error, Malformed):
        return {"answer": "malformed", "message": str(error)}
    return {"answer": "error", "exception": type(error).__name__, "output": users_traceback(error)}
