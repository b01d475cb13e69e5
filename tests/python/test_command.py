"""`ropecheck check mine.py:rope`, in worker processes."""

import json
from pathlib import Path

import pytest

QUICK = ["--level", "quick", "--seed", "1"]


def kernel(body="pass", before="", declarations=""):
    return f"""
import os, time
{before}
@ropecheck.target(pairing="half", {declarations})
def rope(x, positions, spec):
    {body}
    return rotate(x, positions, spec)
"""


@pytest.fixture
def check(command, write_module):
    def run(source, *options):
        write_module(source)
        done = command("check", "mine.py:rope", *QUICK, "--json", "-", *options)
        return done.returncode, json.loads(done.stdout)

    return run


def first_finding(result):
    return next(finding for each in result["properties"] for finding in each["findings"])


def test_a_module_is_imported_once_per_worker_and_may_print(check):
    status, result = check(
        kernel("print('{')", "print('x', file=open('imports', 'a'))"), "--jobs=2"
    )
    assert status == 0 and result["total"]["cases"] > 1500
    assert Path("imports").read_text() == "x\nx\n"


def test_what_a_kernel_imports_when_called_is_not_imported_for_every_block(check):
    Path("lazy.py").write_text("print('x', file=open('imports', 'a'))")
    assert (
        check(kernel("import lazy"), "--jobs=1", "--only=reference,pairing,spectrum,history")[0]
        == 0
    )
    assert Path("imports").read_text() == "x\nx\n"


@pytest.mark.parametrize("target", ["pkg.sub:rope", "pkg/sub.py:rope", "pkg/sub.py"])
def test_a_module_in_a_package_is_found_by_name_or_path(command, write_module, target):
    write_module("", "pkg/__init__.py")
    write_module(kernel(before="from . import np"), "pkg/sub.py")
    assert command("check", target, *QUICK, "--only=pairing").returncode == 0


@pytest.mark.parametrize("compiles", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_crash_is_a_shrunk_finding(check, compiles):
    source = kernel("if x.shape[2] > 1: os.abort()", declarations=f"compiles={compiles}")
    status, result = check(source, "--only=pairing")
    finding = first_finding(result)
    assert status == 1 and finding["confirmed"] and finding["shrink_steps"] > 0
    assert 'mine.py", line' in finding["failure"]["detail"]


def test_a_read_past_the_end_touches_the_guard_page(check):
    source = kernel(
        "np.lib.stride_tricks.as_strided(x, [x.size + 1], [4]).sum()",
        declarations="strides='dense'",
    )
    assert (
        "just past the end of q"
        in first_finding(check(source, "--only=memory")[1])["failure"]["detail"]
    )


@pytest.mark.slow
def test_a_hang_is_a_finding(check):
    status, result = check(kernel("while x.shape[2] == 3: pass"), "--only=pairing", "--timeout=1")
    assert status == 1 and first_finding(result)["failure"]["kind"] == "hang"


def test_compiling_on_the_first_call_is_no_hang_and_is_not_repeated(check):
    before = """
import functools
@functools.cache
def build():
    time.sleep(2)
    print("x", file=open("builds", "a"))
"""
    assert (
        check(
            kernel("build()", before), "--only=pairing,spectrum,history", "--timeout=1", "--jobs=1"
        )[0]
        == 0
    )
    assert Path("builds").read_text().count("x") <= 2  # Once more if that call also imported.


def test_compiling_for_a_later_shape_is_no_hang(check):
    before = "shapes = set()"
    body = "if len(shapes) == 2 and x.shape not in shapes: time.sleep(2)\n    shapes.add(x.shape)"
    assert check(kernel(body, before, "compiles=True"), "--only=memory", "--timeout=1")[0] == 0


def test_a_fault_in_module_state_is_saved_with_the_case_that_sets_it_up(check, command):
    source = kernel("spec = specs.setdefault(spec.head_dim, spec)", "specs = {}")
    finding = first_finding(check(source, "--only=reference")[1])
    assert finding["confirmed"] and len(finding["earlier"]) == 1
    assert command("replay", finding["file"], "mine.py:rope").returncode == 1


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (kernel(declarations="dtype='f32'"), "unknown declaration 'dtype'; choose from pairing,"),
        (kernel(declarations="inplace='always'"), ". Is it in_place?"),
        (kernel(declarations="dtypes=['fp16']"), "'fp16'; choose from f64, f32, f16, bf16"),
        (kernel(declarations="dtypes=[np.float32]"), "choose from f64, f32, f16, bf16"),
        (kernel(declarations="layout='bhds'"), "unknown layout 'bhds'; choose from bshd,"),
        (kernel(declarations="framework='pytorch'"), "choose from numpy, torch, jax, mlx"),
        (kernel(declarations="precision='fp32'"), "choose from strict,"),
        (kernel(declarations="partial='yes'"), 'partial is "yes"; it must be true or false'),
        (kernel(declarations="max_position='far'"), "max_position"),
        (kernel(declarations="backward='autograd'"), "needs torch, jax or mlx"),
        (
            kernel().replace("x, positions, spec):", "x, position, spec):"),
            "'position'; choose from x, q,",
        ),
        (kernel().replace("spec):", "spec, invers=False):"), "unknown parameter 'invers'"),
        (kernel().replace("x, positions, spec):", "x, spec):"), "must take positions or offset"),
        (kernel().replace("x, positions, spec):", "x, positions):"), "must take spec, frequencies"),
        (kernel().replace("spec):", "cos, table):"), "more than one form"),
        (kernel().replace('(pairing="half", )', ""), "declare the pairing"),
        (kernel().replace("def rope", "def other"), "unknown target 'rope'; choose from other"),
        ("def rope(): pass", "not decorated with @ropecheck.target"),
        ("import no_such_framework", "No module named 'no_such_framework' (mine.py, line 4)"),
        ("def rope(:", "SyntaxError"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
    ids=lambda value: value[-30:] if "\n" not in value else "",
)
def test_a_mistake_is_one_line_and_status_2(command, write_module, source, cause):
    write_module(source)
    done = command("check", "mine.py:rope")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("decorator", "cause"),
    [
        ('@ropecheck.target(pairing="half", dtype="f32")', "unknown declaration 'dtype'"),
        ('@ropecheck.target(pairing="half", framework="tf")', "unknown framework 'tf'"),
        ('@ropecheck.target(pairing="halves")', "'halves'"),
        ("@ropecheck.target", "declare the pairing"),
    ],
)
def test_a_wrong_declaration_stops_only_its_own_target(command, write_module, decorator, cause):
    write_module(f"{decorator}\ndef other(x, positions, spec): ...\n" + kernel())
    assert command("check", "mine.py:rope", "--level=quick", "--only=pairing").returncode == 0
    done = command("check", "mine.py:other")
    assert done.returncode == 2
    assert "mine.py:other" in done.stderr and cause in done.stderr


