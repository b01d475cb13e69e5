"""One call from the engine: its tensors as a kernel's arguments, and the results put back."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._frameworks import DEVICE_ALIGNMENT, DTYPES, Array, NumPy, strided
from ._memory import SharedMemory
from ._ptx import Region, region_of
from ._signature import OPERANDS
from ._spec import Spec
from ._target import Kernel

# In the order in which a kernel returns those that it has.
_OUTPUTS = (
    *("q_out", "k_out", "v_out", "gate_out"),
    *("q_nope_out", "k_nope_out", "q_scales", "k_scales"),
)


class Malformed(Exception):
    """The kernel returned something other than what was asked for."""


class Call:
    def __init__(
        self,
        kernel: Kernel,
        framework: NumPy,
        memory: SharedMemory,
        spec: Spec,
        frame: dict[str, Any],
    ) -> None:
        self._kernel = kernel
        self._framework = framework
        self._memory = memory
        self._spec = spec
        self._frame = frame
        self._regions: dict[str, tuple[Array, int]] = {}
        self._sent: dict[str, Any] = {}
        self._results: Sequence[Any] = ()
        self._names = kernel.parameters[frame["operation"]]
        self._staged: dict[str, Any] = frame.get("tensors") or {}
        self._outputs = [
            name for name in _OUTPUTS if name in self._staged and name not in self._names
        ]
        self._is_backward = bool(frame["scalars"].get("inverse"))
        self._arguments = {name: self._argument(name) for name in self._names}

    def run(self, function: Callable[..., Any]) -> list[Array]:
        """Whatever this raises is the kernel's doing, as frameworks may compute lazily."""
        if self._is_backward and self._kernel.declaration.get("autograd"):
            results = self._backward(function)
        else:
            results = self._tensors_in(function(**self._arguments))
        for slot, flat in self._sent.items():
            self._framework.bring_back(flat, self._regions[slot][0])
        self._results = results
        return [self._framework.to_numpy(result) for result in results]

    def own_results(self) -> list[Any]:
        """The results in the kernel's own memory, but for a cache's keys and values."""
        results = self._results[:1] if self._frame["operation"] == "append" else self._results
        return [
            result
            for result in results
            if not any(
                np.may_share_memory(self._framework.to_numpy(result), region)
                for region, _ in self._regions.values()
            )
        ]

    def lent_region(self, address: int) -> Region | None:
        """Of the region at this address: what is tensors, and not their padding or canaries."""
        for slot, (region, _) in self._regions.items():
            if region.ctypes.data == address:
                places = [
                    self._locate(operand)[2]
                    for operand, buffer in self._frame["tensors"].items()
                    if buffer["start"]["slot"] == slot
                ]
                return region_of(address, region.itemsize, places)
        return None

    def deliver(self, results: Sequence[Array]) -> None:
        """Raises Malformed for a result that does not fit its output."""
        outputs = self._outputs
        if len(results) == 1 and "qkv" in self._names and len(outputs) > 1:
            results = self._unpacked(results[0])
        if results and len(results) < len(outputs):
            outputs = self._fewest_outputs()
            np.copyto(self._host("v_out"), self._host("v"))
        for operand, result in zip(outputs, results, strict=False):
            output = self._host(operand)
            name = operand.removesuffix("_out")
            if (result.shape, result.dtype) != (output.shape, output.dtype):
                raise Malformed(
                    f"the result for {name} is {result.dtype}{list(result.shape)}, "
                    f"expected {output.dtype}{list(output.shape)}"
                )
            if not self._kernel.works_in_place or self._is_backward or name == operand:
                np.copyto(output, result)
            elif output.tobytes() != result.tobytes():
                raise Malformed(f'in_place is "always", but the result is not left in {name}')

    def _fewest_outputs(self) -> list[str]:
        """V need not be returned, except by a cache."""
        is_append = self._frame["operation"] == "append"
        return [name for name in self._outputs if is_append or name != "v_out"]

    def _unpacked(self, qkv: Array) -> Sequence[Array]:
        if list(qkv.shape) != self._staged["qkv"]["shape"]:
            raise Malformed(
                f"the result is {list(qkv.shape)}, and qkv {self._staged['qkv']['shape']}"
            )
        axis = self._kernel.declaration.get("layout", "bshd").index("h")
        ends = np.cumsum([self._staged[name]["shape"][axis] for name in "qk"])
        parts = dict(zip(_OUTPUTS, np.split(qkv, ends, axis), strict=False))
        return [parts[name] for name in self._outputs if name in parts]

    def _tensors_in(self, returned: Any) -> Sequence[Any]:
        wrote_its_outputs = "out" in self._names or (
            returned is None and self._kernel.works_in_place
        )
        if wrote_its_outputs or not self._outputs:
            return ()
        results = returned if isinstance(returned, tuple | list) else (returned,)
        counts = {len(self._fewest_outputs()), len(self._outputs)}
        if "qkv" in self._names and set(self._outputs) <= set(_OUTPUTS[:3]):
            counts.add(1)
        tensors = all(isinstance(result, self._framework.tensor_type) for result in results)
        if not tensors or len(results) not in counts:
            kinds = ", ".join(type(result).__name__ for result in results)
            names = [name.removesuffix("_out") for name in self._outputs]
            if "x" in self._names:
                names[0] = "x"
            wanted = f"a {self._kernel.framework} tensor for each of {', '.join(names)}"
            raise Malformed(f"the kernel returned ({kinds}), expected {wanted}")
        return results

    def _backward(self, function: Callable[..., Any]) -> Sequence[Any]:
        rotated = [name for name in "xqk" if name in self._names]

        def forward(*tensors: Any) -> tuple[Any, ...]:
            returned = function(**(self._arguments | dict(zip(rotated, tensors, strict=True))))
            return tuple(self._tensors_in(returned)[:2]) or tensors

        return self._framework.gradients(forward, [self._arguments[name] for name in rotated])

    def _argument(self, name: str) -> Any:
        if name == "spec":
            return self._spec
        row = OPERANDS[name]
        if "unset" in row:
            return type(row["unset"])(self._frame["scalars"].get(row["operand"], row["unset"]))
        if row["sizes"]:
            sizes = self._host(name).tolist()
            return tuple(tuple(each) if isinstance(each, list) else each for each in sizes)
        if name == "output_dtype":
            return self._tensor("k_out" if "k_out" in self._staged else "q_out").dtype
        if name == "out":
            outputs = tuple(self._tensor(operand) for operand in self._outputs)
            return outputs if len(outputs) > 1 else outputs[0]
        if name == "frequencies" and self._kernel.f32_frequencies:
            narrow = self._host(name).astype(np.float32)
            return self._framework.view(self._framework.send(narrow), narrow.shape, [1], 0)
        # A result that has more than 8 bits has no dynamic scales.
        if row["family"] == "fused" and row["operand"] not in self._staged:
            return None
        return self._tensor(row["operand"])

    def _locate(self, operand: str) -> tuple[str, Array, tuple[list[int], list[int], int]]:
        """The slot that a tensor is in, that slot's whole region, and the tensor's place in it."""
        buffer = self._frame["tensors"][operand]
        slot = buffer["start"]["slot"]
        if slot not in self._regions:
            begin, end = self._frame["regions"][slot]
            # So that a copy on a device is aligned as the original is.
            begin -= begin % max(DEVICE_ALIGNMENT, self._kernel.declaration.get("alignment", 1))
            dtype = DTYPES[buffer["element"]]
            self._regions[slot] = (
                self._memory.lend(self._frame["slot_bytes"], slot, begin, end, dtype),
                begin,
            )
        region, begin = self._regions[slot]
        offset = (buffer["start"]["offset"] - begin) // region.itemsize
        return slot, region, (buffer["shape"], buffer["strides"], offset)

    def _host(self, operand: str) -> Array:
        buffer = self._frame["tensors"][operand]
        if buffer["start"]["slot"] not in self._regions:
            return self._memory.own_view(self._frame["slot_bytes"], buffer)
        _, region, place = self._locate(operand)
        return strided(region, *place)

    def _tensor(self, operand: str) -> Any:
        slot, region, place = self._locate(operand)
        if slot not in self._sent:
            self._sent[slot] = self._framework.send(region)
        return self._framework.view(self._sent[slot], *place)
