"""Training the candidates in turn, against the clock."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch

from seqloom.data.example import Example
from seqloom.errors import DivergenceError
from seqloom.evaluation import paired
from seqloom.io.staging import write_whole
from seqloom.reports.compare import outcomes
from seqloom.reports.compare.candidates import Candidate
from seqloom.reports.compare.outcomes import Limits, Outcome, Ranking, Run
from seqloom.reports.compare.split import SharedSplit
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.folder import Folder
from seqloom.runtime.loading import open_engine
from seqloom.training.checkpoint import Checkpoint
from seqloom.training.export import write_model
from seqloom.training.loop import Loop, Progress
from seqloom.training.progress import Silence

# A candidate may take this share of the budget, or an equal share of what is left if that is more.
_SHARE = 1 / 6
_LEAST_EPOCHS = 2
_EPOCHS_BEFORE_DROPPING = 3
_SECONDS_FOR_REPORT = 2
_TIMINGS = 3

Watcher = Callable[["Trials", Candidate, list[float]], None]
"""Told of the candidate that is training, and its dev scores so far."""


class Trials:
    def __init__(
        self,
        split: SharedSplit,
        work: Path,
        *,
        started: float,
        seconds: float,
        limits: Limits,
        device: torch.device,
        threads: int,
    ) -> None:
        self.split, self.limits, self.sign = split, limits, -1 if split.first.metric == "loss" else 1
        self.outcomes: list[Outcome] = []
        self.skipped: dict[str, str] = {}
        """Why, by name."""
        self._work, self._started, self._seconds, self._device, self._threads = work, started, seconds, device, threads

    @property
    def elapsed(self) -> float:
        """With the time of the runs that were resumed."""
        return time.monotonic() - self._started

    def run(self, candidates: Sequence[Candidate], seeds: int, watch: Watcher) -> None:
        kept = {(at, nth): self._load(at, nth) for at in range(len(candidates)) for nth in range(seeds)}
        self._started -= sum(run.training_seconds + run.other_seconds for run in kept.values() if run)
        for at, candidate in enumerate(candidates):
            outcome = Outcome(candidate)
            share = max(_SHARE * self._seconds, self._time_left() / (len(candidates) - at)) / seeds
            for nth in range(seeds):
                run = kept[at, nth] or self._try(outcome, self._work / f"{at}-{nth}", share, watch)
                outcome.runs += filter(None, [run])
                if run is None or run.ending == outcomes.HOPELESS:
                    break
            if outcome.runs:
                self.outcomes.append(outcome)
                self.skipped.pop(candidate.name, None)

    def _time_left(self) -> float:
        slowest = min((each.speed for each in self.outcomes), default=float("inf"))
        return self._seconds - self.elapsed - _SECONDS_FOR_REPORT - self.split.test_characters / slowest

    def _try(self, outcome: Outcome, folder: Path, share: float, watch: Watcher) -> Run | None:
        candidate, began = outcome.candidate, time.monotonic()
        recent = [run for each in (*self.outcomes, outcome) for run in each.runs][-2:]
        overhead = max((run.other_seconds for run in recent), default=0)
        least = _LEAST_EPOCHS * recent[-1].training_seconds / len(recent[-1].curve) if recent else 0
        # The baseline's first run is the only one that nothing may stop before its first epoch ends.
        last_moment = began + self._time_left() - overhead if recent else float("inf")
        self.skipped[candidate.name] = "no time left"
        if last_moment < began + least:
            return None

        settings = replace(candidate.settings, seed=candidate.settings.seed + len(outcome.runs))
        watch(self, candidate, [])
        task = self.split.task(settings)
        torch.manual_seed(settings.seed)
        loop = Loop(task, task.build().to(self._device), Checkpoint(), Silence())
        soft = began + max(share - overhead, least)
        rule = _StoppingRule(
            soft,
            last_moment,
            self.sign,
            None if outcome.runs else self._bar(),
            lambda curve: watch(self, candidate, curve),
        )
        try:
            network = loop.fit(rule)
        except DivergenceError:
            if not recent:
                raise
            self.skipped[candidate.name] = "its loss was no longer finite; try a lower learning_rate"
            return None
        seconds, curve = time.monotonic() - rule.began, [entry["dev"] for entry in loop.progress.history]
        if not curve:
            return None
        write_model(task, network, loop.record(), folder, threads=self._threads)
        model = open_engine(Folder(folder), threads=1)
        (tally, evaluation), speed, info = self.split.tally(model), self._speed(model), model.folder.describe()
        stalled = loop.progress.epochs_without_gain >= settings.patience
        run = Run(
            folder=folder,
            tally=tally,
            seed=settings.seed,
            ending=rule.ending or (outcomes.CONVERGED if stalled else outcomes.LAST_EPOCH),
            curve=curve,
            training_seconds=seconds,
            other_seconds=time.monotonic() - began - seconds,
            tokens_per_second=speed,
            by_label={label: each.f1 for label, each in evaluation.labels.items() if each.support},
            **{name: info[name] for name in ("parameters", "encoder_parameters", "bytes")},
        )
        write_whole(folder.with_suffix(".tally"), safetensors.numpy.save({"tally": tally.copy()}))
        write_whole(folder.with_suffix(".json"), json.dumps(list(asdict(run).values())[2:]).encode())
        return run

    def _load(self, at: int, nth: int) -> Run | None:
        folder = self._work / f"{at}-{nth}"
        if not folder.with_suffix(".json").exists():
            return None
        tally = safetensors.numpy.load_file(folder.with_suffix(".tally"))["tally"]
        return Run(folder, tally, *json.loads(folder.with_suffix(".json").read_bytes()))

    def _bar(self) -> float | None:
        """The worse end of the leader's interval, among the models that could be recommended."""
        if not any(map(self.limits.allow, self.outcomes)):
            return None
        ends = paired.middle(Ranking(self.outcomes, self.limits, self.sign).leader.rounds)
        return min(ends, key=lambda end: self.sign * end)

    def _speed(self, model: Engine[Any]) -> float:
        (texts, tokens), times = self.split.timed_texts(), []
        for _ in range(_TIMINGS):
            started = time.perf_counter()
            model.predict(map(Example, texts))
            times.append(time.perf_counter() - started)
        return tokens / min(times)


def is_hopeless(curve: Sequence[float], bar: float, sign: int) -> bool:
    """Even six more epochs at its present pace would leave it short of the bar."""
    if len(curve) < _EPOCHS_BEFORE_DROPPING:
        return False
    before, now = (max(sign * score for score in own) for own in (curve[:-2], curve))
    return now + 3 * (now - before) < sign * bar


class _StoppingRule:
    """Asked before each step whether to stop. An epoch begins only if it should end by `soft`; none outlives `hard`."""

    def __init__(
        self, soft: float, hard: float, sign: int, bar: float | None, tell: Callable[[list[float]], None]
    ) -> None:
        self.began, self.ending = time.monotonic(), ""
        self._soft, self._hard, self._sign, self._bar, self._tell = min(soft, hard), hard, sign, bar, tell

    def __call__(self, progress: Progress) -> bool:
        now = time.monotonic()
        if now > self._hard:
            self.ending = outcomes.OUT_OF_TIME
        elif progress.history and not progress.steps_in_epoch:
            self._tell(curve := [entry["dev"] for entry in progress.history])
            if self._bar is not None and is_hopeless(curve, self._bar, self._sign):
                self.ending = outcomes.HOPELESS
            elif now + (now - self.began) / len(curve) > self._soft:
                self.ending = outcomes.OUT_OF_TIME
        return bool(self.ending)
