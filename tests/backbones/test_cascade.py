import pickle
from pathlib import Path

import numpy as np
import pytest

import seqloom
from seqloom.data.example import Example
from seqloom.runtime.engines.tagger import Tagger
from seqloom.runtime.model import engine_of
from tests import samples

DEV = samples.entity_rows(80, seed=1)
TEXTS = [row["text"] for row in samples.entity_rows(40, seed=2)]


@pytest.fixture(scope="module")
def weak_tagger():
    """It has never seen Oslo, and has its labels in another order than the large one."""
    people = [row | {"spans": [each for each in row["spans"] if each["label"] == "PER"]} for row in DEV[:30]]
    first = seqloom.train("tag", people, **samples.QUICK | {"epochs": 1})
    rows = [row for row in samples.entity_rows(200) if "Oslo" not in row["text"]]
    return seqloom.train("tag", rows, init=first, epochs=2, learning_rate=0.02, batch_tokens=150, threads=1, quiet=True)


@pytest.fixture(scope="module")
def both(weak_tagger, tuned_tagger, models):
    return seqloom.cascade(weak_tagger, tuned_tagger, dev=DEV, out=models / "both")


def spans(results):
    return [[(span.start, span.end, span.label) for span in each.spans] for each in results]


def test_it_does_as_well_as_the_large_one_with_less_of_its_work(both, weak_tagger, tuned_tagger):
    curve, small, large = both.info()["training"]["curve"], weak_tagger.evaluate(DEV).f1, tuned_tagger.evaluate(DEV).f1
    assert weak_tagger.labels != tuned_tagger.labels
    assert small < large <= both.evaluate(DEV).f1 == max(point["score"] for point in curve)
    assert (curve[0]["passed"], curve[0]["score"], curve[-1]["passed"]) == (0, pytest.approx(small, abs=0.02), 1)
    assert both.evaluate(samples.entity_rows(200, seed=3)).calibration_error < 0.1


def test_an_answer_does_not_depend_on_its_batch(both):
    together, alone = both.predict(TEXTS), [both.predict(text) for text in TEXTS]
    assert spans(together) == spans(alone)
    np.testing.assert_allclose(
        *([span.score for each in own for span in each.spans] for own in (together, alone)), atol=1e-5
    )


def test_only_the_doubted_sentences_of_a_long_text_are_passed_on(both, monkeypatch):
    cascade, asked, scored = engine_of(both), [], Tagger.scored
    sentences = ["we saw Ada today", "the Oslo and 42 went", "we saw 台北 today", "in the today", "and Omar Reyes went"]
    text = "\n".join(sentences)
    doubts = cascade.first_reading([Example(text)])[1].doubts
    monkeypatch.setattr(cascade, "bar", np.median(doubts))
    monkeypatch.setattr(
        cascade.large, "scored", lambda examples: asked.extend(examples) or scored(cascade.large, examples)
    )
    assert {"Ada", "台北", "Omar Reyes"} <= {span.text for span in both.predict(text).spans}
    assert [each.text for each in asked] == [sentences[at] for at in sorted(np.argsort(doubts)[-2:])]


def test_it_is_used_as_any_model_is(both, tuned_tagger, tmp_path, command):
    both.save(tmp_path / "copy")
    for each in (seqloom.load(tmp_path / "copy"), pickle.loads(pickle.dumps(both))):
        assert spans(each.predict([*TEXTS, ""])) == [*spans(both.predict(TEXTS)), []]
    assert both.predict({"tokens": ["we", "saw", "Oslo"]}).tags == ["O", "O", "B-LOC"]
    assert np.array_equal(both.embed("we saw", layer=1).vectors, tuned_tagger.embed("we saw", layer=1).vectors)
    assert seqloom.Redactor(model=both, builtin=False).redact("we saw Oslo today").text == "we saw [GPE_1] today"
    assert "“Oslo” as LOC" in seqloom.explain(both, "we saw Oslo today").summary
    assert "of dev on to its large model" in " ".join(command("info", tmp_path / "copy")[1].split())
    (tmp_path / "copy/large/backbone.onnx").write_bytes(b"cut")
    with pytest.raises(seqloom.InputError, match="damaged"):
        seqloom.load(tmp_path / "copy")


def test_classifiers_from_the_command(command, classifier, frozen_classifier, tmp_path):
    dev = samples.write_rows(tmp_path / "dev.jsonl", samples.class_rows(60, seed=1))
    words = [
        "cascade",
        *(engine_of(each).folder.path for each in (classifier, frozen_classifier)),
        "--dev",
        dev,
        "--out",
        tmp_path / "both",
    ]
    status, _, said = command(*words, "--min-speed=1e9")
    assert (status, "even the small model alone" in said, Path(tmp_path, "both").exists()) == (2, True, False)
    status, printed, _ = command(*words)
    assert (status, printed.count("chosen\n") + printed.count("chosen "), "100%" in printed) == (0, 2, True)
    result = seqloom.load(tmp_path / "both").predict("we saw soup")
    assert (result.label, sum(result.scores.values())) == ("food", pytest.approx(1, abs=1e-4))


def test_several_labels(multi_labeller, tmp_path):
    model = seqloom.cascade(
        multi_labeller, multi_labeller, dev=samples.multi_label_rows(40, seed=1), out=tmp_path / "both"
    )
    assert set(model.predict("we saw soup and tennis").labels) == {"food", "sport"}


def test_what_cannot_be_joined(tagger, word_tagger, classifier, both, tmp_path):
    for other, message in (
        (classifier, "another kind of answer"),
        (word_tagger, "another kind"),
        (both, "this is not one"),
    ):
        with pytest.raises(seqloom.InputError, match=message):
            seqloom.cascade(tagger, other, dev=DEV, out=tmp_path / "no")
    with pytest.raises(seqloom.InputError, match="a cascade cannot be trained"):
        seqloom.train("tag", DEV, init=both)
