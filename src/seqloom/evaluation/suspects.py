"""Labels that are likely to be wrong: those that a model which never saw them finds least probable."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from seqloom.data.example import Example, Span, mentions
from seqloom.evaluation.diagnosis import Prediction, overlapping
from seqloom.evaluation.metrics import Item, judged


class Suspect(NamedTuple):
    row: int
    score: float
    """From 0 to 1, where 1 is surely wrong."""
    given: list[Any]
    suggested: list[Any]
    """What would take the place of `given`: classes, or spans."""

    def to_dict(self, example: Example, kind: str) -> dict[str, Any]:
        def shown(items: list[Item]) -> Any:
            if kind == "one label":
                return items[0]
            return [each.to_dict(example.text) if isinstance(each, Span) else each for each in items]

        about = {"id": example.id, "text": example.text, "given": shown(self.given), "suggested": shown(self.suggested)}
        return about | {"score": round(self.score, 6), "place": example.place}

    def described(self, example: Example) -> tuple[str, str]:
        """What was given and what is suggested, for a person."""
        given, suggested = (
            (", ".join(items) if example.spans is None else mentions(example.text, items)) or "(none)"
            for items in (self.given, self.suggested)
        )
        return given, suggested


def suspects(examples: Sequence[Example], predictions: Sequence[Prediction]) -> list[Suspect]:
    """Likeliest first. Each prediction must be from a model that did not learn its text."""
    found = [each for row, pair in enumerate(zip(examples, predictions, strict=True)) for each in _in_row(row, *pair)]
    return sorted(found, key=lambda each: -each.score)


def _in_row(row: int, example: Example, prediction: Prediction) -> Iterator[Suspect]:
    (given, predicted), scores = judged(example, prediction.answers), prediction.scores
    if given == predicted or not example.text.strip():
        return
    if example.spans is None:
        doubts = [1 - scores.get(each, 0) for each in given - predicted] + [scores[each] for each in predicted - given]
        # A label that is right but one of many rare ones is doubted too, and only seldom outscored by much.
        several = sum(doubts) / len(doubts) * max(scores.values())
        yield Suspect(row, several if example.multi_label else doubts[0], sorted(given), sorted(predicted))
        return
    for group in overlapping(sorted(given ^ predicted), lambda span: span):  # type: ignore[arg-type,return-value]
        doubts = [1 - scores.get(each, 0) if each in given else scores[each] for each in group]
        own = [each for each in group if each in given], [each for each in group if each in predicted]
        yield Suspect(row, sum(doubts) / len(doubts), *own)
