import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import seqloom
from seqloom.data.example import Example
from seqloom.training.backbones.choice import best_for
from seqloom.training.loop import Loop
from tests import samples
from tests.backbones.conftest import TINY, TUNED
from tests.distillation.conftest import cache  # noqa: F401

UNSEEN = samples.entity_rows(50, seed=1)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_tuned_tagger_learns_and_reads_a_long_text(tuned_tagger):
    assert tuned_tagger.evaluate(UNSEEN).f1 > 0.9
    text = "😀 we saw Ada in 台北 and the today " * 40
    found = tuned_tagger.predict(text).spans
    assert [(text[span.start : span.end], span.label) for span in found] == [("Ada", "PER"), ("台北", "LOC")] * 40
    assert [each.spans for each in tuned_tagger.predict(["", " "])] == [[], []]


def test_only_a_model_with_a_backbone_is_in_format_2(tuned_tagger, tagger, backbone, models):
    old, new = (Path(models, name, "manifest.json").read_text() for name in ("tagger", "tuned"))
    assert (json.loads(old)["format"], "backbone" in old, "cascade" in old) == (1, False, False)
    assert (json.loads(new)["format"], str(backbone().parent) in new) == (2, False)


def test_it_runs_without_pytorch_or_its_source(tuned_tagger, run, models):
    before = "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'onnx']))"
    printed = run("predict", models / "tuned", "--text", "we saw Ada", before=before).stdout
    assert json.loads(printed) == tuned_tagger.predict("we saw Ada").to_dict()
    assert pickle.loads(pickle.dumps(tuned_tagger)).predict("we saw Ada").to_dict() == json.loads(printed)


def test_an_answer_depends_on_its_document_and_not_on_its_batch(tuned_tagger):
    texts = [row["text"] for row in UNSEEN]
    together = tuned_tagger.embed(texts)
    assert all(np.allclose(each.vectors, tuned_tagger.embed(each.text).vectors, atol=1e-6) for each in together)
    joined = tuned_tagger.embed([{"text": text, "document": "one"} for text in ("we saw", "Ada")])
    assert not np.allclose(joined[1].vectors, tuned_tagger.embed("Ada").vectors, atol=1e-3)
    pooled = tuned_tagger.embed([{"text": text, "document": "one"} for text in ("we saw", "Ada")], pooled=True)
    assert all(
        np.allclose(each.vector, own.vectors.mean(axis=0), atol=1e-5) for each, own in zip(pooled, joined, strict=True)
    )


@pytest.mark.parametrize("encoder", ["bag", "bilstm"])
def test_a_frozen_backbone_is_the_one_that_was_given(backbone, encoder):
    settings = TINY | {"backbone_layers": 2, "int8": False, "epochs": 2}
    model = seqloom.train(
        "tag", samples.entity_rows(300), backbone=backbone(), freeze=True, encoder=encoder, **settings
    )
    assert model.evaluate(UNSEEN).f1 > 0.9
    assert model.to_torch().mix.std() > 0
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(backbone() / "tokenizer.json"))
    with torch.no_grad():
        theirs = transformers.AutoModel.from_pretrained(backbone())(
            torch.tensor([tokenizer.encode("today Ada saw")]), output_hidden_states=True
        )
    np.testing.assert_allclose(
        model.embed("today Ada saw", layer=2).vectors, theirs.hidden_states[2][0, 1:-1], atol=0.05
    )
    with pytest.raises(seqloom.InputError, match=f"up to {2 + (encoder != 'bag')}"):
        model.embed("Ada", layer=9)


def test_classes_and_several_labels(frozen_classifier, backbone):
    assert frozen_classifier.evaluate(samples.class_rows(60, seed=1)).accuracy > 0.9
    assert frozen_classifier.predict("we saw the " * 50 + "soup and bread " * 50).label == "food"
    model = seqloom.train(
        "classify", samples.multi_label_rows(300), backbone=backbone("mpnet"), **TUNED | {"epochs": 4}
    )
    assert model.evaluate(samples.multi_label_rows(60, seed=1)).micro_f1 > 0.85


def test_a_tag_for_each_word_with_pieces_that_tokens_share(backbone):
    model = seqloom.train("tag", samples.part_of_speech_rows(200), backbone=backbone("xlm-roberta"), **TUNED)
    assert model.predict({"tokens": ["the", "學校", "do", "n't"]}).tags == ["DET", "NOUN", "VERB", "PART"]


def test_going_on_with_a_new_label(tuned_tagger):
    rows = samples.entity_rows(60) + [{"text": "we saw 42", "spans": [[7, 9, "NUM"]]}] * 30
    model = seqloom.train("tag", rows, init=tuned_tagger, epochs=1, learning_rate=0.02, threads=1, quiet=True)
    assert [span.label for span in model.predict("Ada saw 42").spans][:1] == ["PER"]
    assert (model.labels, model.info()["backbone"]) == (["LOC", "PER", "NUM"], tuned_tagger.info()["backbone"])
    with pytest.raises(seqloom.InputError, match="freeze=False, and keeps it"):
        seqloom.train("tag", rows, init=tuned_tagger, freeze=True)


