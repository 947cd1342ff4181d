"""Scores for predictions against labelled examples, which lie between 0 and 1; and those of a language model."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from seqloom.data.example import Example, Span
from seqloom.evaluation.printing import evaluation_blocks
from seqloom.render.blocks import Block
from seqloom.render.results import Readable

Item = str | Span
"""One answer: a class, or a span."""

MAIN_METRICS = {"entities": "f1", "per-word": "accuracy", "one label": "accuracy", "multi-label": "micro_f1"}
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class LabelScore:
    precision: float
    recall: float
    f1: float
    support: int
    """How often the label is in the data."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Readable):
    """What `evaluate` prints. A score that does not apply to the task is None."""

    f1: float | None = None
    precision: float | None = None
    recall: float | None = None
    accuracy: float | None = None
    macro_f1: float | None = None
    micro_f1: float | None = None
    calibration_error: float | None = None
    """How far the answers' scores are from their accuracy, on average over ten bins of equal count."""
    loss: float | None = None
    """Minus the mean log probability of a token, in nats."""
    perplexity: float | None = None
    bits_per_character: float | None = None
    unknown_share: float | None = None
    tokens: int | None = None
    examples: int
    """For a language model, the lines."""
    labels: dict[str, LabelScore] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    rule: str | None = None
    """What counts as right."""
    intervals: dict[str, list[float]] | None = None
    """For each score, the ends of its 95% bootstrap interval."""
    confusion: list[dict[str, Any]] | None = None
    """The `count` of each pair of `expected` and `predicted` label, commonest first. None is no label."""
    coverage: list[dict[str, float]] | None = None
    """For some values of `min_score`: the share of answers kept, their `accuracy`, and the `recall` that is left."""
    min_scores: list[dict[str, Any]] | None = None
    """For each wanted `precision`, the `min_score` that reaches it here, or None, and the share of answers kept."""
    against: dict[str, Any] | None = None
    """Beside an older model: its score `before`, the `change` with its `interval` and `p_value`, and how many answers
    were `mended` and `broken`."""
    mistakes: list[dict[str, Any]] | None = None
    """The most confident first. They quote the data, so `to_dict` leaves them out."""

    broken: list[dict[str, Any]] | None = None
    """The mistakes that the older model did not make, which are left out too."""

    def to_dict(self) -> dict[str, Any]:
        return {
            key: value for key, value in asdict(replace(self, mistakes=None, broken=None)).items() if value is not None
        }

    def _blocks(self) -> Iterable[Block]:
        return evaluation_blocks(self)

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Evaluation":
        labels = {label: LabelScore(**score) for label, score in values["labels"].items()}
        return replace(cls(**values), labels=labels)


def score_spans(examples: Sequence[Example], predicted: Iterable[Collection[Span]], *, per_word: bool) -> Evaluation:
    """A span is right when its start, end and label all are. With a span for each word, that is accuracy."""
    overall, labels = _tally(_pairs(examples, predicted))
    if per_word:
        return Evaluation(accuracy=overall.recall, examples=len(examples), labels=labels)
    return Evaluation(
        f1=overall.f1,
        precision=overall.precision,
        recall=overall.recall,
        examples=len(examples),
        labels=labels,
    )


def score_classes(
    examples: Sequence[Example], predicted: Iterable[Collection[str]], *, multi_label: bool
) -> Evaluation:
    """Accuracy counts the texts whose labels are all right. Macro F1 averages over true and predicted labels."""
    pairs = _pairs(examples, predicted)
    overall, labels = _tally(pairs)
    return Evaluation(
        accuracy=fmean(gold == guess for gold, guess in pairs),
        macro_f1=fmean([score.f1 for score in labels.values()] or [0.0]),
        micro_f1=overall.f1 if multi_label else None,
        examples=len(examples),
        labels=labels,
    )


def score_answers(examples: Sequence[Example], predicted: Iterable[Collection[Any]], kind: str) -> Evaluation:
    if kind in ("entities", "per-word"):
        return score_spans(examples, predicted, per_word=kind == "per-word")
    return score_classes(examples, predicted, multi_label=kind == "multi-label")


def calibration_error(scores: Sequence[float], right: Sequence[bool]) -> float | None:
    if not scores:
        return None
    order = np.argsort(scores, kind="stable")
    gaps = np.array(scores)[order] - np.array(right)[order]
    return float(sum(abs(part.sum()) for part in np.array_split(gaps, _CALIBRATION_BINS)) / len(scores))


def score_language(log_prob: float, *, tokens: int, unknown: int, characters: int, lines: int) -> Evaluation:
    return Evaluation(
        loss=-log_prob / tokens,
        perplexity=perplexity(log_prob, tokens),
        bits_per_character=-log_prob / math.log(2) / characters,
        unknown_share=unknown / tokens,
        tokens=tokens,
        examples=lines,
    )


def perplexity(log_prob: float, tokens: int) -> float:
    return math.exp(min(-log_prob / tokens, 700))  # past that a float overflows, and JSON has no infinity


def label_of(item: Item) -> str:
    return item.label if isinstance(item, Span) else item


def judged(example: Example, predicted: Iterable[Item]) -> tuple[set[Item], set[Item]]:
    """What was expected, and those predictions that can be judged: nobody knows about a label not looked for."""
    expected: set[Item] = set(example.spans or example.labels or ())
    asked = example.annotated
    return expected, {item for item in predicted if asked is None or label_of(item) in asked or item in expected}


def _pairs(examples: Sequence[Example], predicted: Iterable[Collection[Item]]) -> list[tuple[set[Item], set[Item]]]:
    return [judged(example, items) for example, items in zip(examples, predicted, strict=True)]


def _tally(pairs: Iterable[tuple[set[Item], set[Item]]]) -> tuple[LabelScore, dict[str, LabelScore]]:
    """The score over all items, and for each label."""
    right, guessed, wanted = Counter[str](), Counter[str](), Counter[str]()
    for gold, guess in pairs:
        for counter, items in ((right, gold & guess), (guessed, guess), (wanted, gold)):
            counter.update(map(label_of, items))
    labels = {label: _score(right[label], guessed[label], wanted[label]) for label in sorted(wanted | guessed)}
    return _score(right.total(), guessed.total(), wanted.total()), labels


def _score(right: int, guessed: int, wanted: int) -> LabelScore:
    return LabelScore(
        precision=right / max(guessed, 1),
        recall=right / max(wanted, 1),
        f1=2 * right / max(guessed + wanted, 1),
        support=wanted,
    )
