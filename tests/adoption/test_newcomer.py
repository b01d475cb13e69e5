"""Each route of the manual, first with a planted fault and then mended."""

import math
import shutil
import sys
from pathlib import Path

import gguf
import pytest
import yaml
from conftest import CHECKOUT


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def test_a_c_kernel(shell, example):
    assert "PASSED" in shell(example("README.md", "ropecheck init c").rstrip() + " --level quick")
    edit("rope.c", "positions[head / heads]", "positions[head / heads] & 0xFFFF")
    shell("cmake --build build")
    assert "cause: tokens are rotated as if at position mod" in shell(
        "ropecheck check --only reference --seed 1", status=1
    )
    shell("cp .ropecheck/*.json regressions")
    assert "in regressions/reference-" in shell(
        "ropecheck check --only reference --seed 1", status=1
    )
    edit("rope.c", " & 0xFFFF", "")
    edit("ropecheck.toml", '"standard"', '"quick"')
    assert "1 saved case ran first" in shell("cmake --build build && ctest --test-dir build -V")


def test_a_fuzzing_build_finds_a_read_past_a_local_array(shell):
    shell("ropecheck init c")
    edit(
        "rope.c",
        "const int64_t position =",
        "volatile char seen[64] = {0};\n(void)seen[dim];\nconst int64_t position =",
    )
    shell("CC=clang cmake -B build -DROPECHECK_FUZZ=ON -DROPECHECK_FUZZ_SECONDS=2")
    shell("cmake --build build")
    assert "Sanitizer" in shell("ctest --test-dir build -R fuzz -V", status=8)


def test_the_tutorial(shell, example):
    def step(words):
        return example("docs/tutorial.md", words)

    Path("mine.py").write_text(step("def rope"))
    found = shell(step("--seed 1"), status=1)
    assert step("cause:") in found
    replay = step("cause:").partition("replay: ")[2]
    assert "cause:" in shell(replay, status=1)
    edit("mine.py", "None, None].to(x.dtype)", "None, None]")
    shell(replay)
    Path("ropecheck.toml").write_text(step("regressions ="))
    assert "1 saved case ran first" in shell(step("mkdir regressions"))


def test_a_waiver(shell, example):
    Path("mine.py").write_text(example("docs/tutorial.md", "def rope"))
    Path("ropecheck.toml").write_text(example("docs/ci.md", "[[waiver]]"))
    check = "ropecheck check mine.py:rope --level quick --seed 1 --only reference"
    assert "WAIVED reference" in shell(check)
    edit("mine.py", "None, None].to(x.dtype)", "None, None]")
    assert "matched no failure" in shell(check)


def test_a_numpy_function_under_pytest(shell, example, prefix):
    (package,) = prefix.glob("lib/**/ropecheck/python")
    source = example("docs/python.md", "def test_rope") + example("docs/python.md", "assert_close")
    Path("mine.py").write_text(source)
    assert "1 passed" in shell(f"PYTHONPATH={package} python -m pytest mine.py")


def test_a_video_kernel(shell, example):
    Path("mine.py").write_text(example("docs/positions.md", "def rope"))
    check = "ropecheck check mine.py:rope --model wan --level quick --only reference --seed 1"
    assert "PASSED" in shell(check)
    edit("mine.py", "zip(cells, spectra)", "zip(cells[[0, 2, 1]], spectra)")
    assert "the height and width axes are exchanged" in shell(check, status=1)


def test_a_whole_model(shell, example, prefix):
    (package,) = prefix.glob("lib/**/ropecheck/python")
    source = example("docs/audit.md", "from_pretrained")
    Path("mine.py").write_text(source.replace("bfloat16))", "bfloat16), only=['prefill'])"))
    cause = example("docs/audit.md", "cause:").partition("  cause:")[2]
    assert cause in shell(f"PYTHONPATH={package} python mine.py", status=1)


def test_an_exported_file(shell, example):
    Path("original").mkdir()
    shutil.copy(CHECKOUT / "corpus/presets/llama-3.1-8b.json", "original/config.json")
    writer = gguf.GGUFWriter("model.gguf", "llama")
    writer.add_embedding_length(4096)
    writer.add_head_count(32)
    writer.add_context_length(131072)
    writer.add_rope_freq_base(5e5)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    found = shell(example("docs/exports.md", "ropecheck spec"), status=1)
    assert example("docs/exports.md", "DIFFERENT") in found


