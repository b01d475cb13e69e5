"""`vectors` and `verify`, on files that the real numpy and safetensors packages read and write."""

import json
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from kernels import apply, rotate, turn
from safetensors.numpy import load_file, save_file

import ropecheck

SPEC = ropecheck.Spec(head_dim=64, base=5e5, pairing="half")
DUMP = ["--input", "x.npy", "--output", "y.npy", "--positions", "p.npy"]
DUMP += ["--pairing", "half", "--base", "5e5"]


def right(inputs, spec):
    return rotate(inputs["x"], inputs["positions"], spec)


def answer(kernel):
    for vector in json.loads(Path("v/manifest.json").read_text())["vectors"]:
        inputs = load_file(f"v/inputs/{vector['name']}.safetensors")
        fields = vector["case"]["spec"]
        spec = ropecheck.Spec(
            **{key: fields[key] for key in ("head_dim", "rotary_dim", "base", "pairing")}
        )
        with np.errstate(all="ignore"):
            save_file({"y": kernel(inputs, spec)}, f"v/outputs/{vector['name']}.safetensors")


@pytest.fixture
def vectors(command):
    def write(*options):
        small = ["--seed", "1", "--cases", "24", "--max-elements", "200000"]
        assert command("vectors", "v", "--pairing", "half", *small, *options).returncode == 0

    return write


def dump(x, positions, y=None):
    y = rotate(x, np.atleast_2d(positions), SPEC) if y is None else y
    for name, array in {"x": x, "y": y, "p": positions}.items():
        np.save(name, array)


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def assert_refused(done, *words):
    assert done.returncode == 2, done.stdout
    assert all(word in done.stderr for word in words), done.stderr


def test_right_outputs_pass_and_the_rest_is_named_as_untested(command, vectors):
    vectors("--dtype", "f32,f16,bf16", "--base", "5e5", "--head-dim", "96", "--rotary-dim", "64")
    answer(right)
    done = command("verify", "v", "--json", "-")
    assert done.returncode == 0, done.stderr
    properties = {each["name"]: each for each in json.loads(done.stdout)["properties"]}
    passed = {name for name, each in properties.items() if each["status"] == "passed"}
    assert passed == {"reference", "orthogonality", "pass-through", "rounding"}
    assert all(
        "files cannot test it" in properties[name]["reason"] for name in properties.keys() - passed
    )


@pytest.mark.parametrize(
    ("form", "kernel"),
    [
        ("cos_sin", lambda t, _: apply(t["x"], t["cos"][:, :, None], t["sin"][:, :, None])),
        (
            "frequencies",
            lambda t, _: turn(t["x"], t["positions"][..., None, None] * t["frequencies"]),
        ),
    ],
)
def test_a_kernel_may_take_its_angles_from_the_files(command, vectors, form, kernel):
    vectors("--angles", form, "--model", "llama-3.1-8b")
    answer(kernel)
    assert command("verify", "v").returncode == 0


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (lambda t, spec: rotate(t["x"], t["positions"][:1], spec), "row 0's positions"),
        (lambda t, spec: rotate(t["x"], -t["positions"], spec), "the wrong way"),
        (
            lambda t, _: rotate(
                t["x"], t["positions"], ropecheck.Spec(64, base=1e6, pairing="half")
            ),
            "base is 1000000",
        ),
    ],
)
def test_a_wrong_kernel_gets_its_cause(command, vectors, kernel, cause):
    vectors("--base", "5e5", "--head-dim", "64")
    answer(kernel)
    done = command("verify", "v")
    assert done.returncode == 1
    assert cause in done.stdout.split("cause: ")[1].splitlines()[0]


