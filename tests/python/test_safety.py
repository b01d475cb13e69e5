"""Results are whole or absent, and a run leaves nothing behind."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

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
