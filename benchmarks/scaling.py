"""How each exported encoder's time and memory grow with the length of one text, without windows.

Run as a module, it measures one graph at one length, in a process of its own so that the peak is that run's.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from seqloom.runtime.graph import Graph

_LENGTHS = (256, 1024, 4096, 16384)
_WIDTH = 128
_SHAPES = (
    *((name, {}) for name in ("ffn", "rnn", "lstm", "gru", "birnn", "bilstm", "bigru", "cnn")),
    ("attention", {"context": 32}),
    ("attention", {"context": 32, "global_tokens": 4}),
    ("attention", {}),
)


def scaling(bench) -> list[list[str]]:
    import torch

    from seqloom.nn import ENCODERS
    from seqloom.training.export import export_graph
    from seqloom.training.tasks.task import EXAMPLE_SHAPE, GraphPlan

    table = [["Encoder", *(f"{length:,} tokens" for length in _LENGTHS), "Time a token, longest against shortest"]]
    for name, options in _SHAPES:
        encoder = ENCODERS[name].build(input_width=_WIDTH, width=_WIDTH, **options).eval()
        example = {"inputs": torch.zeros(*EXAMPLE_SHAPE, _WIDTH), "mask": torch.ones(EXAMPLE_SHAPE) > 0}
        path = bench.work / "encoder.onnx"
        path.write_bytes(export_graph(encoder, GraphPlan(encoder.forward, example, "outputs")))
        command = [sys.executable, "-m", __name__, path, str(bench.threads)]
        costs = [list(map(float, subprocess.check_output([*command, str(length)]).split())) for length in _LENGTHS]
        growth = (costs[-1][0] / _LENGTHS[-1]) / (costs[0][0] / _LENGTHS[0])
        title = " ".join([f"`{name}`", *(f"`{key}={value}`" for key, value in options.items())])
        table.append([title, *(f"{ms:,.1f} ms, {mb:,.0f} MB" for ms, mb in costs), f"{growth:.1f}"])
    return table


def _resident_megabytes(field: str) -> float:
    """From Linux's account of this process. getrusage would give the peak of the parent that started it."""
    return int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def _measure(path: Path, threads: int, length: int) -> tuple[float, float]:
    graph = Graph(path, threads=threads)
    inputs = np.random.default_rng(0).standard_normal((1, length, _WIDTH), dtype=np.float32)
    before, times = _resident_megabytes("VmRSS"), []
    while len(times) < 20 and sum(times) < 2:
        started = time.perf_counter()
        graph(inputs=inputs, mask=np.ones((1, length), dtype=bool))
        times.append(time.perf_counter() - started)
    return 1000 * min(times), _resident_megabytes("VmHWM") - before


if __name__ == "__main__":
    print(*_measure(Path(sys.argv[1]), *map(int, sys.argv[2:])))