def test_a_missing_damaged_or_mismatched_file_is_refused_by_name(command, vectors):
    vectors()
    assert_refused(command("verify", "v"), "outputs/0000.safetensors", "missing")
    assert_refused(command("vectors", "v", "--pairing", "half"), "already holds vectors")
    answer(right)
    output = Path("v/outputs/0007.safetensors")
    whole, y = output.read_bytes(), load_file(output)["y"]
    output.write_bytes(whole[:-3])
    assert_refused(command("verify", "v"), str(output), "cut short by 3 bytes")
    for tensors, cause in [
        ({"y": y.astype(np.float64)}, "holds f64"),
        ({"y": y[None]}, "its input"),
        ({"z": y}, "'y'"),
    ]:
        save_file(tensors, output)
        assert_refused(command("verify", "v"), str(output), cause)
    output.unlink()
    np.save(output.with_suffix(".npy"), np.asfortranarray(y))
    assert command("verify", "v").returncode == 0
    np.savez(output.with_suffix(".npz"), y=y)
    assert_refused(command("verify", "v"), "0007.npz and", "0007.npy exist")
    output.with_suffix(".npy").unlink()
    assert command("verify", "v").returncode == 0
    shutil.copy("v/inputs/0001.safetensors", "v/inputs/0002.safetensors")
    assert_refused(command("verify", "v"), "inputs/0002.safetensors")


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16, ml_dtypes.bfloat16, ">f4"])
@pytest.mark.parametrize("order", [np.ascontiguousarray, np.asfortranarray])
def test_a_dumped_pair_is_judged_however_numpy_saved_it(command, dtype, order):
    x, positions = (
        normal(2, 5, 3, 64, dtype=dtype),
        np.arange(1000, 1010, dtype=np.int32).reshape(2, 5),
    )
    dump(order(x), order(positions), order(rotate(x, positions, SPEC)))
    assert command("verify", *DUMP).returncode == 0
    np.save("p", order(positions + 1))
    assert command("verify", *DUMP).returncode == 1


def test_one_safetensors_file_may_hold_all_three_in_another_layout(command):
    x, positions = normal(2, 5, 3, 128, dtype=ml_dtypes.bfloat16), np.arange(5) + 3000
    y = rotate(x, positions[None], ropecheck.Spec.from_config("llama-2-7b"))
    tensors = {"q": x.swapaxes(1, 2).copy(), "rotated": y.swapaxes(1, 2).copy(), "ids": positions}
    save_file(tensors, "d.safetensors", metadata={"format": "pt"})
    files = [
        "--input",
        "d.safetensors:q",
        "--output",
        "d.safetensors:rotated",
        "--positions",
        "d.safetensors:ids",
    ]
    assert command("verify", *files, "--model", "llama-2-7b", "--layout", "bhsd").returncode == 0
    assert_refused(command("verify", *files, "--model", "llama-2-7b"), "is --layout right?")
    wrong = command("verify", *files, "--model", "llama-3-8b", "--layout", "bhsd")
    assert "cause: base is 10000, expected 500000" in wrong.stdout


def test_bf16_values_may_be_saved_as_float32(command):
    x, positions = normal(1, 9, 2, 64, dtype=ml_dtypes.bfloat16), np.arange(9)
    dump(x.astype(np.float32), positions, rotate(x, positions[None], SPEC).astype(np.float32))
    assert "add --dtype bf16" in command("verify", *DUMP).stdout
    assert command("verify", *DUMP, "--dtype", "bf16").returncode == 0
    dump(normal(1, 9, 2, 64), positions)
    assert_refused(command("verify", *DUMP, "--dtype", "bf16"), "no value of bf16")


def test_a_large_pair_gets_a_cause_too(command):
    x, positions = normal(1, 600, 32, 64), np.arange(600)
    dump(x, positions, rotate(x, positions[None] + 1, SPEC))
    assert "cause: tokens are rotated as if at position + 1" in command("verify", *DUMP).stdout


