"""What teachers say, in our tokens and tags."""

import itertools
import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from transformers.utils.import_utils import is_env_variable_true

import seqloom
from seqloom.data.example import Example
from seqloom.runtime.model import engine_of
from seqloom.text.tagset import TagSet
from seqloom.training.distillation.alignment import Scheme, with_words
from seqloom.training.distillation.cache import cached_scores
from seqloom.training.distillation.ensemble import TeacherEnsemble
from seqloom.training.distillation.hub import HubTagger, HubTeacher
from seqloom.training.distillation.labels import Renaming
from seqloom.training.distillation.own import OwnTeacher
from seqloom.training.distillation.transformer import Transformer
from seqloom.training.progress import Silence
from tests import samples


def opened(folder, task):
    transformer = Transformer(str(folder), task)
    transformer.load()
    return (HubTagger if task == "tag" else HubTeacher)(transformer, torch.device("cpu"))


def answers(teachers, texts, task="tag", labels=("LOC", "PER"), changes=None):
    panel = TeacherEnsemble(teachers, Renaming(changes or {}), list(labels), task, Silence())
    found = panel.label(list(map(Example, texts)), until=1e9, title="")
    return [found[index] for index in range(len(texts))]


def named(example):
    return [(example.text[start:end], label) for start, end, label in example.spans]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("B-X I-X B-X O B-Y I-Y I-Y", [("X", 2), ("X", 1), None, ("Y", 3)]),
        ("I-X I-X B-X O I-Y I-Y I-Y", [("X", 2), ("X", 1), None, ("Y", 3)]),
        ("B-X E-X S-X O B-Y M-Y E-Y", [("X", 2), ("X", 1), None, ("Y", 3)]),
        ("B-X L-X U-X O B-Y I-Y L-Y", [("X", 2), ("X", 1), None, ("Y", 3)]),
        ("X X Y O Y", [("X", 2), ("Y", 1), None, ("Y", 1)]),
        ("X X Y", [("X", 1), ("X", 1), ("Y", 1)]),
    ],
)
def test_every_scheme_becomes_our_tags(written, expected):
    written = written.split()
    names = sorted(set(written))
    certain = np.eye(len(names), dtype=np.float32)[[names.index(tag) for tag in written]]
    found = Scheme(names).to_our_tags(certain, np.zeros(len(written), bool), np.array([0, len(written)]))
    tagset = TagSet(["X", "Y"], per_word="O" not in written)
    tags = itertools.chain.from_iterable(tagset.encode(*span) if span else [tagset.outside] for span in expected)
    assert (found == np.eye(tagset.size)[list(tags)]).all()


@pytest.mark.parametrize("seed", range(5))
def test_soft_scores_keep_each_type_s_probability_and_no_span_crosses_texts(seed):
    theirs = np.random.default_rng(seed).dirichlet(np.ones(5), size=9).astype(np.float32)
    ours = Scheme(["O", "B-X", "I-X", "B-Y", "I-Y"]).to_our_tags(theirs, np.zeros(9, bool), np.array([0, 4, 4, 9]))
    by_role = ours[:, :8].reshape(9, 2, 4)
    np.testing.assert_allclose(by_role.sum(axis=2), theirs[:, 1:].reshape(9, 2, 2).sum(axis=2), atol=1e-6)
    np.testing.assert_allclose(by_role[:-1, :, :2].sum(axis=2), by_role[1:, :, 1:3].sum(axis=2), atol=1e-6)
    assert not by_role[[3, 8], :, :2].any()


def test_raw_text_gets_a_corpus_s_words():
    text = "Mr. Jean-Luc of Acme Corp. paid 1,000 - in the U.S., then left Paris. 台北-AT&T isn't."
    words = "Mr. Jean-Luc of Acme Corp. paid 1,000 - in the U.S. , then left Paris . 台 北 - AT&T isn't ."
    assert with_words(Example(text)).word_strings() == words.split()


def test_a_word_s_first_piece_answers_for_it_wherever_it_stands_in_a_long_text(hub_tagger):
    sentence = "we saw Omar Reyes in Oslo and 王小明 in the U.S. today Oslo-Oslo went 台北 \u200b \ud800 "
    expected = [("Omar Reyes", "PER"), ("Oslo", "LOC"), ("王小明", "PER"), ("U.S.", "LOC"), ("Oslo-Oslo", "LOC")]
    expected.append(("台北", "LOC"))
    short, long, blank, unread = answers([opened(hub_tagger, "tag")], [sentence, sentence * 9, "", "\u200b"])
    assert (named(short), named(long), named(blank), named(unread)) == (expected, expected * 9, [], [])


