"""Times `cpu` against memcpy, ggml, ONNX Runtime and PyTorch, and prints Markdown.

Usage: rotation.py TIMERS.so [PEER...]. Each cell's figures go to standard error as they come. A
Python peer's dispatch, timed on one head, is taken off its time.
"""

import itertools
import statistics
import sys

import onnxruntime
from onnx import helper
from workloads import DTYPES, FREQUENCIES, Cell, in_python, in_turns, native, ratio, torch, turn

SHAPES = [(1, 2048, 32), (1, 2048, 8), (32, 1, 32), (1, 1, 32)]
# What is left of a call that is mostly dispatch is noise, and no win of ours.
MOST_DISPATCH = 0.75


def onnx_runtime(cell):
    """With a bound output, and threads that spin only within a run."""
    x, y = (t.flatten(2).numpy() for t in (cell.x, cell.y))
    cos, sin = (t.reshape(-1, 64).numpy() for t in (cell.cos, cell.sin))
    arrays = {"x": x, "cos": cos, "sin": sin, "rows": cell.rows.numpy(), "y": y}
    *inputs, output = (
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for name, array in arrays.items()
    )
    settings = {"interleaved": cell.pairing != "half", "num_heads": cell.shape[2]}
    node = helper.make_node("RotaryEmbedding", list(arrays)[:-1], ["y"], **settings)
    graph = helper.make_graph([node], "rope", inputs, [output])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 23)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cell.threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name in list(arrays)[:-1]:
        binding.bind_cpu_input(name, arrays[name])
    binding.bind_output("y", "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    return in_python(lambda arrays=arrays: session.run_with_iobinding(binding))


def by_complex_numbers(x, cos, sin):
    """Meta's way, which on interleaved f32 is several times faster than `turn`."""
    pairs = torch.view_as_complex(x.float().unflatten(-1, (-1, 2)))
    return (
        torch.view_as_real(pairs * torch.complex(cos.float(), sin.float())).flatten(-2).to(x.dtype)
    )


COMPILED = torch.compile(turn, dynamic=False)


def pytorch(is_compiled, has_tables):
    """Its angles are computed apart: within one graph, they are computed again for each head."""

    def prepare(cell):
        frequencies = FREQUENCIES.float()

        def rope():
            tables = cell.cos, cell.sin
            if not has_tables:
                angles = cell.positions[..., None, None].float() * frequencies
                tables = angles.cos().to(cell.x.dtype), angles.sin().to(cell.x.dtype)
            if not is_compiled and cell.pairing != "half":
                return by_complex_numbers(cell.x, *tables)
            return (COMPILED if is_compiled else turn)(cell.x, *tables, cell.pairing)

        cell.y.copy_(rope())
        return in_python(rope)

    return prepare


# How each is prepared, and which of our kernels does the same work.
PEERS = {
    "ggml": (lambda cell: native("ggml", cell.job), "cpu"),
    "eager": (pytorch(False, False), "cpu"),
    "compiled": (pytorch(True, False), "cpu"),
    "onnxruntime": (onnx_runtime, "table"),
    "eager+tables": (pytorch(False, True), "table"),
    "compiled+tables": (pytorch(True, True), "table"),
}
WITHOUT_BF16 = ("ggml", "onnxruntime")


def measure(cell, peers):
    """By instruction set: our time over memcpy's, and each peer's over ours."""
    peers = [name for name in peers if cell.dtype != "bf16" or name not in WITHOUT_BF16]
    ours = itertools.product(("cpu", "table"), (False, True))
    timers = {(name, avx2): native(name, cell.job, avx2) for name, avx2 in ours}
    smallest = Cell((1, 1, 1), cell.dtype, cell.pairing, cell.threads)
    for name in [*timers, *peers]:
        timer = timers[name] if name in timers else timers.setdefault(name, PEERS[name][0](cell))
        timer(1)
        cell.check(name)
    timers |= {f"dispatch {name}": PEERS[name][0](smallest) for name in peers if name != "ggml"}
    times = in_turns(timers | {"memcpy": native("memcpy", cell.job)})
    figures = {
        avx2: {
            "µs": 1e6 * statistics.median(times["cpu", avx2]),
            "memcpy": ratio(times["cpu", avx2], times["memcpy"]),
        }
        for avx2 in (False, True)
    }
    for name, avx2 in itertools.product(peers, figures):
        dispatch = times.get(f"dispatch {name}", [0] * len(times[name]))
        if ratio(dispatch, times[name]) <= MOST_DISPATCH:
            net = [whole - part for whole, part in zip(times[name], dispatch, strict=True)]
            figures[avx2][name] = ratio(net, times[PEERS[name][1], avx2])
    return figures


def summary(cells, names):
    """Over the cells: the range for memcpy, and our least lead over the fastest of some peers."""
    found = [min(each) for cell in cells if (each := [cell[n] for n in names if n in cell])]
    if names == ["memcpy"]:
        return f"{min(found):.2f} to {max(found):.2f}"
    # A peer's worst cell shows its threads spinning on one core, and nothing of its kernel.
    return f"{min(found):.2f}" if found else ""


def main(peers):
    results = {}
    for key in itertools.product(SHAPES, DTYPES, ("half", "interleaved"), (1, 2)):
        torch.set_num_threads(key[-1])
        results[key] = measure(Cell(*key), peers)
        for avx2, cell in results[key].items():
            print(*key, "AVX2" * avx2, *(f"{n} {v:.2f}" for n, v in cell.items()), file=sys.stderr)
    columns = {
        "÷ memcpy": (False, ["memcpy"]),
        "the same on AVX2": (True, ["memcpy"]),
        "ggml": (False, ["ggml"]),
        "PyTorch": (False, ["eager", "compiled"]),
        "ONNX Runtime": (False, ["onnxruntime"]),
        "PyTorch with tables": (False, ["eager+tables", "compiled+tables"]),
    }
    print("| Shape | Type |", " | ".join(columns), "|\n" + "|---" * 8 + "|")
    for shape, dtype in itertools.product(SHAPES, DTYPES):
        cells = [each for key, each in results.items() if key[:2] == (shape, dtype)]
        texts = [summary([cell[avx2] for cell in cells], names) for avx2, names in columns.values()]
        print("|", " | ".join(["×".join(map(str, shape)), dtype, *texts]), "|")
    for avx2 in (False, True):
        leads = [
            min(found)
            for cell in results.values()
            if (found := [cell[avx2][n] for n in peers if n in cell[avx2]])
        ]
        if leads:
            print(
                f"\n{'Held to AVX2' if avx2 else 'At its best'}: "
                f"{sum(lead < 1 for lead in leads)} of {len(leads)} cells lost; "
                f"the fastest peer takes {min(leads):.2f} times as long at least."
            )


if __name__ == "__main__":
    main([name for name in PEERS if name in sys.argv[2:] or not sys.argv[2:]])
