"""`ropecheck.check` in the calling process."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from kernels import rotate

import ropecheck

QUICK = {"level": "quick", "seed": 1}
half = ropecheck.target(pairing="half")


def failure_of(kernel, only="reference"):
    with pytest.raises(AssertionError) as failure:
        ropecheck.check(kernel, only=only, **QUICK)
    return str(failure.value)


def test_a_closure_fails_with_a_line_that_replays_it():
    error = 1

    @half
    def rope(x, positions, spec):
        return rotate(x, positions + error, spec)

    text = failure_of(rope)
    assert "FAIL reference" in text and "head_dim 2" in text
    replay = re.search(r"replay: (ropecheck\.replay.*)", text)[1]
    with pytest.raises(AssertionError, match="exact"):
        eval(replay)
    error = 0
    eval(replay)


def test_an_exception_is_a_finding_with_the_users_traceback():
    @half
    def rope(x, positions, spec):
        if x.shape[2] == 3:
            raise IndexError("three heads \udcff")
        return rotate(x, positions, spec)

    text = failure_of(rope)
    assert "3 heads" in text and "IndexError: three heads" in text and "test_check.py" in text
    assert "_call.py" not in text


@pytest.mark.parametrize(
    ("spoil", "detail"),
    [
        (lambda y: y.astype(np.float64), "is float64[1, 1, 1, 2], expected float32[1, 1, 1, 2]"),
        (lambda y: y[0], "is float32[1, 1, 2], expected"),
        (lambda y: None, "returned (NoneType), expected a numpy tensor for each of x"),
        (lambda y: (y, y), "returned (ndarray, ndarray)"),
    ],
)
def test_a_result_of_the_wrong_form_is_a_finding(spoil, detail):
    assert detail in failure_of(half(lambda x, positions, spec: spoil(rotate(x, positions, spec))))


def test_overwriting_the_input_must_be_declared():
    def rope(x, positions, spec):
        x[...] = rotate(x, positions, spec)
        return x

    assert "inputs are unchanged" in failure_of(half(rope), "memory")
    ropecheck.check(ropecheck.target(pairing="half", in_place="may")(rope), only="memory", **QUICK)
    copies = ropecheck.target(pairing="half", in_place="always")(rotate)
    assert "is not left in q" in failure_of(copies)


def test_v_may_not_be_rotated():
    @half
    def rope(q, k, v, positions, spec):
        return [rotate(x, positions, spec) for x in (q, k, v)]

    assert "V keeps its bits" in failure_of(rope, "pass-through")


def test_unsupported_declines_a_case_and_never_makes_a_pass():
    largest = 64

    @half
    def rope(x, positions, spec):
        if spec.head_dim > largest:
            raise ropecheck.Unsupported("too wide")
        return rotate(x, positions, spec)

    assert (
        ropecheck.check(rope, only="pairing", **QUICK)["total"]["declined_because"]["too wide"] > 9
    )
    largest = 0
    with pytest.raises(ropecheck.CouldNotJudge, match="too wide"):
        ropecheck.check(rope, only="pairing", **QUICK)


def test_an_exception_is_a_refusal_and_numpys_wrapping_is_not():
    def rope(x, positions, angle_table):
        angle_table[positions]
        assert 2 * angle_table.shape[1] <= x.shape[-1] and (lenient or (positions >= 0).all())
        return x.copy()

    rope = ropecheck.target(pairing="half", validates=True, max_position=300)(rope)
    lenient = False
    ropecheck.check(rope, only="rejection", **QUICK)
    lenient = True
    assert "accepted position -1" in failure_of(rope, "rejection")


def test_a_subclass_is_run_in_place_of_its_decorated_parent():
    @half
    class Right:
        def __call__(self, x, positions, spec):
            return rotate(x, positions, spec)

    class Wrong(Right):
        def __call__(self, x, positions, spec):
            return rotate(x, -positions, spec)

    ropecheck.check(Right, only="spectrum", **QUICK)
    assert "frequency -1" in failure_of(Wrong, "spectrum")


def test_the_commands_options_are_taken():
    options = {"only": "reference", "json": "out/r.json", "junit": "r.xml", "findings": "kept"}
    passed = ropecheck.check(half(rotate), precision="f64", require="bitwise", **options, **QUICK)
    assert passed["precision"] == "f64"
    with pytest.raises(AssertionError):
        ropecheck.check("fault:base-ignored", **options, **QUICK)
    assert json.loads(Path("out/r.json").read_text())["verdict"] == "failed"
    assert Path("r.xml").exists() and list(Path("kept").iterdir())
    with pytest.raises(ropecheck.CouldNotJudge, match="choose from quick"):
        ropecheck.check(half(rotate), level="fast")


def test_an_interrupt_reaches_the_caller():
    @half
    def rope(x, positions, spec):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ropecheck.check(rope)
    assert not Path(".ropecheck").exists()


def test_the_case_in_flight_survives_a_crash(write_module, command):
    write_module("""
        import os

        @ropecheck.target(pairing="half")
        def rope(x, positions, spec):
            if x.shape[2] == 3:
                os.abort()
            return rotate(x, positions, spec)

        if __name__ == "__main__":
            ropecheck.check(rope, seed=1)
    """)
    died = subprocess.run([sys.executable, "mine.py"], capture_output=True, text=True)
    assert died.returncode < 0
    replay = re.search(r"replay: ropecheck (replay .* mine\.py:rope)", died.stderr)[1]
    again = command(*replay.split())
    assert again.returncode == 1 and "Aborted" in again.stdout
