import random

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import confusion_matrix, f1_score

from seqloom.data.example import Example, Span
from seqloom.evaluation.diagnosis import Prediction, diagnose
from seqloom.evaluation.metrics import score_classes


def classified(gold, guesses, scores):
    examples = [Example(f"text {n}", labels=(label,)) for n, label in enumerate(gold)]
    predictions = [Prediction([guess], {guess: score}) for guess, score in zip(guesses, scores, strict=True)]
    return diagnose(examples, predictions, "one label")


def test_intervals_and_confusion_match_scipy_and_scikit_learn():
    rng = random.Random(0)
    gold = rng.choices("abc", [6, 3, 1], k=300)
    guesses = [label if rng.random() < 0.7 else rng.choice("abc") for label in gold]
    evaluation = classified(gold, guesses, [1.0] * 300)
    for name, average in (("accuracy", "micro"), ("macro_f1", "macro")):
        expected = bootstrap(
            (gold, guesses),
            lambda gold, guesses, average=average: f1_score(gold, guesses, average=average),
            paired=True,
            n_resamples=600,
            method="percentile",
            random_state=np.random.default_rng(1),
        ).confidence_interval
        assert evaluation.intervals[name] == pytest.approx(list(expected), abs=0.012)
    counts = {(each["expected"], each["predicted"]): each["count"] for each in evaluation.confusion}
    assert [[counts.get((a, b), 0) for b in "abc"] for a in "abc"] == confusion_matrix(gold, guesses).tolist()


def test_coverage_and_the_order_of_mistakes():
    evaluation = classified("aaab", "abba", [0.9, 0.55, 0.75, 0.65])
    rows = {each["min_score"]: (each["coverage"], each["accuracy"], each["recall"]) for each in evaluation.coverage}
    assert (rows[0], rows[0.7], rows[0.9], 0.95 in rows) == ((1, 0.25, 0.25), (0.5, 0.5, 0.25), (0.25, 1, 0.25), False)
    assert [each["text"] for each in evaluation.mistakes] == ["text 2", "text 3", "text 1"]
    assert "mistakes" not in evaluation.to_dict()


def test_each_kind_of_mistake_in_spans():
    example = Example(
        "Ada saw New York and Oslo or Li",
        spans=(Span(0, 3, "P"), Span(8, 16, "L"), Span(21, 25, "L"), Span(29, 31, "P")),
    )
    scores = {Span(0, 3, "P"): 1.0, Span(4, 7, "P"): 0.3, Span(12, 16, "L"): 0.8, Span(21, 25, "P"): 0.9}
    evaluation = diagnose([example], [Prediction(list(scores), scores)], "entities")
    assert [(each["expected"], each["predicted"], each["score"]) for each in evaluation.mistakes] == [
        ("Oslo [L]", "Oslo [P]", 0.9),
        ("New York [L]", "York [L]", 0.8),
        (None, "saw [P]", 0.3),
        ("Li [P]", None, None),
    ]
    pairs = {("P", "P"), ("L", "P"), ("L", None), (None, "L"), (None, "P"), ("P", None)}
    assert {(each["expected"], each["predicted"]) for each in evaluation.confusion} == pairs
    assert evaluation.intervals == dict.fromkeys(("f1", "precision", "recall"), pytest.approx([0.046, 0.699], abs=1e-3))


def test_a_label_that_was_not_asked_about_is_not_judged():
    examples = [Example("x", labels=labels, annotated=frozenset("a"), multi_label=True) for labels in (("a",), ())]
    assert score_classes(examples, [["a", "b"], ["b"]], multi_label=True).accuracy == 1
