"""Times `cpu` against memcpy, ggml, ONNX Runtime and PyTorch, in turns, and prints Markdown.

Usage: kernels.py TIMERS.so [PEER...]. Each cell is the median of paired ratios to `cpu`, with the
error at position 2^17. A Python peer's dispatch, timed on one head, is taken off its time.
"""

import ctypes
import itertools
import os
import statistics
import sys
import time
import warnings

# Else eager PyTorch faults its temporaries in on each call, and idle threads spin on our cores.
ctypes.CDLL(None).mallopt(-4, 0)  # M_MMAP_MAX
ctypes.CDLL(None).mallopt(-1, 1 << 30)  # M_TRIM_THRESHOLD
os.environ["KMP_BLOCKTIME"] = "1"

import onnxruntime  # noqa: E402
import torch  # noqa: E402
from onnx import helper  # noqa: E402

ROUNDS, SECONDS, POSITION = 7, 0.01, 2**17
SHAPES = [(1, 2048, 32), (1, 2048, 8), (1, 1, 32), (32, 1, 32)]
DTYPES = {"f32": (torch.float32, 2), "f16": (torch.float16, 4), "bf16": (torch.bfloat16, 8)}
FREQUENCIES = 1e4 ** (-torch.arange(64, dtype=torch.float64) / 64)


def turn(x, cos, sin, pairing):
    x0, x1 = x.chunk(2, -1) if pairing == "half" else x.unflatten(-1, (-1, 2)).unbind(-1)
    halves = (x0 * cos - x1 * sin, x0 * sin + x1 * cos)
    return torch.cat(halves, -1) if pairing == "half" else torch.stack(halves, -1).flatten(-2)


def torch_rope(x, positions, frequencies, pairing):
    angles = positions[..., None, None].float() * frequencies
    return turn(x, angles.cos().to(x.dtype), angles.sin().to(x.dtype), pairing)


class Cell:
    def __init__(self, shape, dtype, pairing, threads):
        self.shape, self.dtype, self.pairing, self.threads = shape, dtype, pairing, threads
        self.x = torch.randn(*shape, 128).to(DTYPES[dtype][0])
        self.y = torch.zeros_like(self.x)
        self.positions = (POSITION - torch.arange(shape[0] * shape[1])).reshape(shape[:2])
        self.angles = self.positions[..., None, None] * FREQUENCIES

    def error(self):
        x, y = self.x.double(), self.y.double()
        error = y - turn(x, self.angles.cos(), self.angles.sin(), self.pairing)
        axis, shape = (-2, (2, -1)) if self.pairing == "half" else (-1, (-1, 2))
        lengths = [t.unflatten(-1, shape).norm(dim=axis) for t in (error, x)]
        return (lengths[0] / lengths[1].clamp(min=0.01)).max().item()


def native(name):
    def prepare(cell):
        pointers = [t.data_ptr() for t in (cell.x, cell.y, cell.positions, FREQUENCIES)]
        pairing = 1 if cell.pairing == "half" else 2
        words = [
            *pointers,
            *cell.shape,
            DTYPES[cell.dtype][1],
            pairing,
            cell.threads,
            cell.x.nbytes,
        ]
        job, timer = (
            (ctypes.c_int64 * len(words))(*words),
            getattr(ctypes.CDLL(sys.argv[1]), f"time_{name}"),
        )
        timer.restype = ctypes.c_double
        return lambda repeats: timer(job, repeats)

    return prepare


def in_python(call):
    def timer(repeats):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    return timer


def onnx_runtime(cell):
    """It is given exact tables, made beforehand, and a bound output."""
    batch, tokens, heads = cell.shape
    tables = [
        f(cell.angles).reshape(-1, 64).to(cell.x.dtype).numpy() for f in (torch.cos, torch.sin)
    ]
    rows = torch.arange(batch * tokens).reshape(batch, tokens).numpy()
    x, y = (t.flatten(2).numpy() for t in (cell.x, cell.y))
    arrays = {"x": x, "cos": tables[0], "sin": tables[1], "rows": rows, "y": y}
    *inputs, output = (
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for name, array in arrays.items()
    )
    node = helper.make_node(
        "RotaryEmbedding",
        list(arrays)[:-1],
        ["y"],
        interleaved=cell.pairing != "half",
        num_heads=heads,
    )
    graph = helper.make_graph([node], "rope", inputs, [output])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 23)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cell.threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name in list(arrays)[:-1]:
        binding.bind_cpu_input(name, arrays[name])
    binding.bind_output("y", "cpu", 0, y.dtype, y.shape, y.ctypes.data)
    return in_python(lambda arrays=arrays: session.run_with_iobinding(binding))


