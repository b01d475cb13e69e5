"""`vectors` and `verify` for fused kernels."""

import json
from pathlib import Path

import numpy as np
import pytest
from fused_kernels import attention, norm, turned, write
from safetensors.numpy import load_file, save_file

import ropecheck

SPEC = ropecheck.Spec(32, base=5e5, pairing="half")
MODEL = ["--pairing", "half", "--base", "5e5", "--head-dim", "32"]
SERVING = ["--tensors", "qkv", "--norm", "rms", "--cache-layout", "nhd"]
SERVING += ["--padding-slots", "skip_write"]


def serving(t, k_weight="k_weight"):
    q, k = (
        turned(norm(t[x], t[weight], t["eps"]), t["positions"], SPEC).astype(np.float16)
        for x, weight in (("q", "q_weight"), ("k", k_weight))
    )
    write(t["k_cache"], t["slots"], k)
    write(t["v_cache"], t["slots"], t["v"])
    return {"q_out": q, "k_out": k, "k_cache": t["k_cache"], "v_cache": t["v_cache"]}


def attending(t, lateness=0):
    q, k = turned(t["q"], t["positions"] + lateness, SPEC), turned(t["k"], t["positions"], SPEC)
    return {"q_out": np.ascontiguousarray(attention(q, k, t["v"]).astype(np.float16))}


@pytest.fixture
def verified(command):
    def run(options, kernel):
        small = ["--dtype", "f16", "--seed", "1", "--cases", "24", "--max-elements", "50000"]
        if not Path("v").exists():
            assert command("vectors", "v", *MODEL, *small, *options).returncode == 0
        for file in Path("v/inputs").iterdir():
            with np.errstate(all="ignore"):
                save_file(kernel(load_file(file)), f"v/outputs/{file.name}")
        return command("verify", "v")

    return run


def test_a_norm_and_a_cache_go_through_files(verified):
    assert (done := verified(SERVING, serving)).returncode == 0, done.stdout + done.stderr
    assert (
        "cause: k is normed with q's weight"
        in verified(SERVING, lambda t: serving(t, "q_weight")).stdout
    )
    wrapping = verified(SERVING, lambda t: serving(t | {"slots": np.maximum(t["slots"], 0)}))
    assert wrapping.returncode == 1 and "the cache" in wrapping.stdout
    missing = verified(SERVING, lambda t: {"q_out": serving(t)["q_out"]})
    assert missing.returncode == 2 and "k_out" in missing.stderr


def test_attention_goes_through_files(verified):
    options = ["--tensors", "qkv", "--kind", "attention"]
    assert (done := verified(options, attending)).returncode == 0, done.stdout + done.stderr
    assert (
        "cause: the query is rotated one position late"
        in verified(options, lambda t: attending(t, 1)).stdout
    )


def test_vectors_name_the_results_and_refuse_what_does_not_go_together(command):
    dynamic = ["--output-dtypes", "e4m3", "--scale-mode", "dynamic", "--cases", "2"]
    assert (
        "save `y`, `q_scales`"
        in command("vectors", "v", *MODEL, *dynamic, "--max-elements", "9999").stdout
    )
    refused = command("vectors", "w", *MODEL, "--padding-slots", "skip_k")
    assert refused.returncode == 2 and "declare cache_layout" in refused.stderr


def test_a_manifest_whose_cases_do_not_fit_its_declarations_is_refused(command, verified):
    verified(SERVING, serving)
    manifest = json.loads(Path("v/manifest.json").read_text())
    del manifest["declared"]
    Path("v/manifest.json").write_text(json.dumps(manifest))
    refused = command("verify", "v")
    assert refused.returncode == 2 and "is declared" in refused.stderr


def test_a_dump_with_a_norm(command):
    random = np.random.default_rng(0)
    x, weight = random.standard_normal((1, 9, 2, 32), np.float32), random.random(32, np.float32)
    positions = np.arange(500, 509)[None]
    y = turned(norm(x, 1 + weight.astype(float), 1e-6), positions, SPEC).astype(np.float32)
    for name, array in {"x": x, "y": y, "p": positions, "w": weight}.items():
        np.save(name, array)
    dump = ["verify", "--input", "x.npy", "--output", "y.npy", "--positions", "p.npy", *MODEL]
    dump += ["--norm", "rms", "--eps", "1e-6", "--weight"]
    assert command(*dump, "w.npy", "--norm-weight", "1+w").returncode == 0
    assert "cause: the weight is applied as 1+w" in command(*dump, "w.npy").stdout
    assert "has 576 values, and norm rms needs 32" in command(*dump, "x.npy").stderr
