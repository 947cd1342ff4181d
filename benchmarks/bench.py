"""One run of the benchmarks: its folders, its threads, and the models that it has trained so far."""

import gc
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import seqloom
from benchmarks.corpora import Splits, prepare

_Result = TypeVar("_Result")


class Trained(NamedTuple):
    folder: Path
    seconds: float
    curve: list[tuple[float, float]]
    """The seconds since the command began, and the dev score in per cent, at each evaluation."""


class Bench:
    def __init__(self, corpora: Path, work: Path, threads: int) -> None:
        self.corpora = corpora
        self.work = work
        self.threads = threads
        self._trained: dict[str, Trained] = {}
        work.mkdir(parents=True, exist_ok=True)

    def splits(self, name: str) -> Splits:
        return prepare(name, self.corpora, self.work)

    def train(self, name: str) -> Trained:
        """Our model for a corpus, with default settings. A run trains it once, whichever parts use it."""
        if name not in self._trained:
            splits, out = self.splits(name), self.work / name
            command = ["seqloom", "train", splits.task, splits.train, "--out", out, "--overwrite"]
            command += ["--threads", self.threads, *(["--dev", splits.dev] if splits.dev else [])]
            self._trained[name] = self.follow(command, out, r"^epoch .* dev \D+1? ([\d.]+) ")
        return self._trained[name]

    def load(self, name: str) -> seqloom.Model:
        """Loaded anew, so that its cache of tokens is empty."""
        return seqloom.load(self.train(name).folder, threads=self.threads)

    def follow(self, module_and_arguments: list[object], out: Path, dev_score: str) -> Trained:
        """Run a training command, and note when it prints each dev score."""
        print(f"Training {out.name}", file=sys.stderr)
        log, curve, started = self.work / f"{out.name}.log", [], time.perf_counter()
        command = [sys.executable, "-u", "-m", *map(str, module_and_arguments)]
        with (
            log.open("w", encoding="utf-8", buffering=1) as file,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8") as process,
        ):
            for line in process.stdout:
                file.write(line)
                if found := re.search(dev_score, line):
                    curve.append((time.perf_counter() - started, float(found[1])))
        if process.returncode or not curve:
            sys.exit(f"Training failed; see {log}")
        return Trained(out, time.perf_counter() - started, curve)


def timed(work: Callable[..., _Result], *arguments: object) -> tuple[_Result, float]:
    gc.collect()
    gc.freeze()  # or one tool would pay for the collector's walks over another's objects
    try:
        started = time.perf_counter()
        return work(*arguments), time.perf_counter() - started
    finally:
        gc.unfreeze()