def pytorch(wrap):
    def prepare(cell):
        rope, arguments = (
            wrap(torch_rope),
            (cell.x, cell.positions, FREQUENCIES.float(), cell.pairing),
        )
        cell.y.copy_(rope(*arguments))
        return in_python(lambda: rope(*arguments))

    return prepare


# How to prepare each, whether it has bf16, and whether it is called from Python.
KERNELS = {
    "cpu": (native("cpu"), True, False),
    "memcpy": (native("memcpy"), True, False),
    "ggml": (native("ggml"), False, False),
    "onnxruntime": (onnx_runtime, False, True),
    "eager": (pytorch(lambda f: f), True, True),
    "compiled": (pytorch(lambda f: torch.compile(f, dynamic=False)), True, True),
}


def measure(cell, names):
    """For each kernel: its seconds, those over `cpu`'s, its error, and its dispatch's share."""
    timers, errors = {}, {}
    for name in names:
        prepare, has_bf16, is_python = KERNELS[name]
        if cell.dtype == "bf16" and not has_bf16:
            continue
        timer = prepare(cell)
        timer(1)
        errors[name] = cell.error()
        smallest = Cell((1, 1, 1), cell.dtype, cell.pairing, cell.threads)
        dispatch = prepare(smallest) if is_python else lambda _: 0
        timers[name] = (timer, dispatch, max(2, int(SECONDS / timer(2))), smallest)
    times = {name: [] for name in timers}
    for _, (name, (timer, dispatch, repeats, _)) in itertools.product(
        range(ROUNDS), timers.items()
    ):
        time.sleep(0.003)  # Until the last one's threads rest.
        timer(1)
        times[name].append((timer(repeats), dispatch(50)))
    results = {}
    for name, pairs in times.items():
        net = [whole - dispatch for whole, dispatch in pairs]
        ratio = statistics.median(
            own / ours for own, (ours, _) in zip(net, times["cpu"], strict=True)
        )
        share = statistics.median(dispatch / whole for whole, dispatch in pairs)
        results[name] = (statistics.median(net), ratio, errors[name], share)
    return results


def cell_text(name, result):
    if result is None:
        return ""
    seconds, ratio, error, share = result
    if name == "cpu":
        return f"{seconds * 1e6:.4g} µs, {error:.0e}"
    if name == "memcpy":
        return f"{1 / ratio:.2f}"
    return f"dispatch, {error:.0e}" if share > 0.75 else f"{ratio:.2f}, {error:.0e}"


def main(names):
    warnings.simplefilter("ignore")
    torch._dynamo.config.cache_size_limit = torch._dynamo.config.accumulated_cache_size_limit = 1000
    heads = ["cpu ÷ memcpy" if n == "memcpy" else n if n == "cpu" else f"{n} ÷ cpu" for n in names]
    print("| " + " | ".join(["shape", "dtype", "pairing", "threads", *heads]) + " |")
    print("|---" * (4 + len(names)) + "|")
    leads, own_angles = [], []
    for shape, dtype, pairing, threads in itertools.product(
        SHAPES, DTYPES, ("half", "interleaved"), (1, 2)
    ):
        torch.set_num_threads(threads)
        results = measure(Cell(shape, dtype, pairing, threads), names)
        texts = [cell_text(name, results.get(name)) for name in names]
        print(
            "| "
            + " | ".join(["×".join(map(str, shape)), dtype, pairing, str(threads), *texts])
            + " |",
            flush=True,
        )
        # What is left of a call that is mostly dispatch is noise, and no win of ours.
        peers = {n: r[1] for n, r in results.items() if n not in ("cpu", "memcpy") and r[3] <= 0.75}
        leads += [min(peers.values())] if peers else []
        own_angles += [ratio for name, ratio in peers.items() if name != "onnxruntime"]
    if own_angles:
        mean = statistics.geometric_mean(leads)
        print(f"\nBest peer ÷ cpu, geometric mean of {len(leads)} cells: {mean:.2f}")
        print(f"Least lead over a peer that computes its own angles: {min(own_angles):.2f}")


if __name__ == "__main__":
    main(
        ["cpu", "memcpy", *(n for n in sys.argv[2:] if n != "memcpy")]
        if sys.argv[2:]
        else list(KERNELS)
    )
