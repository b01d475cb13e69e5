"""Results are whole or absent, and a run leaves nothing behind."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from kernels import rotate

import ropecheck
from ropecheck import _engine

COMMAND = [sys.executable, "-m", "ropecheck"]
FAILING = ["check", "fault:reversed-sign", "--level", "quick", "--only", "spectrum", "--seed", "1"]


def processes_in(folder):
    def is_there(process):
        try:
            return (process / "cwd").readlink() == folder
        except OSError:
            return False

    return {int(p.name) for p in Path("/proc").glob("[0-9]*") if is_there(p)} - {os.getpid()}


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_a_write_that_runs_out_of_room_keeps_the_old_file():
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    Path("spec.json").write_text("old")
    line = [*COMMAND, "spec", "gpt-oss", "--json", "spec.json"]
    done = subprocess.run(line, preexec_fn=little_room, capture_output=True, text=True)
    assert done.returncode == 2
    assert "cannot write spec.json: File too large" in done.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"spec.json": "old"}


def test_a_full_disk_and_an_unusable_folder_are_named(command):
    done = command(*FAILING, "--json", "/dev/full")
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
    Path("file").touch()
    done = command(*FAILING, "--junit", "file/result.xml")
    assert (done.returncode, done.stdout, "Not a directory" in done.stderr) == (2, "", True)
    done = command(*FAILING, "--findings", "file/cases")
    assert (done.returncode, "problem: cannot write file/cases" in done.stdout) == (1, True)


@pytest.mark.parametrize("target", ["cpu", "mine.py:rope"])
def test_ctrl_c_leaves_no_worker_file_or_shared_memory(write_module, tmp_path, target):
    write_module("""
        @ropecheck.target(pairing="half")
        def rope(x, positions, spec):
            while True: pass
    """)
    line = [*COMMAND, "check", target, "--level", "deep", "--jobs", "2", "--json", "result.json"]
    # A shell's background job, as CI may be, inherits an ignored SIGINT.
    run = subprocess.Popen(
        line,
        start_new_session=True,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: len(processes_in(tmp_path)) >= 3)
    assert "/dev/shm" not in Path(f"/proc/{run.pid}/maps").read_text()
    os.killpg(run.pid, signal.SIGINT)
    run.communicate()
    wait_until(lambda: not processes_in(tmp_path))
    assert [path.name for path in Path().iterdir()] == ["mine.py"]


def test_runs_in_one_folder_do_not_collide():
    line = [*COMMAND, *FAILING, "--json", "result.json"]
    runs = [subprocess.Popen(line, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [1] * 4
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert sorted(json.loads(path.read_text())["format"] for path in files) == [
        "ropecheck-case",
        "ropecheck-result",
    ]


def check_with(command, write_module, body, *options):
    write_module(f"""
        import os, subprocess, time

        @ropecheck.target(pairing="half")
        def rope(x, positions, spec):
            if x.shape[2] == 3:
                {body}
            return rotate(x, positions, spec)
    """)
    return command("check", "mine.py", "--level=quick", "--seed=1", "--only=pairing", *options)


@pytest.mark.parametrize(
    "body", ["subprocess.Popen(['sleep', '999'])", "os.fork() or time.sleep(999)", "os.fork()"]
)
def test_a_kernels_children_end_with_the_run(command, write_module, tmp_path, body):
    assert check_with(command, write_module, body).returncode == 0
    wait_until(lambda: not processes_in(tmp_path))


def test_a_kernels_children_end_with_an_engine_that_is_killed(write_module, tmp_path):
    write_module("""
        import subprocess

        @ropecheck.target(pairing="half")
        def rope(x, positions, spec):
            subprocess.run("touch started; sleep 999", shell=True)
    """)
    run = subprocess.Popen([*COMMAND, "check", "mine.py"], stdout=subprocess.DEVNULL)
    wait_until(Path("started").exists)
    run.kill()
    run.wait()
    wait_until(lambda: not processes_in(tmp_path))


def test_a_crash_is_seen_though_a_child_lives_on(command, write_module):
    done = check_with(command, write_module, "os.abort() if os.fork() else time.sleep(999)")
    assert done.returncode == 1 and "died of signal 6" in done.stdout


@pytest.mark.slow
def test_a_write_to_a_stray_descriptor_is_the_kernels_fault(command, write_module):
    done = check_with(command, write_module, "os.write(3, b'junk')")
    assert done.returncode == 1 and "wrote to a descriptor that it does not own" in done.stdout


@pytest.mark.parametrize("junk", [b"junk\n", b"{}\n"])
def test_so_is_one_that_looks_like_a_reply(command, write_module, junk):
    write_module(f"""
        import os

        @ropecheck.target(spec=ropecheck.Spec(8, pairing="half"))
        def rope(x, positions):
            os.write(3, {junk!r})
    """)
    assert "the kernel wrote to a descriptor that it" in command("identify", "mine.py").stderr


def test_a_slow_load_is_not_silent(write_module):
    write_module("import time; time.sleep(999)")
    line = [*COMMAND, "check", "mine.py"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as run:
        assert "still loading after 15 s" in run.stderr.readline()
        run.kill()


def in_limited_memory(files, *arguments):
    limit = 4 * sum(Path(file).stat().st_size for file in files) + 300_000_000
    return subprocess.run(
        [_engine.COMMAND, *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)),
        capture_output=True,
        text=True,
    )


def test_one_wrong_element_in_a_large_dump_is_found_in_little_memory():
    x = np.ones((2, 1 << 14, 4, 128), np.float16)
    positions = np.arange(x.shape[1])[None] % 100
    y = np.tile(
        rotate(x[:1, :100], positions[:, :100], ropecheck.Spec(128, pairing="half")), (2, 164, 1, 1)
    )[:, : x.shape[1]]
    y[1, 12345, 3, 5] = 9
    for name, array in {"x": x, "y": y, "p": positions}.items():
        np.save(name, array)
    files = ["--input", "x.npy", "--output", "y.npy", "--positions", "p.npy"]
    done = in_limited_memory(
        files[1::2], "verify", *files, "--pairing=half", "--base=1e4", "--json=-"
    )
    assert done.returncode == 1, done.stderr
    assert "y[1,12345,3,5] = 9" in done.stdout and "row 1, token 12345, head 3" in done.stdout
    assert "(in a piece of 512 tokens, counted from row 1, token 12288)" in done.stdout


@pytest.mark.parametrize(("count", "status"), [(500_000, 0), (20_000_000, 2)])
def test_a_config_of_many_values_takes_little_memory(count, status):
    labels = ",".join(["{}"] * count)
    Path("config.json").write_text(f'{{"model_type": "llama", "labels": [{labels}]}}')
    done = in_limited_memory(["config.json"], "spec", "config.json")
    assert done.returncode == status and ("limit of" in done.stderr) == (status == 2)