def test_a_missing_file_module_or_interpreter_is_named(command, monkeypatch):
    assert "absent.py:rope: no such file" in command("check", "absent.py:rope").stderr
    assert "No module named 'absent'" in command("check", "absent:rope").stderr
    assert "no such target" in command("check", "fault:absent").stderr
    monkeypatch.setenv("ROPECHECK_PYTHON", "absent-python")
    assert "cannot run absent-python" in command("check", "absent:rope").stderr


def test_list_names_the_ready_adapters(command):
    assert "transformers-llama" in command("list", "adapters").stdout


NARROW = """
@ropecheck.target(pairing="half", head_dims=[8])
def rope(x, positions, spec):
    return rotate(x, positions + (x.shape[1] == 27), spec)
"""


@pytest.mark.fuzzer
def test_a_function_is_fuzzed_with_no_harness(command, write_module):
    write_module(NARROW)
    run = command("fuzz", "mine.py:rope", "--cases=50000", "--stop-at-first", "--jobs=1")
    assert run.returncode == 1, run.stderr
    assert "the number of tokens is 27, tokens are rotated as if at position + 1" in run.stdout


def test_a_rule_is_on_the_chunk_that_the_kernel_was_sent(command, write_module, tmp_path):
    write_module(NARROW)
    # In chunks of 2, the last call of this prompt takes the 27 tokens that remain.
    call = {"dtype": "f32", "batch": 1, "tokens": 43, "q_heads": 1, "positions": [0] * 43}
    spec = {"head_dim": 8, "rotary_dim": 8, "base": 1e4, "pairing": "half"}
    saved = {"format": "ropecheck-case", "version": 1, "property": "kv-cache-offset"}
    file = tmp_path / "chunks.json"
    file.write_text(json.dumps(saved | {"case": {"spec": spec, "calls": [call], "chunk": 2}}))
    run = command("replay", str(file), "mine.py:rope")
    assert "the number of tokens is 27, tokens are rotated as if at position + 1" in run.stdout


def test_the_declaration_that_identify_suggests_passes(command, write_module):
    kernel = """
def rope(x, positions):
    built_in = ropecheck.Spec(64, pairing="half", base=2e5, schedule="linear", factor=4)
    return turn(x, -positions[:, :, None, None] * built_in.frequencies)
"""
    head = "from kernels import turn\n"
    write_module(
        head + '@ropecheck.target(spec=ropecheck.Spec(64, pairing="interleaved"))' + kernel
    )
    suggested = command("identify", "mine.py:rope").stdout.split("Python: ")[1].splitlines()[0]
    write_module(f"{head}@ropecheck.target({suggested}){kernel}", "mended.py")
    assert command("check", "mended.py:rope", "--level=quick", "--only=reference").returncode == 0


def test_a_sign_that_is_wrong_in_one_term_is_not_taken_for_a_reversed_rotation(
    command, write_module
):
    write_module("""
        @ropecheck.target(pairing="half")
        def rope(x, positions, spec):
            halves = [np.split(rotate(x, p, spec), 2, -1) for p in (positions, -positions)]
            return np.concatenate([halves[0][0], halves[1][1]], -1)
    """)
    done = command("check", "mine.py:rope", "--level", "quick", "--only", "spectrum", "--seed", "1")
    assert "cause: y1 subtracts x0 sin" in done.stdout
    assert "No declaration is true" in command("identify", "mine.py:rope").stdout


def test_a_nan_is_not_taken_for_truncation(command, write_module):
    write_module("""
        @ropecheck.target(pairing="half", dtypes="bf16")
        def rope(x, positions, spec):
            return x * x.dtype.type("nan")
    """)
    done = command(
        "check", "mine.py:rope", "--level", "quick", "--only", "reference", "--seed", "1"
    )
    assert (done.returncode, "truncated" in done.stdout) == (1, False)
