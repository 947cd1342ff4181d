"""Beyond a score: how sure it is, what is confused with what, what a threshold would buy, and the worst mistakes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from seqloom.data.example import Example, Span, mentions
from seqloom.evaluation.bootstrap import intervals, label_intervals
from seqloom.evaluation.metrics import Evaluation, Item, calibration_error, judged, label_of, perplexity, score_answers

RULES = {
    "entities": "A span is right when its start, end and label all are. F1 is over all spans together, as in CoNLL.",
    "per-word": "A word is right when its tag is.",
    "one label": "A text is right when its label is. Macro F1 is the plain mean over the true and predicted labels.",
    "multi-label": (
        "A label is predicted when its score is over the model's threshold. Accuracy counts the texts with every label "
        "right, micro F1 is over all labels together, and macro F1 is the plain mean over the labels that occur."
    ),
    "language": "Loss is minus the mean natural log of each token's probability. The end of a line is a token too.",
}
SPAN_MISTAKES = {
    "wrong edges": "The model found something here, but began or ended it elsewhere.",
    "wrong types": "The model found exactly these spans, and gave them another type.",
    "missed": "The model found nothing here.",
    "spurious": "The model found these where nothing is labelled.",
}
_Any = TypeVar("_Any")
_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
PRECISIONS = (0.9, 0.95, 0.99)
_FEWEST_ANSWERS = 10
_CONTEXT = 60


class Prediction(NamedTuple):
    answers: Sequence[Item]
    scores: Mapping[Any, float]
    """Of each answer, and of whatever else the model scored."""

    def renamed(self, names: Mapping[str, str]) -> "Prediction":
        """A label with an empty name is left out."""

        def new(item: Item) -> Item:
            return item._replace(label=names[item.label]) if isinstance(item, Span) else names[item]

        kept = [item for item in self.answers if names[label_of(item)]]
        return Prediction(list(dict.fromkeys(map(new, kept))), {new(item): self.scores[item] for item in kept})


class _Decision(NamedTuple):
    """An expected item and the prediction for the same place. Either may be missing."""

    example: Example
    expected: Item | None
    predicted: Item | None
    score: float | None


def outcomes(examples: Sequence[Example], predictions: Sequence[Prediction]) -> tuple[list[float], list[bool]]:
    """The score of each answer that can be judged, and whether it is right."""
    scores, right = [], []
    for example, (answers, scored) in zip(examples, predictions, strict=True):
        expected, predicted = judged(example, answers)
        scores += [scored[answer] for answer in answers if answer in predicted]
        right += [answer in expected for answer in answers if answer in predicted]
    return scores, right


def assess(examples: Sequence[Example], predictions: Sequence[Prediction], kind: str) -> Evaluation:
    """The scores and their intervals. `kind` is one of `RULES`."""
    scores = score_answers(examples, (each.answers for each in predictions), kind)
    ends = label_intervals([judged(example, each.answers) for example, each in zip(examples, predictions, strict=True)])
    ends |= {"accuracy": ends["recall" if kind == "per-word" else "accuracy"], "micro_f1": ends["f1"]}
    return replace(
        scores,
        calibration_error=calibration_error(*outcomes(examples, predictions)),
        intervals={name: ends[name] for name in scores.to_dict() if name in ends},
    )


def diagnose(
    examples: Sequence[Example], predictions: Sequence[Prediction], kind: str, precisions: Sequence[float] = PRECISIONS
) -> Evaluation:
    by_text = _decisions_by_text(examples, predictions, kind)
    decisions = [decision for own in by_text for decision in own]
    confusion = Counter((_label(each.expected), _label(each.predicted)) for each in decisions)
    mistakes = [mistake for own in by_text for mistake in _mistakes(own)]
    return replace(
        assess(examples, predictions, kind),
        rule=RULES[kind],
        confusion=[
            {"expected": expected, "predicted": predicted, "count": count}
            for (expected, predicted), count in confusion.most_common()
        ],
        coverage=_coverage(decisions),
        min_scores=_min_scores(decisions, precisions),
        mistakes=sorted(mistakes, key=lambda mistake: -(mistake["score"] or 0)),
    )


def mistakes_by_text(
    examples: Sequence[Example], predictions: Sequence[Prediction], kind: str
) -> list[list[dict[str, Any]]]:
    return [list(_mistakes(own)) for own in _decisions_by_text(examples, predictions, kind)]


def _decisions_by_text(
    examples: Sequence[Example], predictions: Sequence[Prediction], kind: str
) -> list[list[_Decision]]:
    return [
        list(_decisions(example, *judged(example, answers), scores, one_label=kind == "one label"))
        for example, (answers, scores) in zip(examples, predictions, strict=True)
    ]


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


def _min_scores(decisions: list[_Decision], precisions: Sequence[float]) -> list[dict[str, Any]]:
    """For each precision, the lowest score of three decimals that reaches it."""
    answers = [each for each in decisions if each.predicted is not None]
    scores = np.sort([each.score or 0 for each in answers])
    rights = np.sort([each.score or 0 for each in answers if each.predicted == each.expected])
    # Under the lowest score given, a multi-label model would give more labels than were counted here.
    bars = np.arange(int(1000 * scores.min(initial=1)), 1001) / 1000
    kept, right = (len(each) - each.searchsorted(bars) for each in (scores, rights))
    found: list[dict[str, Any]] = []
    for wanted in precisions:
        reaching = np.flatnonzero((right >= wanted * kept) & (kept >= _FEWEST_ANSWERS))[:1].tolist()
        rows = [{"min_score": float(bars[at]), "coverage": float(kept[at] / len(scores))} for at in reaching]
        found.append({"precision": wanted} | (rows[0] if rows else {"min_score": None, "coverage": 0.0}))
    return found


def _mistakes(decisions: list[_Decision]) -> Iterator[dict[str, Any]]:
    """Those in one text. A span with the wrong edges is one mistake here, though it is scored as two."""
    wrong = [each for each in decisions if each.expected != each.predicted]
    if not any(isinstance(each.expected or each.predicted, Span) for each in wrong):
        for example, expected, predicted, score in wrong:
            yield _mistake(example, expected, predicted, score, example.text)
        return
    yield from map(_span_mistake, overlapping(sorted(wrong, key=_span_of), _span_of))


def overlapping(items: Iterable[_Any], span_of: Callable[[_Any], Span]) -> Iterator[list[_Any]]:
    """Runs of items whose spans touch. They come in order."""
    group: list[_Any] = []
    end = 0
    for item in items:
        if group and span_of(item).start >= end:
            yield group
            group = []
        group.append(item)
        end = max(end, span_of(item).end)
    yield from filter(None, [group])


def _span_of(decision: _Decision) -> Span:
    return cast(Span, decision.expected or decision.predicted)


def _span_mistake(group: list[_Decision]) -> dict[str, Any]:
    start, end, example = _span_of(group[0]).start, max(_span_of(each).end for each in group), group[0].example
    expected = mentions(example.text, [each.expected for each in group if isinstance(each.expected, Span)])
    predicted = mentions(example.text, [each.predicted for each in group if isinstance(each.predicted, Span)])
    score = max((each.score for each in group if each.score is not None), default=None)
    context = example.text[max(start - _CONTEXT, 0) : end + _CONTEXT]
    edges, types, missed, spurious = SPAN_MISTAKES
    kind = (edges if group[1:] else types) if expected and predicted else missed if expected else spurious
    return _mistake(example, expected or None, predicted or None, score, context) | {
        "start": start,
        "end": end,
        "kind": kind,
    }


def _mistake(example: Example, expected: Any, predicted: Any, score: float | None, text: str) -> dict[str, Any]:
    answers = {"score": score, "expected": expected, "predicted": predicted}
    return answers | {"text": text, "place": example.place, "id": example.id}
