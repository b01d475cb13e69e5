"""A user's shell, in an empty folder, with the unpacked .deb and this Python on its path."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    subprocess.run(["dpkg-deb", "--extract", os.environ["ROPECHECK_DEB"], root], check=True)
    (root / "python").mkdir()
    for name in ("python", "python3"):
        (root / "python" / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (root / "python" / name).chmod(0o755)
    return root / "usr"


@pytest.fixture
def shell(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{prefix / 'bin'}:{prefix.parent / 'python'}:{os.environ['PATH']}")
    for name in ("PYTHONPATH", "ROPECHECK_PYTHON"):
        monkeypatch.delenv(name, raising=False)

    def run(script, status=0):
        done = subprocess.run(
            ["bash", "-ec", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    return run


@pytest.fixture
def example():
    """The one code block of a page that has these words in it."""

    def find(page, words):
        blocks = re.findall(r"^```\w*\n(.*?)^```$", (CHECKOUT / page).read_text(), re.M | re.S)
        (block,) = (each for each in blocks if words in each)
        return block

    return find
