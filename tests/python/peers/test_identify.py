import json

import pytest


@pytest.mark.parametrize(
    ("adapter", "pairings", "partial", "precision"),
    [
        ("ggml", ["half", "interleaved"], True, "f32"),
        ("transformers-llama", ["half"], False, "framework"),
        ("transformers-glm", ["interleaved"], True, "framework"),
        ("onnx-runtime", ["half", "interleaved"], True, "f32"),
        ("mlx-fast", ["half", "interleaved"], True, "framework"),
    ],
)
def test_conventions_are_recovered(command, adapter, pairings, partial, precision):
    identity = json.loads(command("identify", adapter, "--json", "-").stdout)
    declared = identity["declaration"]
    assert (declared["pairing"], declared.get("partial", False)) == (pairings, partial)
    assert identity["precision"] == precision
    main = identity["probes"][identity["main"]]
    assert (main["spec"], main["offset"]) == (main["asked"], 0)
