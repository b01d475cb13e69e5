"""Code that was written for a GPU runs unchanged, and every output says that it was emulated."""

import json
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl

import ropecheck
from ropecheck._emulation import emulation

STARTER = (Path(__file__).parents[3] / "impl/examples/minimal_triton.py").read_text()
BRIEFLY = ("--level=quick", "--only=pairing", "--seed=1", "--jobs=1")


def write_starter(*changes):
    source = STARTER.replace('strides="dense"', 'strides="dense", max_tokens=8, max_heads=4')
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    Path("mine.py").write_text(source)


@triton.autotune([triton.Config({"step": each}) for each in (1, 2, 3)], [], restore_value=["x"])
@triton.jit
def advance(x, step: tl.constexpr):
    tl.store(x, tl.load(x) + step)


def test_the_usual_calls_of_a_launcher_work():
    steps = set()
    for seed in range(8):
        with emulation() as device:
            device.seed = seed
            advance.cache.clear()
            x = torch.zeros(1, device="cuda")
            assert x.is_cuda and x.device.type == "cuda" and not x.cpu().is_cuda
            with torch.cuda.device(x.device), torch.cuda.stream(torch.cuda.current_stream()):
                advance[(1,)](x)
            torch.cuda.synchronize()
            steps.add(x.item())
    assert steps == {1, 2, 3}
    assert not x.is_cuda and not torch.cuda.is_available()


def test_a_tensor_on_the_host_is_refused_as_on_a_device():
    with emulation(), pytest.raises(ValueError, match="x, which is a tensor on the CPU"):
        advance[(1,)](torch.zeros(1))


def test_a_new_tensor_never_holds_an_earlier_result():
    with emulation():
        x = torch.ones(64, dtype=torch.bfloat16, device="cuda")
        for new in (torch.empty_like(x), x.new_empty(5), torch.empty(5, device="cuda")):
            assert new.isnan().all()


def test_a_host_that_flushes_subnormals_changes_nothing():
    @triton.jit
    def double(x):
        tl.store(x, tl.load(x) * 2)

    with emulation():
        bits = torch.ones(1, dtype=torch.int32, device="cuda")
        torch.set_flush_denormal(True)
        try:
            double[(1,)](bits.view(torch.float32))
        finally:
            torch.set_flush_denormal(False)
    assert bits.item() == 2


def test_every_output_of_a_failing_check_says_emulated_and_its_case_replays(command, monkeypatch):
    write_starter(("tl.load(sin + in_table, inside)", "tl.load(sin + in_table)"))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    done = command("check", "mine.py", "--emulate", *BRIEFLY, "--json=r.json", "--junit=r.xml")
    assert done.returncode == 1 and "FAILED (emulated)" in done.stdout
    assert all("emulated" in Path(file).read_text() for file in ("r.xml", "summary.md"))
    assert json.loads(Path("r.json").read_text())["declaration"]["execution"] == "emulated"
    (case,) = Path(".ropecheck").iterdir()
    again = command("replay", case, "mine.py", "--emulate")
    assert again.returncode == 1 and "s = tl.load(sin + in_table)" in again.stdout
    assert "emulated" in again.stdout


def test_a_kernel_that_has_moved_is_quoted_from_where_it_is(command):
    write_starter(("tl.load(cos + in_table, inside)", "tl.load(cos + in_table)"))
    assert "mine.py:26: c =" in command("check", "mine.py", "--emulate", *BRIEFLY).stdout
    Path("mine.py").rename("moved.py")
    assert "moved.py:26: c =" in command("check", "moved.py", "--emulate", *BRIEFLY).stdout


def test_the_other_commands_take_the_option(command):
    write_starter()
    assert "emulated" in command("identify", "mine.py", "--emulate").stdout
    done = command("report", "mine.py", "--emulate", "--model=llama-2-7b", "--context=64")
    assert done.returncode == 0 and "emulated" in done.stdout, done.stderr


def test_the_project_file_takes_the_option_for_its_python_targets(command):
    write_starter()
    Path("ropecheck.toml").write_text('targets = ["mine.py", "cpu"]\nemulate = true')
    done = command("check", *BRIEFLY, "--json=-")
    assert done.returncode == 0, done.stderr
    runs = json.loads(done.stdout)["runs"]
    assert [run["total"]["emulated_launches"] > 0 for run in runs] == [True, False]
    Path("ropecheck.toml").write_text("emulate = true")
    assert "PASSED (emulated)" in command("check", "mine.py", *BRIEFLY).stdout


def test_the_fuzzer_takes_the_option(command):
    write_starter(("tl.load(sin + in_table, inside)", "tl.load(sin + in_table)"))
    done = command("fuzz", "mine.py", "--emulate", "--cases=4", "--seed=1", "--only=reference")
    assert done.returncode == 1 and "emulated" in done.stdout


def test_with_no_device_the_message_points_to_the_option(command):
    write_starter()
    done = command("check", "mine.py", *BRIEFLY)
    assert done.returncode == 2 and "--emulate" in done.stdout + done.stderr


def test_under_tritons_interpreter_bf16_is_no_finding(command, monkeypatch):
    write_starter(
        ('device="cuda",', ""),
        ('["f32", "f16", "bf16"]', '"bf16", head_dims=[64]'),
        ("max_tokens=8, max_heads=4", "max_batch=1, max_tokens=1, max_heads=1"),
    )
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    done = command("check", "mine.py", *BRIEFLY, "--only=reference", "--time=1")
    assert done.returncode == 2 and "use --emulate" in done.stdout + done.stderr


def test_an_instruction_that_is_lacking_is_named_and_is_no_finding(command):
    lacking = (
        'tl.inline_asm_elementwise("sad.s32 $0, $1, 0, 0;", "=r,r", [plane], tl.int32, True, 1)'
    )
    write_starter(("inside = plane <", f"inside = {lacking} <"))
    done = command("check", "mine.py", "--emulate", *BRIEFLY)
    assert done.returncode == 2 and "sad.s32" in done.stdout + done.stderr


def test_an_unknown_version_of_triton_is_named(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "2.1.0")
    with pytest.raises(ropecheck.UsageError, match="does not know Triton 2.1.0"), emulation():
        pass


def test_a_target_that_launches_nothing_does_not_pass_as_emulated():
    @ropecheck.target(framework="torch", pairing="half")
    def rope(x, cos, sin):
        (a, b), cos, sin = x.chunk(2, -1), cos[:, :, None], sin[:, :, None]
        return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)

    with pytest.raises(ropecheck.CouldNotJudge, match="launched no Triton kernel"):
        ropecheck.check(rope, level="quick", only="pairing", seed=1, emulate=True)
