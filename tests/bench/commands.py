"""Runs the command, and says what that cost."""

import subprocess
import tempfile
import time
from dataclasses import dataclass


@dataclass
class Cost:
    seconds: float
    megabytes: float  # The peak of its largest process.
    first_word: float  # The seconds until it wrote to standard error, or ended.


def cost_of(*command, status=0):
    """Through GNU time, as the peak memory of a child of this process would start from its own."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = map(str, ["time", "-q", "-f", "%M", "-o", peak.name, *command])
        start = time.perf_counter()
        with subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            errors = run.stderr.readline()
            first_word = time.perf_counter() - start
            errors += run.stderr.read()
        assert run.returncode == status, errors
        return Cost(time.perf_counter() - start, int(peak.read()) / 1024, first_word)
