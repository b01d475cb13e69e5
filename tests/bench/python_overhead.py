"""Times `standard` on the transformers adapter, and says how much of that is ropecheck's own.

The adapter's time is its import and each construction and call, the backward pass included. They
are timed in processor seconds, as is the whole run.
"""

import importlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPENT = "ROPECHECK_BENCH_SPENT"


def timed(function):
    def call(*args, **kwargs):
        start = time.process_time()
        try:
            return function(*args, **kwargs)
        finally:
            os.write(log, b"%.7f\n" % (time.process_time() - start))

    return call


def main(command):
    with tempfile.NamedTemporaryFile() as spent:
        start = time.perf_counter()
        arguments = [command, "check", f"{__file__}:Rope", "--seed", "1", "--jobs", "2"]
        subprocess.run(
            arguments, env={**os.environ, SPENT: spent.name}, check=True, stdout=subprocess.DEVNULL
        )
        wall = time.perf_counter() - start
        theirs = sum(map(float, Path(spent.name).read_text().split()))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    total = usage.ru_utime + usage.ru_stime
    # A killed worker's children are reaped by nobody here, so the total may be a little low.
    print(
        f"{wall:.1f} s on the clock; the adapter has {theirs:.1f} of {total:.1f} processor seconds"
    )
    print(f"ropecheck's share: {1 - theirs / total:.0%}, or {wall * (1 - theirs / total):.1f} s")


if __name__ == "__main__":
    main(sys.argv[1])
else:
    log = os.open(os.environ[SPENT], os.O_WRONLY | os.O_APPEND)
    Rope = timed(importlib.import_module)("ropecheck.adapters.transformers_llama").Rope
    Rope.__init__, Rope.__call__ = timed(Rope.__init__), timed(Rope.__call__)
    sys.modules["torch"].autograd.grad = timed(sys.modules["torch"].autograd.grad)
