"""What a small classifier's scores mean, and the solver behind them."""

from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from torch.nn import functional

import seqloom
from seqloom.evaluation.bootstrap import wilson
from seqloom.text.ngrams import Bags
from seqloom.training.linear import SparseRows, solve
from seqloom.training.tasks.calibrating import best_threshold
from tests import samples
from tests.backbones.conftest import backbone  # noqa: F401
from tests.labels.conftest import questions

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")


@pytest.mark.parametrize(("rows", "width"), [(40, 90), (300, 12)])
def test_the_solver_matches_scikit_learn(rows, width):
    chance = np.random.default_rng(0)
    features = (chance.normal(size=(rows, width)) * (chance.random((rows, width)) < 0.3)).astype(np.float32) / 3
    labels, (owners, columns) = chance.integers(3, size=rows), features[:, 4:].nonzero()
    sparse = SparseRows.of(
        Bags(owners.searchsorted(np.arange(rows + 1)), columns, features[:, 4:][owners, columns]), width - 4
    )

    def loss(logits):
        return functional.cross_entropy(logits, torch.tensor(labels), reduction="sum")

    found = torch.cat(solve([torch.tensor(features[:, :4]), sparse], torch.zeros(rows, 3), loss, freedom=5))
    reference = LogisticRegression(C=5, fit_intercept=False, tol=1e-8).fit(np.c_[features, np.ones(rows)], labels)
    np.testing.assert_allclose(found.T, reference.coef_, atol=0.01)


@pytest.mark.parametrize(("right", "count"), [(10, 10), (0, 4), (31, 50)])
def test_wilsons_interval_matches_scipy(right, count):
    assert wilson(right / count, count) == pytest.approx(
        binomtest(right, count).proportion_ci(method="wilson"), abs=1e-4
    )


def test_the_closing_score_has_an_interval_and_the_model_then_learns_every_row(command):
    rows = [{"text": f"word{chr(97 + n // 26)}{chr(97 + n % 26)}", "label": "ab"[n * n % 7 % 2]} for n in range(40)]
    samples.write_rows(Path("a.jsonl"), rows)
    _, printed, said = command("train", "classify", "a.jsonl", "--out=m", "--vectors=none", "--set=width=16")
    assert all(words in printed for words in ("on 4 texts", "95% intervals: accuracy", "also chose the epoch"))
    assert "may be anywhere from" in said
    evaluation = seqloom.load("m").evaluate(rows)
    assert (evaluation.accuracy, seqloom.load("m").info()["training"]["examples"]) == (1, 40)
    assert "trained on 40 of these texts" in evaluation.warnings[0]


def test_the_threshold_is_near_the_best_for_calibrated_scores():
    chance = np.random.default_rng(0)
    scores = chance.beta(0.1, 1.5, (3000, 10))
    truth = chance.random(scores.shape) < scores

    def f1(threshold):
        return 2 * (truth & (scores > threshold)).sum() / (truth.sum() + (scores > threshold).sum())

    found = best_threshold(scores, truth.astype(np.float16), np.ones_like(truth))
    assert f1(found) > max(map(f1, np.arange(0.01, 1, 0.01))) - 0.005 > f1(0.5)


def test_min_score_replaces_a_fitted_threshold_and_only_raises_an_old_one(multi_labeller):
    texts, training = ["the", "soup", "goal and zero"], multi_labeller._engine.manifest.training
    for min_score in (0, 1e-5, 0.999):
        for result in multi_labeller.predict(texts, min_score=min_score):
            assert result.labels == [
                name for name, score in result.scores.items() if score >= (min_score or training["threshold"])
            ]
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(training, "threshold")
        assert multi_labeller.predict("we saw soup", min_score=1e-6).labels == ["food"]


def test_the_score_falls_on_text_unlike_any_class(intents):
    assert intents.predict("Where is my card?").score > 0.9
    for text in ("Zebras gallop across dusty plains, card in mouth, chasing storms", "今天天氣很好我們去公園散步"):
        result = intents.predict(text)
        assert (result.score < 0.6, sum(result.scores.values())) == (True, pytest.approx(1, abs=1e-5))


def test_a_probe_is_cross_validated_and_goes_on_without_its_data(backbone):  # noqa: F811
    quiet = {"threads": 1, "quiet": True}
    model = seqloom.train("classify", questions(90), backbone=backbone(), probe=True, window=64, **quiet)
    training = model.info()["training"]
    assert (training["folds"], training["dev"]["examples"], training["examples"]) == (5, 90, 90)
    later = seqloom.train("classify", questions(30, ["travel"], seed=2), init=model, **quiet)
    assert later.evaluate(questions(60, ["card", "loan", "fee", "travel"], seed=3)).accuracy > 0.9
    noise = [row | {"label": "ab"[at % 2]} for at, row in enumerate(questions(100))]
    assert (
        seqloom.check("classify", noise, folds=4, backbone=backbone(), probe=True, window=64, **quiet).scores.accuracy
        < 0.7
    )
    with pytest.raises(seqloom.InputError, match="a probe has encoder=bag"):
        seqloom.train("classify", noise, backbone=backbone(), probe=True, encoder="cnn")


def test_a_quantized_probe_is_still_called_one(backbone):  # noqa: F811
    settings = {"backbone": backbone(), "probe": True, "window": 64, "int8": False, "threads": 1, "quiet": True}
    model = seqloom.train("classify", questions(30), **settings)
    rounded = seqloom.quantize(model, out="rounded", dev=questions(20, seed=1))
    assert (model.info()["training"]["folds"], rounded.info()["training"]["folds"]) == (5, 0)


def test_a_probe_keeps_its_labels_however_unlike_real_texts_the_made_up_ones_are(backbone, monkeypatch):  # noqa: F811
    quiet, junk = {"threads": 1, "quiet": True}, (f"台北 zero {number} 餃子" for number in range(10**6))
    model = seqloom.train("classify", questions(90), backbone=backbone(), probe=True, window=64, **quiet)
    monkeypatch.setattr("seqloom.training.warm_start.recall._Writer.__call__", lambda *_, **__: next(junk))
    later = seqloom.train("classify", questions(30, ["travel"], seed=2), init=model, **quiet)
    assert later.evaluate(questions(60, seed=3)).accuracy > 0.6
