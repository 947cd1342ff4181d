"""Going on from a model whose labels change, with or without its old data."""

import random
from pathlib import Path

import pytest

import seqloom
from seqloom import TrainingWarning
from seqloom.training.soft_targets import SoftTargets
from tests import samples
from tests.labels.conftest import BRIEF, questions

pytestmark = pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")
OLD, NEW = questions(60, seed=1), questions(40, ["travel"], seed=2)


def warnings_of(model):
    return " ".join(model.info()["training"]["warnings"])


def test_a_class_is_added_alone_and_the_old_ones_are_said_to_be_unchecked(intents):
    with pytest.warns(TrainingWarning, match=r"3 of the 3 old labels could not be checked"):
        model = seqloom.train("classify", NEW, init=intents, **BRIEF)
    assert model.labels == ["card", "fee", "loan", "travel"]
    assert model.evaluate(OLD).accuracy > 0.95 < model.evaluate(questions(30, ["travel"], seed=3)).accuracy


def test_an_added_class_is_not_doubted_for_having_fewer_known_words_than_the_old_ones(intents):
    def novel(count, seed):
        numbers = random.Random(seed).sample(range(10**6), count)
        return [{"text": f"foreign cash {n} {n + 10**6} {n + 10**7}", "label": "travel"} for n in numbers]

    model, texts = seqloom.train("classify", novel(40, 0), init=intents, **BRIEF), novel(30, 1)
    assert min(each.score for each in model.predict(texts)) > 0.9
    strange = model.predict("Where is my card? " + " ".join(map(str, range(7000, 7030))))
    assert strange.score < 0.6 < model.predict("Where is my card?").score
    again = seqloom.train("classify", questions(30, seed=4), init=model, relabel={"travel": "abroad"}, **BRIEF)
    assert again.info()["training"]["added_familiarity"] == {
        "abroad": model.info()["training"]["added_familiarity"]["travel"]
    }


def test_a_fall_is_warned_of(intents, monkeypatch):
    monkeypatch.setattr("seqloom.training.run.recalled", lambda *_, **__: SoftTargets())
    model = seqloom.train("classify", NEW, dev=OLD + questions(90, ["travel"], seed=3), init=intents, **BRIEF)
    assert f"The old labels fell from 100.0 to {100 * model.evaluate(OLD).accuracy:.1f}" in warnings_of(model)


def test_the_old_data_is_known_when_it_is_offered(intents, monkeypatch):
    monkeypatch.delattr("seqloom.training.run.recalled")
    model = seqloom.train("classify", questions(150) + NEW, init=intents, **BRIEF)
    assert model.evaluate(OLD + NEW).accuracy == 1
    assert ("could not be checked" in warnings_of(model), "flatters the dev" in warnings_of(model)) == (False, True)


def test_a_model_of_the_first_release_keeps_its_classes():
    old = seqloom.load(Path(__file__).parents[1] / "formats/1/classify")
    rows = [{"text": f"we saw {word} today {n}", "label": "art"} for n, word in enumerate(["opera", "ballet"] * 10)]
    model, test = seqloom.train("classify", rows, init=old, **BRIEF), samples.class_rows(100, seed=1)
    assert model.evaluate(test).accuracy > old.evaluate(test).accuracy - 0.1
    assert model.predict("we saw opera").label == "art"


def test_no_text_is_stored(intents, models):
    stored = b"".join(samples.folder_bytes(models / "intents").values())
    assert not any(word in stored for word in (b"mortgage", b"plastic", b"explain"))


def test_classes_are_renamed_merged_and_retired(intents):
    merged = seqloom.train(
        "classify", NEW, init=intents, relabel={"card": "cards", "fee": "costs", "loan": "costs"}, **BRIEF
    )
    assert [
        each.label for each in merged.predict(["Where is my card?", "Where is my loan?", "Where is this fee?"])
    ] == ["cards", "costs", "costs"]
    retired = seqloom.train("classify", questions(150), init=intents, relabel={"fee": ""}, **BRIEF)
    assert (retired.labels, "retired fee" in warnings_of(retired)) == (["card", "loan"], True)


def test_types_are_renamed_and_retired_as_another_is_added(tagger):
    rows = [
        {"text": f"{row['text']} Monday", "spans": [[len(row["text"]) + 1, len(row["text"]) + 7, "DAY"]]}
        for row in samples.entity_rows(60, 1)
    ]
    model = seqloom.train("tag", rows, init=tagger, relabel={"PER": "NAME", "LOC": ""}, **BRIEF)
    found = model.predict("we saw Omar Reyes in Oslo and Monday").spans
    assert [(span.text, span.label) for span in found] == [("Omar Reyes", "NAME"), ("Monday", "DAY")]


def test_several_labels_that_the_new_data_never_gives_are_kept(multi_labeller):
    rows = [
        {"text": row["text"] + " opera" * (at % 2), "labels": ["art"] * (at % 2)}
        for at, row in enumerate(samples.multi_label_rows(80, 1))
    ]
    model = seqloom.train("classify", rows, init=multi_labeller, **BRIEF)
    assert sorted(model.predict("we saw soup and the opera today").labels) == ["art", "food"]