def test_batched_scores_are_those_of_transformers_on_each_text_alone(hub_classifier):
    texts = [row["text"] for row in samples.class_rows(20)]
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub_classifier)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(hub_classifier)
    expected = [model(**tokenizer(text, return_tensors="pt")).logits.softmax(dim=1).tolist()[0] for text in texts]
    np.testing.assert_allclose(opened(hub_classifier, "classify").score(list(map(Example, texts))), expected, atol=1e-5)


def test_our_own_models_teach_what_they_predict(tagger, classifier):
    texts = [row["text"] for row in samples.entity_rows(30, seed=4, length=30)]
    taught = answers([OwnTeacher(engine_of(tagger).folder.path, "tag", threads=1)], texts)
    assert list(map(named, taught)) == [[(s.text, s.label) for s in each.spans] for each in tagger.predict(texts)]
    teacher = OwnTeacher(engine_of(classifier).folder.path, "classify", threads=1)
    for example, result in zip(
        answers([teacher], texts, "classify", classifier.labels), classifier.predict(texts), strict=True
    ):
        np.testing.assert_allclose(example.soft[0], [result.scores[label] for label in classifier.labels], atol=2e-3)


def test_several_teachers_are_averaged(hub_tagger, tagger):
    teachers, texts = (
        [opened(hub_tagger, "tag"), OwnTeacher(engine_of(tagger).folder.path, "tag", threads=1)],
        ["Zed in Oslo"],
    )
    [[first], [second], [both]] = (answers(some, texts) for some in (teachers[:1], teachers[1:], teachers))
    np.testing.assert_allclose(both.soft, (first.soft + second.soft) / 2, atol=1e-3)


def test_labels_are_renamed_merged_or_dropped(hub_tagger):
    def found(labels, changes):
        return named(answers([opened(hub_tagger, "tag")], ["Ada in Oslo"], labels=labels, changes=changes)[0])

    assert found(["per", "place"], {"LOC": "place"}) == [("Ada", "per"), ("Oslo", "place")]
    assert found(["NAME"], {"LOC": "NAME", "PER": "NAME"}) == [("Ada", "NAME"), ("Oslo", "NAME")]
    assert found(["DRUG", "PER"], {"LOC": "", "": ["DRUG"]}) == [("Ada", "PER")]
    with pytest.raises(seqloom.InputError, match=r"teacher has: LOC, PER\. The data has: GPE, PERSON\..*'PER=PERSON'"):
        found(["GPE", "PERSON"], {})
    with pytest.raises(seqloom.InputError, match="`teacher_labels` '=DRUG'"):
        found(["DRUG", "LOC", "PER"], {})


def test_the_cache_pays_once_remembers_the_cost_and_holds_no_text(hub_tagger, cache):
    teacher, examples = opened(hub_tagger, "tag"), [Example("Ada in Oslo"), Example("Confidential Zed")]
    first, cost, paid = cached_scores(teacher, examples)
    teacher.score = None
    again, remembered, unpaid = cached_scores(teacher, examples[::-1])
    assert (cost, remembered, unpaid) == (pytest.approx(paid), pytest.approx(cost), 0)
    assert [each.tolist() for each in again[::-1]] == [each.tolist() for each in first]
    [file] = cache.rglob("*.sqlite")
    assert b"Confidential" not in file.read_bytes()
    file.write_bytes(b"damaged" * 100)
    with pytest.raises(seqloom.InputError, match="delete the file"):
        cached_scores(teacher, examples)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"architectures": ["BertForSequenceClassification"], "id2label": {"0": "score"}}, "one number for each text"),
        ({"architectures": ["BertForSequenceClassification"]}, "its weights lack .* would be random"),
    ],
)
def test_a_teacher_with_one_logit_or_no_head_is_refused(hub_encoder, tmp_path, change, cause):
    folder = shutil.copytree(hub_encoder, tmp_path / "teacher")
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
    with pytest.raises(seqloom.InputError, match=cause):
        opened(folder, "classify")


def test_a_teacher_asks_for_no_conversion_and_names_a_gate(monkeypatch):
    def gated(*_, **__):
        assert is_env_variable_true("DISABLE_SAFETENSORS_CONVERSION")
        refusal = GatedRepoError.__new__(GatedRepoError)
        raise OSError("You are trying to access a gated repo.") from refusal

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", gated)
    with pytest.raises(seqloom.InputError, match="grants access on request"):
        opened("clinic/gated", "tag")
    with pytest.raises(seqloom.InputError, match="no such folder"):
        opened("./clinic/gated", "tag")
