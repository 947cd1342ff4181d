"""Whole runs with a teacher."""

import itertools
import json
from types import SimpleNamespace

import pytest

import seqloom
from seqloom.data.example import Example
from seqloom.io.findings import Findings
from seqloom.io.reading import Reading
from seqloom.training.distillation import cache, distiller, hub
from seqloom.training.distillation import ensemble as panel
from seqloom.training.distillation.labels import Renaming
from seqloom.training.distillation.pool import make_pool, read_unlabelled
from seqloom.training.loop import Loop
from tests import samples

SMALL = samples.TINY | {"encoder": "ffn", "epochs": 2}


def texts_of(rows):
    return [{"text": row["text"]} for row in rows]


def without(rows, *words):
    return [row for row in rows if not any(word in row["text"] for word in words)]


def spans(model, text):
    return [(span.text, span.label) for span in model.predict(text).spans]


@pytest.fixture
def asked(monkeypatch):
    """The texts that a Hugging Face tagger scores. Each call takes it a second, by the clock that the cache reads."""
    texts, score = [], hub.HubTagger.score
    monkeypatch.setattr(hub.HubTagger, "prepare", lambda *_: None)
    monkeypatch.setattr(
        hub.HubTagger, "score", lambda self, some: texts.extend(e.text for e in some) or score(self, some)
    )
    monkeypatch.setattr(cache, "time", SimpleNamespace(perf_counter=itertools.count().__next__))
    monkeypatch.setattr(panel, "_ROUND_CHARACTERS", 400)
    return texts


def test_the_command_teaches_names_that_the_labels_lack_and_compares_the_two(command, hub_tagger, tmp_path):
    data = samples.write_rows(tmp_path / "train.jsonl", without(samples.entity_rows(300), "Oslo", "Ada"))
    news = tmp_path / "news.txt"
    news.write_text("\n".join(row["text"] for row in samples.entity_rows(400, seed=1)), encoding="utf-8")
    settings = [f"--set={name}={SMALL[name]}" for name in ("encoder", "vectors", "width", "epochs", "learning_rate")]
    status, printed, _ = command(
        "train", "tag", data, "--teacher", hub_tagger, "--unlabelled", news, "--out", tmp_path / "ner", *settings
    )
    assert status == 0
    [header, _, theirs, ours] = printed[printed.index("\non ") + 1 :].splitlines()[:4]
    assert header.split()[-5:] == ["F1", "texts", "a", "second", "MB"]
    assert (theirs.split()[:2], ours.split()[:2]) == (["ner", "100.00"], ["this", "model"])
    model = seqloom.load(tmp_path / "ner")
    assert spans(model, "we Ada in Oslo") == [("Ada", "PER"), ("Oslo", "LOC")]
    assert str(tmp_path.parent) not in json.dumps(model.info())


@pytest.mark.parametrize(("much", "dropouts"), [(100, [0.3, 0.25]), (10**6, [0.3, 0.4])])
def test_much_teaching_lowers_the_dropouts_that_were_not_given(much, dropouts, tagger, models, monkeypatch):
    monkeypatch.setattr(distiller, "_MUCH_TEACHING", much)
    monkeypatch.setattr("seqloom.training.tasks.labelled._LEAST_TAUGHT_BATCHES", 8)
    teaching = {"teacher": models / "tagger", "unlabelled": texts_of(samples.entity_rows(40, seed=1))}
    model = seqloom.train("tag", samples.entity_rows(60), **teaching, **SMALL | {"epochs": 1, "dropout": 0.3})
    assert [model.info()["settings"][name] for name in ("dropout", "word_dropout")] == dropouts


def test_a_ready_teacher_needs_no_labels(hub_classifier):
    with pytest.warns(seqloom.TrainingWarning, match="agreement with the teacher"):
        model = seqloom.train(
            "classify",
            teacher=hub_classifier,
            unlabelled=texts_of(samples.class_rows(300)),
            teacher_labels={"FOOD": "food", "SPORT": "sport", "LABEL_2": "01"},
            **samples.QUICK,
        )
    assert model.labels == ["01", "food", "sport"]
    assert model.evaluate(samples.class_rows(100, seed=9)).accuracy > 0.95


@pytest.mark.slow
def test_the_budget_goes_to_doubtful_texts_and_a_stopped_run_pays_once(hub_tagger, asked, tmp_path, monkeypatch):
    labelled, dev = without(samples.entity_rows(300), "Oslo", "Ada"), samples.entity_rows(8, seed=2)
    pool = texts_of(samples.entity_rows(1500, seed=1, length=3) + dev)
    options = {
        "dev": dev,
        "teacher": hub_tagger,
        "unlabelled": pool,
        "budget": 6 / 60,
        "out": tmp_path / "ner",
        **SMALL,
    }
    monkeypatch.setattr(panel, "_BLOCK_TEXTS", 20)
    save = Loop._save

    def stop(loop):
        save(loop)
        if loop.task.is_taught.any():
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "_save", stop)
        seqloom.train("tag", labelled, **options)
    paid = list(asked)
    record = seqloom.train("tag", labelled, resume=True, **options).info()["training"]["distillation"]
    assert asked == paid
    assert len(paid) == len(set(paid)) == record["dev_texts"] + record["texts"]
    assert record["minutes"] == pytest.approx(0.1, abs=0.02)

    def share_new(texts):
        return sum("Oslo" in text or "Ada" in text for text in texts) / len(texts)

    assert share_new(paid[record["dev_texts"] :]) > 2 * share_new([row["text"] for row in pool])


