"""Beyond a score: how sure it is, what is confused with what, what a threshold would buy, and the worst mistakes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from seqloom.data.example import Example, Span, mentions
from seqloom.evaluation.bootstrap import intervals, label_intervals
from seqloom.evaluation.metrics import Evaluation, Item, judged, label_of, perplexity

RULES = {
    "entities": "A span is right when its start, end and label all are. F1 is over all spans together, as in CoNLL.",
    "per-word": "A word is right when its tag is.",
    "one label": "A text is right when its label is. Macro F1 is the plain mean over the true and predicted labels.",
    "multi-label": (
        "A label is predicted when its score is over 0.5. Accuracy counts the texts with every label right, micro F1 "
        "is over all labels together, and macro F1 is the plain mean over the true and predicted labels."
    ),
    "language": "Loss is minus the mean natural log of each token's probability. The end of a line is a token too.",
}
_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_CONTEXT = 60


class Prediction(NamedTuple):
    answers: Sequence[Item]
    scores: Mapping[Any, float]
    """Of each answer, and of whatever else the model scored."""


class _Decision(NamedTuple):
    """An expected item and the prediction for the same place. Either may be missing."""

    example: Example
    expected: Item | None
    predicted: Item | None
    score: float | None


def diagnose(
    evaluation: Evaluation, examples: Sequence[Example], predictions: Sequence[Prediction], *, kind: str
) -> Evaluation:
    """`kind` is one of `RULES`."""
    pairs = [judged(example, each.answers) for example, each in zip(examples, predictions, strict=True)]
    by_text = [
        list(_decisions(example, *pair, prediction.scores, one_label=kind == "one label"))
        for example, pair, prediction in zip(examples, pairs, predictions, strict=True)
    ]
    decisions = [decision for own in by_text for decision in own]
    ends = label_intervals(pairs)
    ends["accuracy"] = ends["recall" if kind == "per-word" else "accuracy"]
    ends["micro_f1"] = ends["f1"]
    confusion = Counter((_label(each.expected), _label(each.predicted)) for each in decisions)
    mistakes = [mistake for own in by_text for mistake in _mistakes(own)]
    return replace(
        evaluation,
        rule=RULES[kind],
        intervals={name: ends[name] for name in evaluation.to_dict() if name in ends},
        confusion=[
            {"expected": expected, "predicted": predicted, "count": count}
            for (expected, predicted), count in confusion.most_common()
        ],
        coverage=_coverage(decisions),
        mistakes=sorted(mistakes, key=lambda mistake: -(mistake["score"] or 0)),
    )


def diagnose_language(evaluation: Evaluation, lines: NDArray[np.float64]) -> Evaluation:
    """`lines` has each line's log probability and its count of tokens."""

    def score(weights: NDArray[np.float64]) -> dict[str, float]:
        log_prob, tokens = weights @ lines
        return {"loss": -log_prob / tokens, "perplexity": perplexity(log_prob, tokens)}

    return replace(evaluation, rule=RULES["language"], intervals=intervals(len(lines), score))


def _label(item: Item | None) -> str | None:
    return None if item is None else label_of(item)


def _decisions(
    example: Example, expected: set[Item], predicted: set[Item], scores: Mapping[Any, float], *, one_label: bool
) -> Iterator[_Decision]:
    def place(item: Item) -> Any:
        return (item.start, item.end) if isinstance(item, Span) else None if one_label else item

    wrong = {place(item): item for item in sorted(predicted - expected)}
    for item in sorted(expected):
        if (answer := item if item in predicted else wrong.pop(place(item), None)) is not None:
            yield _Decision(example, item, answer, scores[answer])
        else:  # a model is as sure that a label is absent as its score is low
            yield _Decision(example, item, None, round(1 - scores[item], 6) if item in scores else None)
    yield from (_Decision(example, None, item, scores[item]) for item in wrong.values())


def _coverage(decisions: list[_Decision]) -> list[dict[str, float]]:
    answers = [each for each in decisions if each.predicted is not None]
    scores = np.array([each.score for each in answers], dtype=float)
    right = np.array([each.predicted == each.expected for each in answers], dtype=bool)
    wanted = max(sum(each.expected is not None for each in decisions), 1)
    return [
        {
            "min_score": threshold,
            "coverage": float(kept.mean()),
            "accuracy": float(right[kept].mean()),
            "recall": int(right[kept].sum()) / wanted,
        }
        for threshold in _THRESHOLDS
        if (kept := scores >= threshold).any()
    ]


def _mistakes(decisions: list[_Decision]) -> Iterator[dict[str, Any]]:
    """Those in one text. A span with the wrong edges is one mistake here, though it is scored as two."""
    wrong = [each for each in decisions if each.expected != each.predicted]
    if not any(isinstance(each.expected or each.predicted, Span) for each in wrong):
        for example, expected, predicted, score in wrong:
            yield _mistake(example, expected, predicted, score, example.text)
        return
    group: list[_Decision] = []
    end = 0
    for decision in sorted(wrong, key=_span_of):
        if group and _span_of(decision).start >= end:
            yield _span_mistake(group, end)
            group = []
        group.append(decision)
        end = max(end, _span_of(decision).end)
    yield _span_mistake(group, end)


def _span_of(decision: _Decision) -> Span:
    return cast(Span, decision.expected or decision.predicted)


def _span_mistake(group: list[_Decision], end: int) -> dict[str, Any]:
    start, example = _span_of(group[0]).start, group[0].example
    expected = mentions(example.text, [each.expected for each in group if isinstance(each.expected, Span)])
    predicted = mentions(example.text, [each.predicted for each in group if isinstance(each.predicted, Span)])
    score = max((each.score for each in group if each.score is not None), default=None)
    context = example.text[max(start - _CONTEXT, 0) : end + _CONTEXT]
    return _mistake(example, expected or None, predicted or None, score, context) | {"start": start, "end": end}


def _mistake(example: Example, expected: Any, predicted: Any, score: float | None, text: str) -> dict[str, Any]:
    answers = {"score": score, "expected": expected, "predicted": predicted}
    return answers | {"text": text, "place": example.place, "id": example.id}