def from_one_file(file):
    tensors = {"--input": "x", "--output": "y", "--positions": "p"}
    return [f"{flag}={file}:{name}" for flag, name in tensors.items()] + DUMP[6:]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_one_npz_file_may_hold_all_three(command, save):
    x, positions = normal(1, 40, 2, 64, dtype=ml_dtypes.bfloat16), np.arange(40)[None]
    for shift, status in [(0, 0), (1, 1)]:
        save("d.npz", x=x, y=rotate(x, positions + shift, SPEC), p=positions)
        assert command("verify", *from_one_file("d.npz")).returncode == status


def test_a_damaged_or_pickled_npz_file_is_refused(command):
    x, positions = normal(1, 4, 2, 64), np.arange(4)
    np.savez("d.npz", x=x, y=np.array([{}], dtype=object), p=positions)
    assert_refused(command("verify", *from_one_file("d.npz")), "d.npz", "its dtype is |O")
    assert_refused(command("verify", *DUMP[2:], "--input", "d.npz"), "choose from x, y, p")
    whole = Path("d.npz").read_bytes()
    Path("d.npz").write_bytes(whole[:500] + bytes([whole[500] ^ 1]) + whole[501:])
    assert_refused(command("verify", *from_one_file("d.npz")), "x.npy: CRC error")
    Path("d.npz").write_bytes(whole[:-30])
    assert_refused(command("verify", *from_one_file("d.npz")), "d.npz", "zip archive")


def test_a_pickle_or_a_raw_dump_is_told_how_to_convert(command):
    x, positions = normal(1, 4, 2, 64), np.arange(4)
    dump(x, positions)
    assert_refused(command("verify", *DUMP[2:], "--input", "x.pt"), "weights_only=True")
    x.tofile("x.bin")
    Path("x.npy").unlink()
    refusal = command("verify", *DUMP[2:], "--input", "x.bin").stderr
    recipe = refusal.partition("in Python: ")[2].partition(", with")[0]
    eval(recipe, {"numpy": np, "FILE": "x.bin", "DTYPE": x.dtype, "SHAPE": x.shape})
    assert command("verify", *DUMP).returncode == 0


def test_bad_dumps_are_refused_by_name(command):
    x, positions = normal(1, 4, 2, 64), np.arange(4)
    for name, array, cause in [
        ("y", x[:, :3], "3 tokens"),
        ("y", x.astype(np.complex64), "its dtype is <c8"),
        ("y", np.array([{}], dtype=object), "its dtype is |O"),
        ("p", positions.astype(np.float32), "not integers"),
        ("p", positions + 2**40, "has position"),
    ]:
        dump(x, positions)
        np.save(name, array)
        assert_refused(command("verify", *DUMP), f"{name}.npy", cause)
    dump(x, positions)
    Path("y.npy").write_bytes(Path("y.npy").read_bytes()[:-1])
    assert_refused(command("verify", *DUMP), "y.npy", "cut short")
    for size, cause in [(2**27, "limit of 67108864 elements"), (2**31, "limit of 1024 MiB")]:
        np.lib.format.open_memmap("y.npy", "w+", np.float16, (size,))
        assert_refused(command("verify", *DUMP), "y.npy", cause)


def test_vectors_keep_to_limits_and_leave_out_a_gain_that_is_elsewhere(command):
    limits = ["--max-batch=1", "--max-tokens=64", "--max-heads=2", "--token-multiple=16"]
    options = ["--model=gpt-oss", "--gain=elsewhere", "--angles=cos_sin", "--cases=16"]
    assert command("vectors", "v", *limits, *options).returncode == 0
    for file in Path("v/inputs").iterdir():
        inputs = load_file(file)
        batch, tokens, heads, _ = inputs["x"].shape
        assert batch == 1 and tokens in (16, 32, 48, 64) and heads <= 2
        cos, sin = inputs["cos"][:, :, None], inputs["sin"][:, :, None]
        assert np.hypot(cos, sin) == pytest.approx(1)
        with np.errstate(all="ignore"):
            save_file({"y": apply(inputs["x"], cos, sin)}, f"v/outputs/{file.name}")
    assert command("verify", "v").returncode == 0
