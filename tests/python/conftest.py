import subprocess
import textwrap
from pathlib import Path

import pytest

from ropecheck import _engine


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    def run(*arguments):
        line = [_engine.COMMAND, *arguments]
        return subprocess.run(line, env=_engine.environment(), capture_output=True, text=True)

    return run


@pytest.fixture
def write_module():
    """Writes a module that starts with the usual imports and `rotate` from kernels.py."""

    def write(source, name="mine.py"):
        head = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
        head += "import numpy as np, ropecheck\nfrom kernels import rotate\n"
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(head + textwrap.dedent(source))

    return write
