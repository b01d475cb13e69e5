"""Times `check` against the first release's, in turns, and a failing run against a passing one.

Usage: gate.py COMMAND FIRST_RELEASE. A seed gives other cases in each, so several are summed.
"""

import json
import sys
import tempfile
from pathlib import Path

from commands import cost_of

NUMPY = Path(__file__).parents[2] / "impl/examples/minimal.py"
SEEDS = (1, 2, 3)


def check(command, target, seed, folder, status=0):
    options = ["--seed", seed, "--jobs", 2, "--findings", folder, "--json", folder / "result.json"]
    cost = cost_of(command, "check", target, *options, status=status)
    return json.loads((folder / "result.json").read_text())["total"]["cases"], cost


def compare(name, target, commands, folder):
    rounds = [[check(each, target, seed, folder) for each in commands] for seed in SEEDS]
    cases, seconds = zip(
        *(
            (sum(n for n, _ in runs), sum(cost.seconds for _, cost in runs))
            for runs in zip(*rounds, strict=True)
        ),
        strict=True,
    )
    print(
        f"{name}: {cases[0] / len(SEEDS):.0f} cases in {seconds[0] / len(SEEDS):.1f} s, "
        f"{cases[0] / seconds[0] / (cases[1] / seconds[1]):.2f} times the first release's rate"
    )
    return seconds[0] / len(SEEDS)


def main(commands, folder):
    compare("cpu", "cpu", commands, folder)
    passing = compare("NumPy", f"{NUMPY}:rope", commands, folder)
    wrong = folder / "wrong.py"
    wrong.write_text(NUMPY.read_text().replace("np.sin(angles)", "-np.sin(angles)"))
    _, cost = check(commands[0], f"{wrong}:rope", 1, folder, status=1)
    print(
        f"with the wrong sign: {cost.seconds / passing:.2f} of a passing run's time, "
        f"and a first finding after {cost.first_word:.1f} s"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:], Path(temporary))
