"""The process that the engine starts to hold a whole model, or to read an ONNX file."""

import faulthandler
import importlib
import socket
import sys
from pathlib import Path

from . import _native
from ._loader import one_line
from ._server import Channel
from ._tensor_file import TensorFile

# As in harness/processes/protocol.hpp.
_SOCKET, _MEMORY = 3, 4
_NEEDS = {"--audit": ("torch", "transformers"), "--onnx": ("onnx",)}


def main(job: str) -> None:
    _native.prepare_worker()
    faulthandler.enable(all_threads=False)
    for name in _NEEDS[job]:
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            sys.exit(f"{sys.executable} has no {error.name}; install it, or set ROPECHECK_PYTHON")
    channel = Channel(socket.socket(fileno=_SOCKET))
    (_hold_a_model if job == "--audit" else _read_onnx)(channel)


def _hold_a_model(channel: Channel) -> None:
    from ._audit_server import serve
    from ._model_loader import named_model

    serve(channel, _MEMORY, named_model)


def _read_onnx(channel: Channel) -> None:
    from ._onnx_reader import read_export

    for request in channel:
        try:
            channel.send(read_export(Path(request["onnx"]), TensorFile(_MEMORY)))
        except Exception as error:
            channel.send({"error": one_line(error)})
