"""A model beside an older one, on the same texts: whether it is better, and what it broke."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqloom.data.example import Example
from seqloom.evaluation import paired
from seqloom.evaluation.diagnosis import Prediction, mistakes_by_text
from seqloom.evaluation.metrics import MAIN_METRICS, Evaluation, judged


def tally_of(examples: Sequence[Example], predictions: Sequence[Prediction], kind: str) -> paired.Tally:
    pairs = [judged(example, each.answers) for example, each in zip(examples, predictions, strict=True)]
    return paired.tally(pairs, MAIN_METRICS[kind], (), per_word=kind == "per-word")


def change(new: paired.Tally, old: paired.Tally) -> dict[str, Any]:
    """Where nothing was labelled or found, a score is 0."""
    now, then = (float(np.nan_to_num(paired.score(each))) for each in (new, old))
    return {
        "before": then,
        "change": now - then,
        "interval": paired.middle(np.nan_to_num(paired.redrawn([new])) - np.nan_to_num(paired.redrawn([old]))),
        "p_value": paired.p_value(new, old),
    }


def with_older(
    evaluation: Evaluation,
    examples: Sequence[Example],
    new: Sequence[Prediction],
    old: Sequence[Prediction],
    *,
    kind: str,
    name: str,
) -> Evaluation:
    now, then = (mistakes_by_text(examples, own, kind) for own in (new, old))
    broken, mended = _not_in(now, then, kind), _not_in(then, now, kind)
    against = {
        "model": name,
        "metric": MAIN_METRICS[kind],
        **change(*(tally_of(examples, own, kind) for own in (new, old))),
    }
    against |= {"mended": len(mended), "broken": len(broken)}
    return replace(evaluation, against=against, broken=sorted(broken, key=lambda each: -(each["score"] or 0)))


def _not_in(ones: list[list[dict[str, Any]]], others: list[list[dict[str, Any]]], kind: str) -> list[dict[str, Any]]:
    """The mistakes where the other model made none."""

    def is_same_place(one: dict[str, Any], other: dict[str, Any]) -> bool:
        if "start" in one:
            return one["start"] < other["end"] and other["start"] < one["end"]
        return kind == "one label" or (one["expected"], one["predicted"]) == (other["expected"], other["predicted"])

    return [
        one
        for own, theirs in zip(ones, others, strict=True)
        for one in own
        if not any(is_same_place(one, other) for other in theirs)
    ]