def test_a_stopped_run_gives_the_same_model(backbone, monkeypatch):
    monkeypatch.setattr("seqloom.training.loop.LEAST_STEPS", 5)
    rows = [row | {"document": str(at // 5)} for at, row in enumerate(samples.entity_rows(40))]
    settings, step = TUNED | {"backbone": backbone()}, Loop._step
    whole = seqloom.train("tag", rows, **settings)

    def stopping(loop, *given, **named):
        if loop.progress.history:
            raise KeyboardInterrupt
        step(loop, *given, **named)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Loop, "_step", stopping)
        seqloom.train("tag", rows, out="model", **settings)
    assert seqloom.train("tag", rows, out="model", resume=True, **settings).info() == whole.info()


def test_int8_is_refused_where_it_costs_too_much(backbone, monkeypatch):
    monkeypatch.setattr("seqloom.training.graphs.builder._LARGEST_CODE", 0.51)
    model = seqloom.train("tag", samples.entity_rows(200), backbone=backbone(), **TUNED)
    assert (model.info()["settings"]["int8"], model.info()["training"]["int8_refused"] > 0.2) == (False, True)
    assert model.evaluate(UNSEEN).f1 > 0.9
    monkeypatch.setattr("seqloom.training.graphs.builder._LARGEST_CODE", 63)
    assert seqloom.quantize(model, out="rounded").evaluate(UNSEEN).f1 > 0.9


def test_it_teaches_redacts_and_is_explained(tuned_tagger):
    texts = [{"text": row["text"]} for row in samples.entity_rows(200, seed=2)]
    student = seqloom.train("tag", teacher=tuned_tagger, unlabelled=texts, dev=UNSEEN, **samples.QUICK | {"epochs": 1})
    assert student.evaluate(UNSEEN).f1 > 0.8
    assert (
        seqloom.Redactor(model=tuned_tagger, builtin=False).redact("we saw Ada today").text == "we saw [PERSON_1] today"
    )
    numbers = seqloom.explain(tuned_tagger, ["we saw Ada today", "Ada went"]).to_dict()
    assert np.argmax(numbers["prediction"]["bearing"][0]) == 2
    assert np.shape(numbers["backbone"]["attention"]) == (3, 4, 4)
    assert (np.sum(numbers["backbone"]["attention"], axis=2) < 1).all()


def test_it_is_compared_with_others(backbone):
    candidates = [{"encoder": "bag", "vectors": "none"}, {"name": "large", "backbone": backbone(), "epochs": 1}]
    comparison = seqloom.compare("classify", samples.class_rows(100), candidates=candidates, epochs=1, **TINY)
    assert {each["name"] for each in comparison.candidates} == {"bag vectors=none", "large"}


@pytest.mark.parametrize(
    ("task", "text", "count", "chosen"),
    [
        ("tag", "Ada went home", 10, "roberta-base"),
        ("tag", "Ada went home", 50_000, "MiniLM"),
        ("classify", "我們今天去學校看了一部很好的 movie", 10, "chinese"),
        ("classify", "我們去 see a film", 10, "multilingual"),
    ],
)
def test_best_goes_by_the_language_and_the_amount(task, text, count, chosen):
    assert chosen in best_for(task, [Example(text)] * count, is_frozen=False)["backbone"]


def test_best_says_what_it_will_cost_and_gives_way_to_settings(backbone, monkeypatch, command):
    monkeypatch.setattr(
        "seqloom.training.tasks.pretrained.best_for", lambda *_, **__: {"backbone": str(backbone()), "epochs": 9}
    )
    samples.write_rows(Path("a.jsonl"), samples.class_rows(60))
    status, _, said = command(
        "train", "classify", "a.jsonl", "--preset=best", "--epochs=1", "--out=model", "--threads=1"
    )
    assert (status, "Training will take about" in said, len(seqloom.load("model").history)) == (0, True, 1)
    assert "bert, 3 layers, 16 wide" in command("info", "model")[1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"backbone_layers": 4}, "has only 3"),
        ({"window": 400}, "reads 198 pieces at most"),
        ({"vectors": "auto"}, "brings vectors of its own"),
        ({"backbone": "./missing"}, "no such file or folder"),
        ({"backbone": "."}, "cannot be a backbone"),
        ({"backbone": "none", "backbone_layers": 2}, "is for a backbone"),
    ],
)
def test_what_is_refused(backbone, settings, message):
    Path("config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.train("tag", UNSEEN, **{"backbone": backbone(), "quiet": True} | settings)