def test_a_type_that_the_teacher_lacks_is_not_unlearned(hub_tagger):
    model = seqloom.train(
        "tag",
        samples.entity_rows(60),
        teacher=hub_tagger,
        unlabelled=texts_of(samples.entity_rows(1500, seed=1)),
        teacher_labels={"LOC": "", "": "LOC"},
        **SMALL,
    )
    assert model.evaluate(samples.entity_rows(100, seed=9)).labels["LOC"].recall > 0.9


@pytest.mark.parametrize(
    ("task", "rows"),
    [
        ("tag", samples.entity_rows(150, length=12)),
        ("tag", samples.part_of_speech_rows(100)),
        ("classify", samples.multi_label_rows(150)),
    ],
)
@pytest.mark.slow
def test_a_plain_encoder_is_fitted_on_its_top_layers_and_labels_variations(hub_encoder, task, rows, cache, monkeypatch):
    from safetensors import safe_open

    monkeypatch.setattr("seqloom.training.distillation.fitting._RATES", {"cpu": 0.02})
    monkeypatch.setattr("seqloom.training.distillation.fitting._HEAD_RATE", 0.02)
    if "tokens" in rows[0]:  # the tiny vocabulary has these words
        words = {"DET": "the", "NOUN": "Oslo", "VERB": "saw", "PART": "and"}
        rows = [row | {"tokens": [words[tag] for tag in row["tags"]]} for row in rows]
    model = seqloom.train(task, rows, teacher=hub_encoder, **SMALL)
    record = model.info()["training"]["distillation"]
    assert min(record["teacher"]["score"], record["student"]["score"]) > 0.7
    assert record["texts"] > len(rows)
    [fitted] = cache.rglob("fitted-*")
    with safe_open(fitted, framework="np") as file:
        assert {name.split(".")[3] for name in file.keys() if "layer." in name} == {"1", "2"}  # noqa: SIM118
        assert not any("embeddings" in name for name in file.keys())  # noqa: SIM118


def test_a_mapping_for_a_ready_teacher_leaves_a_fitted_one_alone():
    renaming, ours = Renaming({"LOC": "GPE"}), ["GPE", "LOC"]
    assert renaming.names(SimpleNamespace(labels=["LOC"], seconds_to_fit=0.0), ours) == ["GPE"]
    assert renaming.names(SimpleNamespace(labels=ours, seconds_to_fit=2.5), ours) == ours


def test_unlabelled_text_is_cut_into_sentences_without_repeats_or_dev_texts():
    rows = [
        {"text": "Mr. Li left the U.S. Army. He came back! 你好。「再見！」好"},
        {"text": "he CAME  back!\n\nDev one"},
    ]
    texts = read_unlabelled(rows, Reading(), Findings(), by_sentence=True)
    pool = make_pool(texts, known=[Example("dev ONE")], real_spacing=True)
    expected = {"Mr. Li left the U.S. Army.", "he CAME  back!", "He came back! 你好。", "「再見！」", "好"}
    assert {example.text for example in pool} == expected


def test_what_cannot_work_is_refused_before_the_teacher_begins(
    hub_tagger, hub_encoder, classifier, word_tagger, asked, cache
):
    rows, text = samples.entity_rows(30), [{"text": "Ada went"}]
    for task, data, options, message in [
        ("tag", None, {}, "nothing to train on"),
        ("tag", rows, {"budget": 3}, "`budget`: this is for learning from a teacher"),
        ("tag", rows, {"teacher": hub_tagger, "budget": 0}, "above 0"),
        ("lm", rows, {"teacher": hub_tagger}, "learns from the text itself"),
        ("tag", None, {"teacher": hub_tagger}, "no text to ask it about"),
        ("tag", None, {"teacher": hub_encoder, "unlabelled": text}, "must first be fitted"),
        ("tag", rows, {"teacher": "no-such/model"}, "cannot load it"),
        ("tag", rows, {"teacher": classifier}, "task is 'classify'"),
        ("classify", samples.class_rows(30), {"teacher": hub_tagger}, "task is 'tag'"),
        ("tag", rows, {"teacher": word_tagger}, "a tag for each word"),
        ("tag", rows, {"teacher": hub_tagger, "teacher_labels": {"GPE": "LOC"}}, "no label 'GPE'.*LOC, PER"),
        ("tag", rows, {"teacher": hub_tagger, "unlabelled": texts_of(rows)}, "every text in it is in the labelled"),
        ("tag", rows, {"teacher": hub_tagger, "unlabelled": [{"text": " "}]}, "empty"),
        ("tag", rows, {"teacher": [hub_encoder, word_tagger]}, "a tag for each word"),
        ("tag", rows, {"teacher": [hub_encoder, hub_tagger], "teacher_labels": {"LOC": "GPE"}}, "ner: its labels do"),
        ("tag", rows, {"teacher": hub_encoder, "teacher_labels": {"GPE": "LOC"}}, "learns your own labels"),
    ]:
        with pytest.raises(seqloom.InputError, match=message):
            seqloom.train(task, data, **options, **samples.QUICK)
    assert not asked
    assert not list(cache.rglob("fitted-*"))
