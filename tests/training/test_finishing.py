"""What is settled on dev once the weights are: calibration, votes across a document, and int8."""

import pickle
import random
from dataclasses import asdict

import numpy as np
import onnx
import pytest
import torch
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from torch.nn import functional

import seqloom
from seqloom.evaluation.metrics import calibration_error
from seqloom.reports.model import closing_summary
from seqloom.runtime.model import engine_of
from seqloom.training.settings import Settings
from seqloom.training.tasks.calibrating import fit_calibration
from tests import samples


def overconfident(count):
    chance = np.random.default_rng(0)
    odds = chance.normal(2, 3, count)
    return odds, chance.random(count) < 1 / (1 + np.exp(0.3 - odds / 2))


def fitted(odds, right):
    odds, right = torch.tensor(odds), torch.tensor(right).double()
    return fit_calibration(
        lambda a, b: functional.binary_cross_entropy_with_logits(a * odds + b, right, reduction="sum")
    )


def test_the_calibration_error_matches_scikit_learn():
    odds, right = overconfident(1000)
    scores = 1 / (1 + np.exp(-odds))
    accuracy, confidence = calibration_curve(right, scores, n_bins=10, strategy="quantile")
    assert calibration_error(scores.tolist(), right.tolist()) == pytest.approx(np.abs(accuracy - confidence).mean())
    assert calibration_error([], []) is None


def test_calibration_is_logistic_regression_on_much_data_and_next_to_nothing_on_little():
    odds, right = overconfident(20_000)
    reference = LogisticRegression(C=1e9).fit(odds[:, None], right)
    assert fitted(odds, right) == pytest.approx((reference.coef_.item(), reference.intercept_.item()), abs=0.01)
    assert fitted(np.array([1.0, 3.0]), [True, True]) == pytest.approx((1, 0), abs=0.06)


@pytest.mark.parametrize("task", ["tag", "classify"])
def test_scores_say_how_often_answers_hold_on_text_like_dev(task):
    """The training labels are clean, and three in ten of the others are changed."""

    def noisy(seed):
        chance = random.Random(seed)
        rows = samples.entity_rows(1200, seed) if task == "tag" else samples.class_rows(1200, seed)
        for item in (item for row in rows for item in row.get("spans", [row])):
            if chance.random() < 0.3:
                item["label"] = chance.choice(
                    [x for x in (samples.NAMES if task == "tag" else samples.CLUES) if x != item["label"]]
                )
        return rows

    clean = samples.entity_rows(300) if task == "tag" else samples.class_rows(300)
    model = seqloom.train(task, clean, dev=noisy(1), **samples.TINY | {"encoder": "ffn"})
    assert model.evaluate(noisy(2)).calibration_error < 0.07
    assert model.evaluate(clean).calibration_error > 0.2


def test_a_clear_mention_settles_a_doubtful_one_in_its_document_alone():
    def rows(seed, count):
        chance = random.Random(seed)
        for number in range(count):
            name, (label, clue) = (
                "".join(chance.choices("bdgkaeiou", k=7)).title(),
                chance.choice([("PER", "dr"), ("LOC", "at")]),
            )
            for lead in (clue, "so"):
                spans = [{"start": 3, "end": 10, "label": label}]
                yield {"text": f"{lead} {name} then", "spans": spans, "document": f"{seed}-{number}"}

    settings = samples.TINY | {"encoder": "ffn", "vectors": "none", "word_dropout": 0.9, "adversarial": 0.04}
    model = seqloom.train("tag", list(rows(0, 600)), dev=list(rows(1, 100)), **settings)
    test = list(rows(2, 100))
    assert model.evaluate(test).f1 > model.evaluate([row | {"document": None} for row in test]).f1 + 0.08


@pytest.mark.parametrize(("encoder", "node"), [("bilstm", "DynamicQuantizeLSTM"), ("cnn", "MatMulIntegerToFloat")])
def test_int8_is_used_measured_and_printed(encoder, node):
    settings = samples.TINY | {"encoder": encoder, "int8": True, "epochs": 2}
    model = seqloom.train("tag", samples.entity_rows(300), dev=samples.entity_rows(30, seed=1), **settings)
    nodes = {each.op_type for each in onnx.load(engine_of(model).folder.path / "encoder.onnx").graph.node}
    assert node in nodes
    training = model.info()["training"]
    change = 100 * (training["dev"]["f1"] - training["dev_before_int8"])
    assert any(f"int8 changes the dev score by {change:+.2f}" in str(part) for part in closing_summary(training))
    assert model.evaluate(samples.entity_rows(100, seed=5)).f1 > 0.95


def test_much_data_gets_int8_unless_told_not_to_and_no_answer_depends_on_its_batch(monkeypatch):
    monkeypatch.setattr("seqloom.training.tasks.labelled.SMALL_DATA", 100)
    rounded, exact = (
        seqloom.train("classify", samples.class_rows(200), **samples.TINY | {"epochs": 1}, **own)
        for own in ({}, {"int8": False})
    )
    assert [each.info()["settings"]["int8"] for each in (rounded, exact)] == [True, False]
    texts = [row["text"] for row in samples.class_rows(40, seed=1)]
    for text, together in zip(texts, rounded.embed(texts), strict=True):
        assert np.array_equal(rounded.embed(text).vectors, together.vectors)


def test_a_preset_gives_way_to_what_the_user_says_and_survives_saving():
    fast = Settings.for_task("tag", {"preset": "fast"})
    assert (fast.encoder, fast.width) == ("ffn", 64)
    assert Settings.for_task("tag", fast.to_dict("tag")) == fast
    chosen = Settings.for_task("tag", {"preset": "fast", "encoder": "gru", "dropout": 0.3})
    assert (chosen.encoder, chosen.width, chosen.dropout) == ("gru", 64, 0.3)
    assert Settings.for_task("classify", {"preset": "fast"}).options["context"] == 1
    attending = {"encoder": "attention"}
    assert (
        Settings.for_task("classify", attending | {"preset": "fast"}).options
        == Settings.for_task("classify", attending).options
    )
    assert Settings.for_task("lm", {"preset": "accurate"}).options["layers"] == 2
    assert Settings.for_task("lm", {"preset": "accurate", "encoder": "bag"}).options == {}


def test_scores_that_are_sorted_late_are_there_however_they_are_reached(classifier, multi_labeller):
    for model in (classifier, multi_labeller):
        expected = model.predict("soup today").to_dict()["scores"]
        assert list(expected.values()) == sorted(expected.values(), reverse=True)
        assert asdict(model.predict("soup today"))["scores"] == expected
        assert pickle.loads(pickle.dumps(model.predict("soup today"))).scores == expected
        assert repr(expected) in repr(model.predict("soup today"))
        assert not hasattr(model.predict("soup today"), "spans")
