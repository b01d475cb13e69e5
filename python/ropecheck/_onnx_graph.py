"""Follows a value of an ONNX graph back to the constants that it comes from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onnx import external_data_helper, helper, numpy_helper

from ._arrays import DTYPE_NAMES
from ._errors import UsageError
from ._frameworks import Array

_MOST_ENTRIES = 1 << 27
_MOST_ROWS = 1 << 22
_MOST_HOPS = 64
# Of `x OP c`: the largest x on the low side, less c, and whether the result is true there.
_COMPARISONS = {
    "Greater": (0, False),
    "GreaterOrEqual": (-1, False),
    "Less": (-1, True),
    "LessOrEqual": (0, True),
}


def attributes_of(node: Any) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


@dataclass(frozen=True)
class Table:
    scope: "Scope"
    name: str
    casts: tuple[int, ...] = ()

    def read(self, folder: Path) -> Array:
        """In the narrowest type that it passes through."""
        tensor = self.scope.constants[self.name]
        shape = list(tensor.dims)
        if (
            len(shape) != 2
            or not 2 <= shape[0] <= _MOST_ROWS
            or not 0 < shape[0] * shape[1] <= _MOST_ENTRIES
        ):
            raise self._error(f"is {shape}; it must have 2 to 2^22 rows and up to 2^27 entries")
        if external_data_helper.uses_external_data(tensor):
            location = external_data_helper.ExternalDataInfo(tensor).location
            if not (folder / location).resolve().is_relative_to(folder):
                raise self._error(f"is in {location!r}, outside the model's folder")
        table: Array = numpy_helper.to_array(tensor, str(folder))
        for dtype in (table.dtype, *map(helper.tensor_dtype_to_np_dtype, self.casts)):
            if dtype not in DTYPE_NAMES:
                raise self._error(f"is {dtype}; it must hold floats")
            if dtype.itemsize <= table.dtype.itemsize:
                table = table.astype(dtype, copy=False)
        return table

    def _error(self, text: str) -> UsageError:
        return UsageError(f"the table {self.name!r} {text}")


@dataclass(frozen=True)
class Choice:
    """One table, or the two that an If chooses between."""

    tables: tuple[Table, ...]
    # The longest call that takes the first, if the condition is a comparison of the length.
    longest_short_call: int | None = None


class Scope:
    """A graph, which also sees the names of those around it."""

    def __init__(self, graph: Any, outer: "Scope | None" = None) -> None:
        self._graph, self._outer = graph, outer
        self._makers = {name: node for node in graph.node for name in node.output}
        self.constants = {each.name: each for each in graph.initializer}
        for node in graph.node:
            if node.op_type == "Constant" and "value" in (attributes := attributes_of(node)):
                self.constants[node.output[0]] = attributes["value"]
        self._inner = {
            (node.output[0], each.name): Scope(each.g, self)
            for node in graph.node
            for each in node.attribute
            if each.HasField("g")
        }
        self._shapes = {
            each.name: [size.dim_value for size in each.type.tensor_type.shape.dim]
            for each in (*graph.input, *graph.output, *graph.value_info)
        }

    def nodes(self) -> Iterator[tuple["Scope", Any]]:
        for node in self._graph.node:
            yield self, node
        for inner in self._inner.values():
            yield from inner.nodes()

    def shape(self, name: str) -> list[int]:
        """[0] if it is not given."""
        return self._owner(name)._shapes.get(name) or [0]

    def choice(self, name: str, casts: tuple[int, ...] = (), may_branch: bool = True) -> Choice:
        """The constants that a table is, or that its rows are taken from."""
        scope, first = self, name
        for _ in range(_MOST_HOPS):
            scope = scope._owner(name)
            if name in scope.constants:
                return Choice((Table(scope, name, casts),))
            if (node := scope._makers.get(name)) is None:
                break
            attributes = attributes_of(node)
            if node.op_type == "If" and may_branch:
                return scope._branches(node, list(node.output).index(name), casts)
            takes_rows = node.op_type in ("Gather", "GatherND") and not attributes.get("axis")
            if not takes_rows and node.op_type not in ("Cast", "Identity"):
                break
            name, casts = node.input[0], (attributes["to"], *casts) if "to" in attributes else casts
        raise UsageError(f"the table {first!r} is computed or handed in, and so is not in the file")

    def _branches(self, node: Any, output: int, casts: tuple[int, ...]) -> Choice:
        branches = [self._inner[node.output[0], key] for key in ("else_branch", "then_branch")]
        tables = tuple(
            each.choice(each._graph.output[output].name, casts, False).tables[0]
            for each in branches
        )
        test = self._maker(node.input[0])
        if test is not None and test.op_type in _COMPARISONS:
            slack, is_true_when_short = _COMPARISONS[test.op_type]
            excess, limit = self._excess_over_the_length(test.input[0]), self._number(test.input[1])
            if excess is not None and limit is not None:
                return Choice(
                    tables[::-1] if is_true_when_short else tables, limit + slack - excess
                )
        return Choice(
            tuple(sorted(tables, key=lambda each: each.scope.constants[each.name].dims[:1]))
        )

    def _excess_over_the_length(self, name: str) -> int | None:
        """Of a value that is a size of a tensor, or the largest position, plus a constant."""
        excess = 0
        for _ in range(_MOST_HOPS):
            if (node := self._maker(name)) is None:
                break
            if node.op_type in ("Shape", "ReduceMax"):
                return excess - 1 if node.op_type == "ReduceMax" else excess
            if node.op_type == "Add" and (term := self._number(node.input[1])) is not None:
                excess += term
            elif node.op_type not in ("Cast", "Identity", "Gather", "Squeeze", "Unsqueeze"):
                break
            name = node.input[0]
        return None

    def _number(self, name: str) -> int | None:
        tensor = self._owner(name).constants.get(name)
        if (
            tensor is None
            or set(tensor.dims) - {1}
            or external_data_helper.uses_external_data(tensor)
        ):
            return None
        return int(numpy_helper.to_array(tensor).item())

    def _maker(self, name: str) -> Any:
        return self._owner(name)._makers.get(name)

    def _owner(self, name: str) -> "Scope":
        is_own = name in self._makers or name in self.constants
        return self if is_own or self._outer is None else self._outer._owner(name)
