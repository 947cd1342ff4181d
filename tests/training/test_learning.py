"""What is learned from small, skewed, long and partly labelled data, and what is refused."""

import pytest

import seqloom
from seqloom import InputError, TrainingWarning
from tests import samples
from tests.samples import QUICK, TINY

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")


def test_fifty_rows_and_a_class_of_one_are_enough_with_default_settings():
    rows = [*samples.class_rows(49), {"text": "quokka", "label": "rare"}]
    model = seqloom.train("classify", rows, vectors="none", threads=1, quiet=True)
    assert model.evaluate(samples.class_rows(100, seed=1)).accuracy > 0.9
    assert model.predict("quokka").label == "rare"


def test_skew_is_warned_of_and_class_weights_undo_it():
    rows = [{"text": "the same", "label": label} for label in "a" * 45 + "b" * 5]
    with pytest.warns(TrainingWarning, match=r"majority class: always answering 'a' scores 90\.0%"):
        plain = seqloom.train("classify", rows, dev=rows, **QUICK)
    with pytest.warns(TrainingWarning) as caught:
        seqloom.train("classify", rows, dev=rows, init=plain, epochs=1, threads=1, quiet=True)
    assert any("majority class" in str(each.message) for each in caught)
    balanced = seqloom.train("classify", rows, dev=rows, class_weights="balanced", **QUICK)
    assert plain.predict("the same").scores["b"] == pytest.approx(0.1, abs=0.05)
    assert balanced.predict("the same").scores["b"] == pytest.approx(0.5, abs=0.1)


def test_the_network_alone_learns_from_the_far_end_of_long_texts_unless_they_are_truncated():
    rows = [row | {"text": "the " * 50 + row["text"]} for row in samples.class_rows(60)]
    whole = seqloom.train("classify", rows, ngrams=False, **TINY | {"batch_tokens": 400})
    assert whole.evaluate(rows).accuracy > 0.9
    dropped = sum(
        len(row["text"].replace("我們", "我 們").split()) - 50 + ("餃" in row["text"] or "籃" in row["text"])
        for row in rows
    )
    with pytest.warns(TrainingWarning, match=f"dropped {dropped} tokens from 60 texts"):
        cut = seqloom.train("classify", rows, dev=rows, truncate=50, **QUICK | {"epochs": 1})
    assert cut.evaluate(rows).accuracy < 0.6


def test_long_texts_that_annotate_only_some_types_do_not_teach_that_others_are_absent(capsys):
    rows = samples.entity_rows(40, length=60)
    for number, row in enumerate(rows):
        kind = "LOC" if number % 4 else "PER"
        row |= {"spans": [span for span in row["spans"] if span["label"] == kind], "annotated": [kind]}
    rows.append({"text": "we Oslo", "spans": [[3, 5, "LOC"], [3, 4, "PER"]]})
    model = seqloom.train("tag", rows, dev=samples.entity_rows(30, seed=1), layers=1, **TINY)
    assert model.evaluate(samples.entity_rows(50, seed=2)).labels["PER"].recall > 0.9
    messages = capsys.readouterr().err
    assert "cut a word or number: 1, at row 41" in messages
    assert "overlap a longer one: 1, at row 41" in messages


def test_two_rows_train_with_a_warning():
    with pytest.warns(TrainingWarning, match="too little data"):
        model = seqloom.train("classify", [{"text": "yes", "label": 1}, {"text": "no", "label": 0}], **QUICK)
    assert model.predict("yes").label == "1"


@pytest.mark.parametrize(
    ("task", "rows", "message"),
    [
        ("classify", [], "empty"),
        ("classify", [{"text": "a", "label": "x"}, {"text": "b", "label": "x"}], "only one class"),
        ("tag", [{"text": "a", "spans": []}], "no entities"),
        ("tag", [{"tokens": ["a"], "tags": ["O"]}], "no entities"),
        ("tag", [{"tokens": ["a", "b"], "tags": ["N", "N"]}], "only one class"),
        ("tag", [{"tokens": ["a"], "tags": [f"T{number}"]} for number in range(400)], "400 different labels"),
        ("tagg", [], "Did you mean 'tag'"),
    ],
)
def test_data_that_teaches_nothing_is_refused(task, rows, message):
    with pytest.raises(InputError, match=message):
        seqloom.train(task, rows, **TINY)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"widht": 3}, "Did you mean 'width'"),
        ({"head": "cfr"}, "Did you mean 'crf'"),
        ({"layers": "two"}, "a whole number"),
        ({"layers": 1.5}, "a whole number"),
        ({"dropout": 1}, "below 1"),
        ({"learning_rate": "nan"}, "a number"),
        ({"window": 8, "margin": 4}, "no middle"),
        ({"class_weights": "balanced"}, "for 'classify'"),
        ({"threads": 0}, "`threads`"),
        ({"device": "tpu"}, "not a device"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        seqloom.train("tag", samples.entity_rows(5), **settings)
