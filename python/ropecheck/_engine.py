"""Where the engine is, and the `ropecheck` command, which becomes it."""

import os
import signal
import sys
from pathlib import Path

FOLDER = Path(__file__).parent / "engine"
COMMAND = str(FOLDER / "ropecheck")


def environment() -> dict[str, str]:
    """Python targets run in this interpreter, unless the user has named another."""
    return {"ROPECHECK_PYTHON": sys.executable, **os.environ}


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(COMMAND, ["ropecheck", *sys.argv[1:]], environment())
