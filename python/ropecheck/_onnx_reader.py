"""The nodes of an ONNX file that rotate, and their tables, for engine/comparison/exported.cpp."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import external_data_helper, helper, numpy_helper

from ._arrays import DTYPE_NAMES
from ._errors import UsageError
from ._frameworks import Array
from ._tensor_file import TensorFile

_MOST_ENTRIES = 1 << 27
_MOST_ROWS = 1 << 22
_MOST_HOPS = 64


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


def _graphs(graph: Any) -> Iterator[Any]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _graphs(attribute.g)


def _attributes(node: Any) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


class _File:
    def __init__(self, path: Path) -> None:
        self._folder = path.resolve().parent
        graphs = list(_graphs(onnx.load(path, format="protobuf", load_external_data=False).graph))
        self.nodes = [node for graph in graphs for node in graph.node]
        self._makers = {name: node for node in self.nodes for name in node.output}
        self._constants = {each.name: each for graph in graphs for each in graph.initializer}
        values = (each for g in graphs for each in (*g.input, *g.output, *g.value_info))
        self._shapes = {
            each.name: [size.dim_value for size in each.type.tensor_type.shape.dim]
            for each in values
        }

    def sources(self, name: str, hops: int = 0) -> tuple[str, ...]:
        """The constants that a table is, or that its rows are taken from: two behind an If."""
        node = self._makers.get(name)
        if name in self._constants:
            return (name,)
        if node is not None and hops < _MOST_HOPS:
            attributes = _attributes(node)
            if node.op_type == "Constant" and "value" in attributes:
                self._constants[name] = attributes["value"]
                return (name,)
            if node.op_type in ("Cast", "Identity", "Gather") and not attributes.get("axis"):
                return self.sources(node.input[0], hops + 1)
            if node.op_type == "If" and hops == 0:
                index = list(node.output).index(name)
                branches = (
                    attributes[key].output[index].name for key in ("else_branch", "then_branch")
                )
                return tuple(each for branch in branches for each in self.sources(branch, hops + 1))
        raise UsageError(f"the table {name!r} is computed or handed in, and so is not in the file")

    def table(self, name: str) -> Array:
        tensor = self._constants[name]
        shape = list(tensor.dims)
        if (
            len(shape) != 2
            or not 2 <= shape[0] <= _MOST_ROWS
            or not 0 < shape[0] * shape[1] <= _MOST_ENTRIES
        ):
            raise UsageError(
                f"the table {name!r} is {shape}; it must have 2 to 2^22 rows and up to 2^27 entries"
            )
        if external_data_helper.uses_external_data(tensor):
            location = external_data_helper.ExternalDataInfo(tensor).location
            if not (self._folder / location).resolve().is_relative_to(self._folder):
                raise UsageError(
                    f"the table {name!r} is in {location!r}, outside the model's folder"
                )
        table: Array = numpy_helper.to_array(tensor, str(self._folder))
        if table.dtype not in DTYPE_NAMES:
            raise UsageError(f"the table {name!r} is {table.dtype}; it must hold floats")
        return table

    def head_size(self, node: Any, operator: _Operator, heads: int) -> int:
        """0 where no shape gives it."""
        if operator.past_key_input is not None:
            return (self._shapes.get(node.input[operator.past_key_input]) or [0])[-1]
        shape = self._shapes.get(node.input[0]) or [0]
        return shape[-1] if len(shape) == 4 else heads and shape[-1] // heads


def read_rotations(path: Path, tensors: TensorFile) -> list[dict[str, Any]]:
    file = _File(path)
    rotations: dict[Any, dict[str, Any]] = {}
    for node in file.nodes:
        attributes, name = _attributes(node), node.name or node.op_type
        if "Rotary" not in node.op_type and not attributes.get("do_rotary"):
            continue
        operator = _OPERATORS.get((node.domain.removeprefix("ai.onnx"), node.op_type))
        if operator is None or len(node.input) < operator.cos_input + 2:
            raise UsageError(f"{name} is a {node.op_type} with no tables that can be read")
        cos, sin = (file.sources(each) for each in node.input[operator.cos_input :][:2])
        interleaved = bool(attributes.get(operator.interleaved))
        width = attributes.get("rotary_embedding_dim", 0)
        head_dim = file.head_size(node, operator, attributes.get("num_heads", 0))
        key = (cos, sin, interleaved, width, head_dim)
        if key not in rotations:
            tables = _tables(file, cos, sin, width)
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
            }
        if index := re.search(r"layers?[._/](\d{1,6})", name):
            rotations[key]["layers"].append(int(index[1]))
    if not rotations:
        raise UsageError(
            "it has no RotaryEmbedding node and no attention node with do_rotary; a rotation that "
            "is spelt out in Mul and Add cannot be read"
        )
    return list(rotations.values())


def _tables(file: _File, cos: tuple[str, ...], sin: tuple[str, ...], width: int) -> list[Array]:
    tables = []
    for names in zip(cos, sin, strict=True):
        halves = [file.table(name) for name in names]
        if halves[0].shape != halves[1].shape or width not in (0, 2 * halves[0].shape[1]):
            shapes = " and ".join(str(list(half.shape)) for half in halves)
            raise UsageError(
                f"the tables {names[0]!r} are {shapes}, for a rotary_embedding_dim of {width}"
            )
        tables.append(np.concatenate(halves, 1))
    if len({table.shape[1] for table in tables}) > 1:
        raise UsageError(f"the tables {cos} are of different widths")
    return sorted(tables, key=len)
