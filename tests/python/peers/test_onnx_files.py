"""`spec` on ONNX files, with transformers' own tables in them."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
import transformers
from onnx import helper, numpy_helper
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding
from transformers.models.phi3.modeling_phi3 import Phi3RotaryEmbedding

LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
LLAMA3 |= {"rope_theta": 5e5, "original_max_position_embeddings": 1024}
PLAIN = {"rope_type": "default", "rope_theta": 5e5}


def config_of(parameters, kind=transformers.LlamaConfig):
    sizes = {"hidden_size": 64, "num_attention_heads": 2, "max_position_embeddings": 8192}
    length = {key: value for key, value in parameters.items() if key.startswith("original")}
    return kind(**sizes, **length, rope_parameters=dict(parameters))


def tables(config, dtype=torch.float32, rows=8192, suffix=""):
    is_phi = isinstance(config, transformers.Phi3Config)
    rotary = (Phi3RotaryEmbedding if is_phi else LlamaRotaryEmbedding)(config)
    both = rotary(torch.empty(0, dtype=dtype), torch.arange(rows)[None])
    return [
        numpy_helper.from_array(each[0].chunk(2, -1)[0].contiguous().numpy(), name + suffix)
        for name, each in zip(("cos", "sin"), both, strict=True)
    ]


def value(name, *shape):
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def node_of(operator, **attributes):
    if operator == "standard":
        return helper.make_node("RotaryEmbedding", ["x", "cos", "sin", "ids"], ["y"], **attributes)
    if operator == "contrib":
        inputs = ["x", "ids", "cos", "sin"]
        return helper.make_node(
            "RotaryEmbedding", inputs, ["y"], domain="com.microsoft", **attributes
        )
    inputs = ["x", "x", "x", "x", "x", "lengths", "total", "cos", "sin"]
    return helper.make_node(
        operator, inputs, ["y"], domain="com.microsoft", **{"do_rotary": 1} | attributes
    )


def save(nodes, constants, path="m.onnx", **options):
    graph = helper.make_graph(nodes, "g", [value("x", 1, 2, "tokens", 32)], [], constants)
    Path(path).parent.mkdir(exist_ok=True)
    onnx.save(helper.make_model(graph), path, **options)


@pytest.fixture
def compared(command):
    def run(config, path="m.onnx"):
        config.save_pretrained("original")
        done = command("spec", path, "--against", "original")
        return done.returncode, done.stdout + done.stderr

    return run


@pytest.mark.parametrize(
    ("operator", "dtype"),
    [
        ("standard", torch.float32),
        ("contrib", torch.float16),
        ("GroupQueryAttention", torch.float16),
    ],
)
def test_a_faithful_export_passes(compared, operator, dtype):
    save([node_of(operator)], tables(config_of(LLAMA3), dtype))
    status, text = compared(config_of(LLAMA3))
    assert status == 0 and "SAME: one rotation over 8192 positions" in text, text


@pytest.mark.parametrize(
    ("exported", "attributes", "difference"),
    [
        (PLAIN, {}, "llama3 schedule is ignored"),
        (LLAMA3 | {"rope_theta": 1e4}, {}, "base is 10000"),
        (LLAMA3, {"interleaved": 1}, "pairing interleaved against half"),
    ],
)
def test_what_an_export_lost_is_named(compared, exported, attributes, difference):
    save([node_of("standard", **attributes)], tables(config_of(exported)))
    status, text = compared(config_of(LLAMA3))
    assert status == 1 and difference in text, text


def test_a_partial_rotation_must_survive(compared):
    partial = config_of(PLAIN | {"partial_rotary_factor": 0.5}, transformers.Phi3Config)
    save([node_of("standard", rotary_embedding_dim=16)], tables(partial))
    assert compared(partial)[0] == 0
    save([node_of("standard")], tables(config_of(PLAIN)))
    status, text = compared(partial)
    assert status == 1 and "rotary_dim 32 against 16" in text


def test_one_wrong_entry_shows(compared):
    cos, sin = tables(config_of(PLAIN))
    values = numpy_helper.to_array(sin).copy()
    values[7001, 15] *= 1.001
    save([node_of("standard")], [cos, numpy_helper.from_array(values, "sin")])
    status, text = compared(config_of(PLAIN))
    assert status == 1 and "7001" in text, text


LONGROPE = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 512}
LONGROPE |= {"short_factor": [1.5] * 16, "long_factor": [4.0] * 16}


def save_with_an_if(config, comparison, limit, then_rows, else_rows):
    """Its branches use the same names, as sibling graphs may."""
    branches = {
        branch: helper.make_graph(
            [], branch, [], [value("cos_"), value("sin_")], tables(config, rows=rows, suffix="_")
        )
        for branch, rows in (("then_branch", then_rows), ("else_branch", else_rows))
    }
    nodes = [
        helper.make_node("Shape", ["mask"], ["shape"]),
        helper.make_node("Gather", ["shape", "one"], ["length"]),
        helper.make_node(comparison, ["length", "limit"], ["test"]),
        helper.make_node("If", ["test"], ["cos", "sin"], **branches),
        node_of("contrib"),
    ]
    save(nodes, [numpy_helper.from_array(np.int64(limit), "limit")])


@pytest.mark.parametrize(
    ("branching", "status", "words"),
    [
        (("Greater", 512, 8192, 512), 0, "SAME: one rotation over 8192 positions\n"),
        (("Less", 513, 512, 8192), 0, "SAME: one rotation over 8192 positions\n"),
        (("Greater", 256, 8192, 512), 1, "changes tables after 256 positions"),
        (("Less", 513, 8192, 512), 1, "differs"),
        (("Equal", 512, 8192, 512), 0, "an If that was not read"),
    ],
)
def test_longropes_two_tables_are_found_behind_an_if(compared, branching, status, words):
    config = config_of(LONGROPE, transformers.Phi3Config)
    save_with_an_if(config, *branching)
    assert (done := compared(config))[0] == status and words in done[1], done[1]


def test_longrope_needs_two_tables(compared):
    config = config_of(LONGROPE, transformers.Phi3Config)
    save([node_of("contrib")], tables(config))
    assert "no table for short calls" in compared(config)[1]


def test_a_table_is_judged_as_it_is_cast(compared):
    casts = [
        helper.make_node("Cast", [f"{name}_"], [name], to=onnx.TensorProto.INT8)
        for name in ("cos", "sin")
    ]
    save([*casts, node_of("standard")], tables(config_of(PLAIN), suffix="_"))
    assert (done := compared(config_of(PLAIN)))[0] == 2 and "is int8" in done[1]


@pytest.mark.parametrize(
    ("rotating", "words"),
    [
        ([1, 0, 1], "SAME"),
        ([1, 1, 1], "only the export rotates layer 1"),
        ([1, 0, 0], "the export does not rotate layer 2"),
    ],
)
def test_the_same_layers_must_rotate(compared, rotating, words):
    sizes = {"hidden_size": 64, "num_attention_heads": 2, "num_hidden_layers": 3}
    config = transformers.SmolLM3Config(**sizes, no_rope_layers=[1, 0, 1], rope_parameters=PLAIN)
    nodes = [
        node_of("GroupQueryAttention", name=f"/model/layers.{i}/attn", do_rotary=each)
        for i, each in enumerate(rotating)
    ]
    save(nodes, tables(config_of(PLAIN)))
    assert words in compared(config)[1]


def test_external_data_is_read_only_from_within_the_folder(compared):
    config = config_of(PLAIN)
    save(
        [node_of("standard")],
        tables(config),
        "a/m.onnx",
        save_as_external_data=True,
        location="data",
    )
    assert compared(config, "a/m.onnx")[0] == 0
    Path("a/data").rename("data"), Path("a/data").symlink_to("../data")
    status, text = compared(config, "a/m.onnx")
    assert status == 2 and "outside the model's folder" in text


def test_alone_it_is_measured(command):
    save([node_of("standard")], tables(config_of(PLAIN), torch.float16))
    [layer] = json.loads(command("spec", "m.onnx", "--json", "-").stdout)["layers"]
    assert (layer["spec"]["base"], layer["spec"]["head_dim"]) == (5e5, 32)
    save([node_of("standard")], tables(config_of(LLAMA3)))
    [layer] = json.loads(command("spec", "m.onnx", "--json", "-").stdout)["layers"]
    np.testing.assert_allclose(
        layer["frequencies"], LlamaRotaryEmbedding(config_of(LLAMA3)).inv_freq, 1e-6
    )


def test_a_file_with_no_table_to_judge_is_no_pass(compared):
    save([helper.make_node("Cos", ["x"], ["cos"]), node_of("standard")], [])
    assert (done := compared(config_of(PLAIN)))[0] == 2 and "computed or handed in" in done[1]
    save([helper.make_node("Mul", ["x", "x"], ["y"])], [])
    assert (done := compared(config_of(PLAIN)))[0] == 2 and "no RotaryEmbedding node" in done[1]
    Path("m.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    assert (done := compared(config_of(PLAIN)))[0] == 2 and "cannot read m.onnx" in done[1]
