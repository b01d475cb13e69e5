"""How the time and memory of `check`, `verify` and `report` grow with their work."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import cost_of

import ropecheck


def check(command, folder, is_large):
    """`deep` also has one call past 2^31 elements in `reference`, which is other work."""
    only = "orthogonality,composition,displacement,kv-cache-offset,independence,history"
    options = ["--level", "deep" if is_large else "standard", "--only", only, "--seed", 1]
    cost = cost_of(command, "check", "cpu", *options, "--json", folder / "result.json")
    return json.loads((folder / "result.json").read_text())["total"]["cases"], cost


def verify(command, folder, is_large):
    spec = ropecheck.Spec.from_config("llama-2-7b")
    tokens = 16000 if is_large else 1600
    x = np.random.default_rng(0).standard_normal((1, tokens, 32, 128), np.float32)
    positions = np.arange(tokens)[None] % 4096
    y = np.empty_like(x)
    for first in range(0, tokens, 1024):
        part = np.s_[:, first : first + 1024]
        y[part] = ropecheck.reference(x[part], positions[part], spec)
    files = []
    for name, array in {"input": x, "output": y, "positions": positions}.items():
        np.save(folder / name, array)
        files += [f"--{name}", folder / f"{name}.npy"]
    return x.size, cost_of(command, "verify", *files, "--model", "llama-2-7b")


def report(command, folder, is_large):
    length = 2**20 * (10 if is_large else 1)
    options = ["--dtype", "f32", "--context", length, "-o", folder / "r.html", "--findings", folder]
    return length, cost_of(command, "report", "cpu", *options)


if __name__ == "__main__":
    print("| Command | Work | Time | Memory |\n" + "|---" * 4 + "|")
    for run, unit in ((check, "cases"), (verify, "elements"), (report, "positions")):
        with tempfile.TemporaryDirectory() as temporary:
            (work, usual), (more, large) = (
                run(sys.argv[1], Path(temporary), each) for each in (False, True)
            )
        print(
            f"| `{run.__name__}` | {work:,} {unit}, × {more / work:.0f} "
            f"| {usual.seconds:.2f} s, × {large.seconds / usual.seconds:.1f} "
            f"| {usual.megabytes:.0f} MB, × {large.megabytes / usual.megabytes:.1f} |"
        )
