"""Public files against the counts that are published with them."""

import pytest

from seqloom.io.reading import Reading
from seqloom.reports.check import survey


def report_on(folder, task, file, dev=None, **reading):
    report = survey(task, folder / file, dev and folder / dev, Reading(**reading), vectors=None)
    return report | {"found": {finding["kind"]: finding["count"] for finding in report["findings"]}}


@pytest.mark.parametrize(
    ("file", "examples", "types", "scheme", "oddities"),
    [
        ("conll2003/dev.txt", 3250, 4, "IOB1", {}),
        ("resume-zh/test.bmes", 477, 8, "BMES", {}),
        ("wikigold/train.conll", 1696, 4, "IO", {}),
        ("wnut17/train.conll", 3394, 6, "BIO", {}),
        ("btc/dev.conll", 2001, 3, "BIO", {"blank_word": 4}),
        ("crossner/train.txt", 700, 39, "BIO", {}),
        ("uner-zh-gsd/dev.iob2", 500, 3, "BIO", {}),
        ("uner-en-ewt/train.iob2", 12543, 5, "BIO", {"outside_as_type": 540}),
        ("gum-open/train.conllu.gz", 3707, 17, "per-word", {}),
    ],
)
@pytest.mark.slow
def test_tagging_corpora(corpora, file, examples, types, scheme, oddities):
    report = report_on(corpora, "tag", file)
    assert (report["examples"], len(report["labels"]), report["files"][0]["scheme"]) == (examples, types, scheme)
    assert oddities.items() <= report["found"].items()


@pytest.mark.parametrize(
    ("file", "examples", "labels", "oddities"),
    [
        ("banking77/train.csv", 10003, 77, {"sorted": 1}),
        ("chnsenticorp-hotel/train.csv", 7766, 2, {"sorted": 1, "empty_text": 1}),
        ("waimai-10k/train.csv", 11987, 2, {"sorted": 1}),
        ("ag-news/test.csv", 7600, 4, {}),
        ("thucnews-titles/test.txt", 10000, 10, {"sorted": 1}),
        ("tnews/dev.json", 10000, 15, {}),
    ],
)
@pytest.mark.slow
def test_classification_corpora(corpora, file, examples, labels, oddities):
    report = report_on(corpora, "classify", file)
    assert (report["examples"], len(report["labels"])) == (examples, labels)
    assert oddities.items() <= report["found"].items()


@pytest.mark.slow
def test_texts_that_are_in_train_too(corpora):
    assert report_on(corpora / "crossner", "tag", "train.txt", "test.txt")["found"]["shared_text"] == 8
    assert report_on(corpora / "tnews", "classify", "train.json.gz", "dev.json")["found"]["shared_text"] == 1099


@pytest.mark.slow
def test_stray_types_can_be_dropped(corpora):
    report = report_on(corpora / "uner-en-ewt", "tag", "train.iob2", "dev.iob2", relabel={"OTH": "O", "O": ""})
    assert report["labels"] == {"PER": 2873, "LOC": 2698, "ORG": 1434}
    assert (report["found"]["shared_text"], "outside_as_type" in report["found"]) == (68, False)


@pytest.mark.parametrize(
    ("file", "task", "examples", "labels"),
    [
        ("doccano/spans.jsonl", "tag", 3, 4),
        ("doccano/classification.jsonl", "classify", 3, 3),
        ("doccano/entities-relations.jsonl", "tag", 1, 4),
        ("doccano/spans-zh-export.jsonl", "tag", 36, 435),
        ("label-studio/spans.json", "tag", 2, 5),
        ("label-studio/choices.json", "classify", 1, 1),
        ("prodigy/ner.jsonl", "tag", 60, 39),
        ("prodigy/textcat.jsonl", "classify", 40, 16),
        ("brat", "tag", 6, 61),
        ("fasttext/cooking.valid", "classify", 1500, 3456),
        ("huggingface/tokens-ner_tags.jsonl", "tag", 3, 12),
        ("huggingface/tokens-labels.jsonl", "tag", 200, 393),
    ],
)
def test_exports(corpora, file, task, examples, labels):
    report = report_on(corpora.with_name("formats"), task, file, text_column="title" if "choices" in file else None)
    assert (report["examples"], sum(report["labels"].values())) == (examples, labels)
