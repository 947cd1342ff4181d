"""Training on a GPU and in several processes, each against one process on the CPU."""

import sys
import time
from tempfile import TemporaryFile

import torch

from benchmarks.bench import Bench, Trained
from benchmarks.page import Table
from seqloom.data.loading import load_corpus
from seqloom.io.reading import Reading
from seqloom.nn.encoders import ENCODERS
from seqloom.training.checkpoint import Checkpoint
from seqloom.training.loop import Loop
from seqloom.training.progress import Silence
from seqloom.training.run import torch_scope
from seqloom.training.settings import Settings
from seqloom.training.tasks.classification import Classification
from seqloom.training.tasks.language import LanguageModelling
from seqloom.training.tasks.tagging import Tagging

_CORPORA = ("conll2003", "sst2", "tinyshakespeare")
_LARGE_BATCH = 8192
_WARM_SECONDS, _TIMED_SECONDS = 0.6, 1.2


def gpu(bench: Bench) -> Table:
    if not torch.cuda.is_available():
        print("There is no GPU, so its table stays as it is.", file=sys.stderr)
        return []
    columns = [f"Tokens a second on the {torch.cuda.get_device_name()}", "Against the CPU"]
    table = [["Task", "Encoder", *columns, f"With `batch_tokens={_LARGE_BATCH}`", "Against the CPU"]]
    for splits in map(bench.splits, _CORPORA):
        corpus = None if splits.task == "lm" else load_corpus(splits.train, Reading(), splits.task)
        for encoder in ENCODERS:
            if corpus is None and encoder.startswith(("bi", "bag")):
                continue
            cells, options = [], {"encoder": encoder} | ({} if corpus is None else {"vectors": "none"})
            for batch in ({}, {"batch_tokens": _LARGE_BATCH}):
                settings = Settings.for_task(splits.task, options | batch)
                with TemporaryFile() as scratch:
                    if corpus is None:
                        task = LanguageModelling(splits.train, None, Reading(), scratch, settings, Silence())
                    else:
                        task = (Tagging if splits.task == "tag" else Classification)(corpus, None, settings, Silence())
                    fast, slow = (_tokens_a_second(task, device, bench.threads) for device in ("cuda", "cpu"))
                cells += [f"{round(fast, -3):,.0f}", f"{fast / slow:.1f}"]
            table.append([splits.task, f"`{encoder}`", *cells])
            print(*table[-1], file=sys.stderr)
    return table


def _tokens_a_second(task, device: str, threads: int) -> float:
    """Over the steps of the real loop, each of which waits for its loss, and so for the GPU."""
    steps: list[tuple[float, int]] = []

    def enough(progress) -> bool:
        steps.append((time.perf_counter(), progress.tokens_in_epoch))
        return bool(progress.history) or (
            len(steps) > 5 and steps[-1][0] - steps[1][0] > _WARM_SECONDS + _TIMED_SECONDS
        )

    with torch_scope(threads, 0, torch.device(device)):
        loop = Loop(task, task.build().to(device), Checkpoint(), Silence())
        loop.fit(enough)
    if loop.progress.history:
        steps.pop()  # the epoch ended, and its last step holds the scoring
    warm = next((step for step in steps[1:-3] if step[0] - steps[1][0] > _WARM_SECONDS), steps[len(steps) // 2])
    return (steps[-1][1] - warm[1]) / (steps[-1][0] - warm[0])


def torchrun(bench: Bench) -> Table:
    name = "banking77"  # a smaller corpus is repeated to give each process its steps, so its epochs would differ
    table = [["Preset", "Processes", "Test accuracy", "Seconds an epoch", "Times faster"]]
    for preset, epochs in (("balanced", 4), ("best", 2)):
        runs = [bench.train(name, preset=preset, epochs=epochs, processes=count) for count in (1, 2)]
        for count, run in enumerate(runs, 1):
            score, seconds = bench.open(run).evaluate(bench.splits(name).test).accuracy, _epoch_seconds(run)
            figures = f"{100 * score:.1f}", f"{seconds:.1f}", f"{_epoch_seconds(runs[0]) / seconds:.2f}"
            table.append([f"`{preset}`", str(count), *figures])
    return table


def _epoch_seconds(run: Trained) -> float:
    return (run.curve[-1][0] - run.curve[0][0]) / (len(run.curve) - 1)
