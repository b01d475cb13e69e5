"""The tensors that kernels are timed on, and how they are timed."""

import ctypes
import os
import statistics
import sys
import time
import warnings

# Else PyTorch faults its temporaries in on each call, and idle threads spin on our cores.
ctypes.CDLL(None).mallopt(-4, 0)  # M_MMAP_MAX
ctypes.CDLL(None).mallopt(-1, 1 << 30)  # M_TRIM_THRESHOLD
os.environ["KMP_BLOCKTIME"] = "1"
# torch.compile's probe for vector instructions fails in a conda environment, and it then silently
# writes scalar code, which takes three times as long.
os.environ["TORCHINDUCTOR_VEC_ISA_OK"] = "1"

import torch  # noqa: E402

warnings.simplefilter("ignore")
torch._dynamo.config.cache_size_limit = torch._dynamo.config.accumulated_cache_size_limit = 1000

TIMERS = ctypes.CDLL(sys.argv[1])
ROUNDS, SECONDS, POSITION = 7, 0.01, 2**17
DTYPES = {"f32": (torch.float32, 2), "f16": (torch.float16, 4), "bf16": (torch.bfloat16, 8)}
FREQUENCIES = 1e4 ** (-torch.arange(64, dtype=torch.float64) / 64)


def turn(x, cos, sin, pairing):
    x0, x1 = x.chunk(2, -1) if pairing == "half" else x.unflatten(-1, (-1, 2)).unbind(-1)
    halves = (x0 * cos - x1 * sin, x0 * sin + x1 * cos)
    return torch.cat(halves, -1) if pairing == "half" else torch.stack(halves, -1).flatten(-2)


def words(*values):
    numbers = [each.data_ptr() if isinstance(each, torch.Tensor) else each for each in values]
    return (ctypes.c_int64 * len(numbers))(*numbers)


class Cell:
    """`job` is kernel_timers.cpp's Job."""

    def __init__(self, shape, dtype, pairing, threads):
        self.shape, self.dtype, self.pairing, self.threads = shape, dtype, pairing, threads
        self.x = torch.randn(*shape, 128).to(DTYPES[dtype][0])
        self.y = torch.zeros_like(self.x)
        self.rows = torch.arange(shape[0] * shape[1]).reshape(shape[:2])
        # A prefill counts up, and the rows of a batch are far apart.
        self.positions = POSITION - shape[1] + self.rows - 1000 * torch.arange(shape[0])[:, None]
        self.angles = self.positions[..., None, None] * FREQUENCIES
        self.cos, self.sin = (f(self.angles).to(self.x.dtype) for f in (torch.cos, torch.sin))
        tensors = (self.x, self.y, self.positions, FREQUENCIES, self.cos, self.sin, self.rows)
        codes = (DTYPES[dtype][1], 1 if pairing == "half" else 2)
        self.job = words(*tensors, *shape, *codes, threads, self.x.nbytes)

    def check(self, name, x=None):
        """The time of a wrong result would mean nothing."""
        x = self.x.double() if x is None else x
        exact = turn(x, self.angles.cos(), self.angles.sin(), self.pairing)
        assert (self.y - exact).abs().max() < 0.2, f"{name} gives a wrong result"
        self.y.zero_()


def native(name, job, avx2=False):
    function = getattr(TIMERS, f"time_{name}")
    function.restype = ctypes.c_double

    def timer(repeats):
        TIMERS.hold_to_avx2(avx2)
        return function(job, repeats)

    return timer


def in_python(call):
    def timer(repeats):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        return (time.perf_counter() - start) / repeats

    return timer


def in_turns(timers):
    """The seconds of a call in each round, by name. A shared machine changes its speed."""
    repeats = {name: max(2, int(SECONDS / timer(2))) for name, timer in timers.items()}
    times = {name: [] for name in timers}
    for _ in range(ROUNDS):
        for name, timer in timers.items():
            time.sleep(0.003)  # Until the last one's threads rest.
            timer(1)
            times[name].append(timer(repeats[name]))
    return times


def ratio(times, over):
    return statistics.median(a / b for a, b in zip(times, over, strict=True))
