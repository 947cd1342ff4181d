"""What came of each candidate, and which to recommend."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from seqloom.evaluation import paired
from seqloom.reports.compare.candidates import Candidate

CONVERGED, LAST_EPOCH, OUT_OF_TIME, HOPELESS = "converged", "last epoch", "out of time", "dropped"
_TIMING_NOISE = 0.1


@dataclass
class Run:
    """One seed of one candidate. All but the first two fields are kept as JSON, for `--resume`."""

    folder: Path
    tally: paired.Tally
    seed: int
    ending: str
    curve: list[float]
    """The dev score after each epoch."""
    training_seconds: float
    other_seconds: float
    """To prepare, export, score and time it."""
    tokens_per_second: float
    parameters: int
    encoder_parameters: int
    bytes: int
    by_label: dict[str, float]


class Limits(NamedTuple):
    min_speed: float | None
    max_size: float | None

    def allow(self, outcome: "Outcome") -> bool:
        return outcome.speed >= (self.min_speed or 0) and outcome.megabytes <= (self.max_size or np.inf)


@dataclass(eq=False)
class Outcome:
    candidate: Candidate
    runs: list[Run] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def score(self) -> float:
        return fmean(paired.score(run.tally) for run in self.runs)

    @property
    def speed(self) -> float:
        return max(run.tokens_per_second for run in self.runs)

    @property
    def megabytes(self) -> float:
        return self.runs[0].bytes / 1e6

    @cached_property
    def rounds(self) -> paired.Doubles:
        return paired.redrawn([run.tally for run in self.runs])


class Ranking:
    """`sign` is 1 where a higher score is better, and otherwise -1."""

    def __init__(self, outcomes: Sequence[Outcome], limits: Limits, sign: int) -> None:
        self._limits, self._sign = limits, sign
        allowed = list(filter(limits.allow, outcomes))
        self.leader = max(allowed or outcomes, key=lambda each: sign * each.score)
        equals = list(filter(self.is_as_good, allowed))
        fastest = max((each.speed for each in equals), default=0)
        # Of speeds too close to tell apart, the smaller model is the cheaper.
        cheap = (each for each in equals if each.speed >= (1 - _TIMING_NOISE) * fastest)
        self.recommended = min(cheap, key=lambda each: each.runs[0].parameters, default=None)

    def gap(self, outcome: Outcome) -> list[float]:
        """The interval of its score less the leader's."""
        return paired.middle(outcome.rounds - self.leader.rounds)

    def is_as_good(self, outcome: Outcome) -> bool:
        return max(self._sign * end for end in self.gap(outcome)) >= 0

    def describe(self, outcome: Outcome, lengths: Any) -> dict[str, Any]:
        """As results.json has it. What is not a mean over the seeds is the first seed's."""
        first, runs = outcome.runs[0], outcome.runs
        return {
            "name": outcome.name,
            "encoder": outcome.candidate.settings.encoder,
            "settings": outcome.candidate.given,
            "score": outcome.score,
            "interval": paired.middle(outcome.rounds),
            "against_best": self.gap(outcome),
            "as_good_as_best": self.is_as_good(outcome),
            "within_limits": self._limits.allow(outcome),
            "parameters": first.parameters,
            "encoder_parameters": first.encoder_parameters,
            "bytes": first.bytes,
            "training_seconds": fmean(run.training_seconds for run in runs),
            "total_seconds": sum(run.training_seconds + run.other_seconds for run in runs),
            "tokens_per_second": outcome.speed,
            "ending": first.ending,
            "seeds": [{"seed": run.seed, "score": paired.score(run.tally), "curve": run.curve} for run in runs],
            "by_label": {label: fmean(run.by_label.get(label, 0) for run in runs) for label in first.by_label},
            "by_length": paired.by_length([run.tally for run in runs], lengths),
        }