@pytest.mark.parametrize(
    ("page", "words", "outcome"),
    [
        ("adapters", "cc -shared", "PASSED"),
        ("diagnosis", "ropecheck identify", "half"),
        ("fuzzing", "rope.py:rope", "PASSED"),
        ("models", "ropecheck spec", "PASSED"),
    ],
)
def test_the_commands_that_begin_a_page(shell, example, page, words, outcome):
    assert outcome in shell(example(f"docs/{page}.md", words).replace("--time 10", "--time 3"))


@pytest.mark.parametrize("language", ["c", "cuda", "python", "triton"])
def test_each_workflow_passes_actionlint(shell, example, language):
    init = example("docs/ci.md", "--from").replace("python", language)
    shell(f"git init -q && {init}ropecheck init {language}")
    assert len(list(Path(".github/workflows").iterdir())) == 2
    shell(Path(sys.executable).with_name("actionlint"))


def test_the_package_carries_its_notices(prefix):
    assert "RapidCheck" in (prefix / "share/doc/ropecheck/NOTICES.txt").read_text()


def test_the_file_route(shell, example):
    Path("run.py").write_text(example("docs/files.md", "load_file"))
    commands = example("docs/files.md", "ropecheck vectors vectors")
    edit("run.py", "x0 * sin + x1 * cos", "x1 * cos - x0 * sin")
    assert "cause: y1 subtracts x0 sin" in shell(commands, status=1)
    edit("run.py", "x1 * cos - x0 * sin", "x0 * sin + x1 * cos")
    assert "PASSED" in shell(commands.split("\n", 1)[1])


def test_a_fused_kernel(shell, example):
    Path("mine.py").write_text(example("docs/fused.md", "def fused"))
    check = "ropecheck check mine.py:fused --level quick --only cache-write --seed 1"
    assert "PASSED" in shell(check)
    edit("mine.py", "norm_and_rotate(k, k_weight)", "norm_and_rotate(k, q_weight)")
    assert "cause: k is normed with q's weight" in shell(check, status=1)


def test_the_python_starter_passes_and_no_file_is_replaced(shell):
    shell("ropecheck init python && ropecheck check --level quick")
    assert "nothing was written" in shell("ropecheck init c", status=2)
    assert not Path("rope.c").exists()
    steps = yaml.safe_load(Path(".github/workflows/ropecheck.yml").read_text())["jobs"]["check"][
        "steps"
    ]
    assert any(step.get("run", "").startswith("ropecheck check") for step in steps)


def test_a_triton_kernel_with_no_gpu(shell):
    check = "ropecheck check --level quick --only memory --seed 1"
    assert "emulated" in shell(f"ropecheck init triton && {check}")
    assert "self-hosted" not in Path(".github/workflows/ropecheck.yml").read_text()
    edit("rope.py", "tl.load(sin + in_table, inside)", "tl.load(sin + in_table)")
    assert "s = tl.load(sin + in_table).to(tl.float32)" in shell(check, status=1)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_cuda_starter_builds_and_does_not_pass_without_a_device(shell):
    shell("ropecheck init cuda && cmake -B build && cmake --build build")
    assert "it needs a CUDA device" in shell("CUDA_VISIBLE_DEVICES= ropecheck check", status=2)


def test_a_program_links_our_kernel(shell, example):
    shutil.copy(CHECKOUT / "impl/examples/linked.c", ".")
    head = "cmake_minimum_required(VERSION 3.18)\nproject(mine C)\n"
    Path("CMakeLists.txt").write_text(head + example("docs/kernels.md", "find_package"))
    shell("cmake -B build && cmake --build build")
    assert shell("build/mine") == f"{math.cos(1e5):.6f} {math.sin(1e5):.6f}\n"


def test_the_installed_command_has_its_other_parts(shell, example):
    shell(example("docs/reports.md", "ropecheck report"))
    shell("ropecheck check opencl --level quick --only rejection --timeout 60")
    shell("ropecheck fuzz cpu --cases 200 --only reference")
    shell("ropecheck init c && cmake -B build && cmake --build build")
    shell("export SLURM_ARRAY_TASK_ID=2\n" + example("docs/ci.md", "--shard"))
