"""The commands other than `check`, on kernels that take a grid, a share or real coordinates."""

import json
from pathlib import Path

import numpy as np
import pytest
from kernels import turn
from positional_kernels import by_axes, cells, zigzag
from safetensors.numpy import load_file, save_file

import ropecheck

MODEL = ["--pairing", "half", "--base", "1e4", "--head-dim", "16"]
PLAIN = ropecheck.Spec(16, pairing="half")
SPLIT = ropecheck.Spec(16, pairing="half", axes="split", widths=[4, 6, 6])


def verified(command, options, kernel):
    small = ["--dtype", "f32", "--seed", "1", "--cases", "24", "--max-elements", "50000"]
    if not Path("v").exists():
        done = command("vectors", "v", *MODEL, *small, *options)
        assert done.returncode == 0, done.stderr
    for file in Path("v/inputs").iterdir():
        with np.errstate(all="ignore"):
            save_file(
                {"y": np.ascontiguousarray(kernel(load_file(file)))}, f"v/outputs/{file.name}"
            )
    return command("verify", "v")


def test_a_grid_goes_through_files(command):
    def on(coordinates):
        return lambda t: by_axes(t["x"], cells(t["grid"], coordinates)[:, None], SPLIT)

    options = ["--widths", "4,6,6", "--grid-coordinates", "normalised"]
    assert (done := verified(command, options, on("normalised"))).returncode == 0, done
    assert verified(command, options, on("linspace")).returncode == 1


def test_a_share_goes_through_files(command):
    def as_rank(shift):
        def kernel(t):
            rank, ranks = int(t["rank"].item()), int(t["ranks"].item())
            positions = zigzag(t["x"].shape[1] * ranks, (rank + shift) % ranks, ranks)
            return turn(t["x"], positions[:, None, None] * PLAIN.frequencies)

        return kernel

    options = ["--sharding", "zigzag"]
    assert (done := verified(command, options, as_rank(0))).returncode == 0, done
    assert verified(command, options, as_rank(1)).returncode == 1


def test_a_dump_may_have_real_coordinates(command):
    x = np.random.default_rng(1).standard_normal((1, 8, 2, 16)).astype(np.float32)
    positions = np.linspace(0, 5, 8, dtype=np.float32)[None]
    np.save("x.npy", x), np.save("p.npy", positions)
    files = ["--input", "x.npy", "--output", "y.npy", "--positions", "p.npy", *MODEL]
    for used, status in ((positions, 0), (np.trunc(positions), 1)):
        np.save("y.npy", turn(x, used[:, :, None, None] * PLAIN.frequencies))
        assert command("verify", *files, "--coordinates", "real").returncode == status
    assert command("verify", *files).returncode == 2


def test_a_grid_kernel_is_identified(command):
    done = command("identify", "plain:grid-centred", "--model", "qwen-image", "--json", "-")
    assert done.returncode == 0, done.stderr
    assert "split" in done.stderr and json.loads(done.stdout)["format"] == "ropecheck-identity"


def test_a_grid_kernel_gets_a_report(command):
    done = command("report", "plain:grid", "--model", "wan", "--dtype", "f32", "--json", "r.json")
    assert done.returncode == 0, done.stderr
    assert json.loads(Path("r.json").read_text())["format"] == "ropecheck-report"


@pytest.mark.fuzzer
@pytest.mark.parametrize(
    ("fault", "status"), [("plain:padded", 0), ("fault:zigzag-not-mirrored", 1)]
)
def test_a_sharded_kernel_is_fuzzed(command, fault, status):
    assert command("fuzz", fault, "--seed", "1", "--cases", "1500").returncode == status
