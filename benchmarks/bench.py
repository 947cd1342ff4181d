"""One run of the benchmarks: its folders, its threads, and the models that it has trained so far."""

import gc
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

import seqloom
from benchmarks.corpora import DEIDENTIFICATION, Splits, prepare

_Result = TypeVar("_Result")
BASE = "FacebookAI/roberta-base"
_ON_THIS_MACHINE = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1")
_RECORD = ".trained.json"
_TEACHER_MINUTES = 15


class Trained(NamedTuple):
    folder: Path
    seconds: float
    cpu_seconds: float
    curve: list[tuple[float, float]]
    """The seconds since the command began, and the dev score as printed, at each evaluation."""


class Bench:
    def __init__(self, corpora: Path, work: Path, docs: Path, *, threads: int, jobs: int, resume: bool) -> None:
        self.corpora = corpora
        self.deid = corpora / DEIDENTIFICATION
        self.work = work
        self.docs = docs
        self.threads = threads
        self.jobs = jobs
        self._splits: dict[str, Splits] = {}
        work.mkdir(parents=True, exist_ok=True)
        if not resume:
            for record in work.glob(f"*{_RECORD}"):
                record.unlink()

    def splits(self, name: str) -> Splits:
        if name not in self._splits:
            self._splits[name] = prepare(name, self.corpora, self.work)
        return self._splits[name]

    def train(self, name: str, *, init: Path | None = None, **settings: object) -> Trained:
        """Our model for a corpus, with default settings but for these. It is trained once, whichever parts use it.

        `taught="best"` learns from our own model with that preset, and `processes=2` trains under torchrun.
        """
        settings = {
            key: value for key, value in settings.items() if (key, value) not in (("seed", 0), ("processes", 1))
        }
        assignments = [f"{key}={value}" for key, value in settings.items()]
        out = self.work / ",".join([name, *assignments, *([f"from {init.name}"] if init else [])]).replace("/", "-")

        def command() -> list[object]:
            splits = self.splits(name)
            words = ["seqloom", "train", splits.task, splits.train, "--out", out, "--overwrite"]
            words += ["--threads", self.threads, *(["--dev", splits.dev] if splits.dev else [])]
            words += [
                f"--set={assignment}"
                for assignment in assignments
                if not assignment.startswith(("taught", "processes"))
            ]
            if count := settings.get("processes"):
                words = ["torch.distributed.run", *_ON_THIS_MACHINE, f"--nproc-per-node={count}", "-m", *words]
            return words + (["--init", init] if init else []) + self._teaching(name, settings.get("taught"))

        return self.once(out, command, r"^epoch .* dev \D+1? ([\d.]+)[ ,]")

    def once(self, out: Path, command: Callable[[], list[object]], dev_score: str) -> Trained:
        record = out.with_name(out.name + _RECORD)
        if not record.exists():
            record.write_text(json.dumps(self._follow(command(), out, dev_score)[1:]))
        return Trained(out, *json.loads(record.read_text()))

    def _teaching(self, name: str, teacher: object) -> list[object]:
        if not teacher:
            return []
        folder = self.train(name, preset=teacher).folder
        return ["--teacher", folder, "--budget", _TEACHER_MINUTES, "--unlabelled", self.splits("english").train]

    def seeds(self, name: str, count: int, **settings: object) -> list[Trained]:
        return [self.train(name, **settings, seed=seed) for seed in range(count)]

    def load(self, name: str, **settings: object) -> seqloom.Model:
        """Loaded anew, so that its cache of tokens is empty."""
        return self.open(self.train(name, **settings))

    def open(self, trained: Trained) -> seqloom.Model:
        return seqloom.load(trained.folder, threads=self.threads)

    def _follow(self, module_and_arguments: list[object], out: Path, dev_score: str) -> Trained:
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
            _, status, usage = os.wait4(process.pid, 0)
        if status or not curve:
            sys.exit(f"Training failed; see {log}")
        return Trained(out, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, curve)


def timed(work: Callable[..., _Result], *arguments: object) -> tuple[_Result, float]:
    gc.collect()
    gc.freeze()  # or one tool would pay for the collector's walks over another's objects
    try:
        started = time.perf_counter()
        return work(*arguments), time.perf_counter() - started
    finally:
        gc.unfreeze()


class Usage(NamedTuple):
    cpu_seconds: float
    megabytes: float


def measure(module_and_arguments: list[object]) -> Usage:
    """Of a command. Its peak resident memory is sampled every 10 ms, since the system's own figure includes ours."""
    command, peak = [sys.executable, "-m", *map(str, module_and_arguments)], 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        times = process.cpu_times()
    if process.returncode:
        sys.exit(f"{' '.join(command[2:])} failed")
    return Usage(times.user + times.system, peak / 1e6)
