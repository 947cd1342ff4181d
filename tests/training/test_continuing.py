"""Going on from a trained model."""

import numpy as np
import pytest

import seqloom
from seqloom import InputError
from seqloom.training.optimiser import Optimiser
from tests import samples

BRIEF = {"epochs": 2, "batch_tokens": 150, "learning_rate": 0.02, "threads": 1, "quiet": True}
WITH_DAYS = [{"text": "Ada went Monday", "spans": [[0, 3, "PER"], [9, 15, "DAY"]]}] * 20 + samples.entity_rows(60, 1)
WITH_ART = [{"text": "we saw opera", "label": "art"}] * 20 + samples.class_rows(60, seed=1)

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")


@pytest.fixture
def no_learning(monkeypatch):
    monkeypatch.setattr(Optimiser, "step", lambda *_: True)


def test_a_taggers_old_labels_keep_their_weights(tagger, no_learning):
    model = seqloom.train("tag", WITH_DAYS, dev=WITH_DAYS, init=tagger, **BRIEF | {"epochs": 1})
    assert model.labels == ["LOC", "PER", "DAY"]
    text, kept = "we saw Omar Reyes in 台北", [*range(8), 12]
    np.testing.assert_allclose(model.embed(text).vectors, tagger.embed(text).vectors, atol=1e-5)
    new, old = model.to_torch().head, tagger.to_torch().head
    assert new.linear.weight[kept].equal(old.linear.weight)
    assert new.transitions[kept][:, kept].equal(old.transitions)


def test_a_classifiers_old_labels_keep_their_weights(classifier, no_learning):
    model = seqloom.train("classify", WITH_ART, dev=WITH_ART, init=classifier, **BRIEF | {"epochs": 1})
    assert model.labels == [*classifier.labels, "art"]
    assert model.to_torch().head.weight[:3].equal(classifier.to_torch().head.weight)


def test_a_label_is_added_and_the_summary_shows_before_and_after(command, tagger, models, tmp_path):
    data = samples.write_rows(tmp_path / "rows.jsonl", WITH_DAYS)
    flags = ["--init", models / "tagger", "--epochs", 2, "--set", "learning_rate=0.02", "--threads", 1]
    status, summary, _ = command("train", "tag", data, "--dev", data, "--out", tmp_path / "out", *flags)
    lines = {line.split()[0]: line.split()[1:] for line in summary.splitlines() if line.strip()}
    assert status == 0
    assert lines["DAY"][2:4] == ["100.0", "new"]
    assert lines["PER"][3] == f"{100 * tagger.evaluate(data).labels['PER'].f1:.1f}"


@pytest.mark.parametrize(
    ("task", "rows", "settings", "message"),
    [
        ("classify", WITH_ART, {}, "task is 'tag'"),
        ("tag", WITH_DAYS, {"width": 64}, "has width=24"),
        ("tag", WITH_DAYS, {"layers": 2}, "has layers=1"),
        ("tag", WITH_DAYS, {"encoder": "cnn"}, "has encoder=bilstm"),
        ("tag", samples.part_of_speech_rows(9), {}, "plain tag for each word"),
    ],
)
def test_a_model_keeps_its_shape(tagger, task, rows, settings, message):
    with pytest.raises(InputError, match=message):
        seqloom.train(task, rows, init=tagger, **settings)


def test_a_type_that_the_new_data_never_marks_is_kept(tagger):
    rows = [
        row | {"spans": [span for span in row["spans"] if span["label"] == "PER"]} for row in samples.entity_rows(60, 1)
    ]
    model = seqloom.train("tag", rows, init=tagger, **BRIEF)
    assert model.evaluate(samples.entity_rows(60, 2)).labels["LOC"].f1 > 0.95
