"""The nodes of an ONNX file that rotate, and their tables, for engine/comparison/exported.cpp."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ._errors import UsageError
from ._frameworks import Array
from ._onnx_graph import Choice, Scope, attributes_of
from ._tensor_file import TensorFile


@dataclass(frozen=True)
class _Operator:
    cos_input: int  # sin is the next.
    interleaved: str = "rotary_interleaved"
    past_key_input: int | None = None


_OPERATORS = {
    ("", "RotaryEmbedding"): _Operator(1, "interleaved"),
    ("com.microsoft", "RotaryEmbedding"): _Operator(2, "interleaved"),
    ("com.microsoft", "GroupQueryAttention"): _Operator(7, past_key_input=3),
    ("com.microsoft", "PagedAttention"): _Operator(8, past_key_input=3),
    ("com.microsoft", "SparseAttention"): _Operator(9, past_key_input=3),
}


def read_export(path: Path, tensors: TensorFile) -> dict[str, Any]:
    graph = onnx.load(path, format="protobuf", load_external_data=False).graph
    rotations: dict[Any, dict[str, Any]] = {}
    attending_layers = []
    for scope, node in Scope(graph).nodes():
        attributes, name = attributes_of(node), node.name or node.op_type
        layer = [int(index) for index in re.findall(r"layers?[._/](\d{1,6})", name)[:1]]
        if "Attention" in node.op_type or node.op_type == "Softmax":
            attending_layers += layer
        if "Rotary" not in node.op_type and not attributes.get("do_rotary"):
            continue
        operator = _OPERATORS.get((node.domain.removeprefix("ai.onnx"), node.op_type))
        if operator is None or len(node.input) < operator.cos_input + 2:
            raise UsageError(f"{name} is a {node.op_type} with no tables that can be read")
        cos, sin = (scope.choice(each) for each in node.input[operator.cos_input :][:2])
        interleaved = bool(attributes.get(operator.interleaved))
        width = attributes.get("rotary_embedding_dim", 0)
        head_dim = _head_size(scope, node, operator)
        key = (cos, sin, interleaved, width, head_dim)
        if key not in rotations:
            tables = _tables(cos, sin, width, path.resolve().parent)
            rotary_dim = tables[0].shape[1]
            # Without a width, RotaryEmbedding rotates the whole head.
            is_whole = operator.past_key_input is None and not width
            rotations[key] = {
                "node": name,
                "layers": [],
                "interleaved": interleaved,
                "rotary_dim": rotary_dim,
                "head_dim": head_dim or rotary_dim * is_whole,
                "tables": [tensors.add(table[None, :, None]) for table in tables],
                "longest_short_call": cos.longest_short_call,
            }
        rotations[key]["layers"] += layer
    if not rotations:
        raise UsageError(
            "it has no RotaryEmbedding node and no attention node with do_rotary; a rotation that "
            "is spelt out in Mul and Add cannot be read"
        )
    return {"rotations": list(rotations.values()), "attending_layers": attending_layers}


def _head_size(scope: Scope, node: Any, operator: _Operator) -> int:
    """0 where no shape gives it."""
    if operator.past_key_input is not None:
        return scope.shape(node.input[operator.past_key_input])[-1]
    shape, heads = scope.shape(node.input[0]), attributes_of(node).get("num_heads", 0)
    return shape[-1] if len(shape) == 4 else heads and shape[-1] // heads


def _tables(cos: Choice, sin: Choice, width: int, folder: Path) -> list[Array]:
    if (len(cos.tables), cos.longest_short_call) != (len(sin.tables), sin.longest_short_call):
        raise UsageError(f"{cos.tables[0].name!r} and its sin are not chosen by one condition")
    tables = []
    for pair in zip(cos.tables, sin.tables, strict=True):
        halves = [each.read(folder) for each in pair]
        if halves[0].shape != halves[1].shape or width not in (0, 2 * halves[0].shape[1]):
            shapes = " and ".join(str(list(half.shape)) for half in halves)
            raise UsageError(
                f"the tables {pair[0].name!r} are {shapes}, for a rotary_embedding_dim of {width}"
            )
        tables.append(np.concatenate(halves, 1))
    if len({table.shape[1] for table in tables}) > 1:
        raise UsageError(f"the tables behind {cos.tables[0].name!r} are of different widths")
    return tables
