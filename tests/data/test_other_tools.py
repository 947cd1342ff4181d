"""Shapes that other tools write, and that would pass for something else."""

import json

import numpy as np
import pandas
import pyarrow
import pytest

import seqloom
from tests.samples import classes, found, marked

SEVERAL = [("a", "bill", "wait"), ("b", "wait"), ("c",)]


@pytest.mark.parametrize("written", [list, np.array, json.dumps, lambda own: json.dumps({"choices": own})])
def test_a_list_in_a_cell_is_several_labels(read, written):
    table = pandas.DataFrame([{"text": text, "labels": written(own)} for text, *own in SEVERAL])
    corpus = read("a.csv", table.to_csv(index=False), "classify")
    assert (classes(corpus), corpus.multi_label) == (SEVERAL, True)


def test_a_class_in_brackets_is_no_list(read):
    assert classes(read("a.csv", "text,label\na,[urgent]\nb,[0.5 to 1]\n", "classify")) == [
        ("a", "[urgent]"),
        ("b", "[0.5 to 1]"),
    ]


def test_joined_labels_are_reported_by_check_and_by_convert(write, tmp_path):
    path = write("a.csv", "text,label\na,bill#wait\nb,wait\n")
    assert [each["kind"] for each in seqloom.check("classify", path).problems] == ["joined_labels"]
    with pytest.warns(UserWarning, match="look like several.*label_separator"):
        seqloom.convert(path, tmp_path / "a.jsonl")


def test_spans_in_a_cell_are_for_tagging(read, tmp_path):
    spans = json.dumps([{"start": 4, "end": 7, "text": "Ada", "labels": ["PER"]}])
    table = pandas.DataFrame({"text": ["Ask Ada", "Nobody"], "label": [spans, ""]}).to_csv(index=False)
    assert marked(read("a.csv", table, "tag")) == [[("Ada", "PER")], []]
    with pytest.raises(seqloom.InputError, match="Did you mean 'tag'"):
        read("a.csv", table, "classify")
    seqloom.convert(tmp_path / "a.csv", tmp_path / "a.conll")
    assert "Ada\tB-PER" in (tmp_path / "a.conll").read_text()


@pytest.mark.parametrize(
    "content",
    [
        "Ada\tPER-B\nLim\tPER-I\nleft\tO\nOslo\tLOC-B\n",
        "Ada B-PER +\nLim I-PER +\nleft O +\nOslo B-LOC -\n",
        "Ada|B-PER Lim|I-PER left|O Oslo|B-LOC\n",
        "Ada|NNP|B-PER Lim|NNP|I-PER left|VBD|O Oslo|NNP|B-LOC\n",
    ],
)
def test_other_ways_to_write_tags(read, content):
    assert marked(read("a.conll", content, "tag")) == [[("Ada Lim", "PER"), ("Oslo", "LOC")]]


def test_flairs_spacing_is_kept(read):
    assert read("a.conll", "Ada B-PER -\n, O +\ngo O -\n. O +\n", "tag").examples[0].text == "Ada, go."


def test_a_chinese_sentence_as_one_word_is_reported(read):
    assert found(read("a.conll", "王小明今天來看診，明天回家。 -X- _ B-PER\n", "tag").findings) == {"text_as_word": 1}


@pytest.mark.parametrize(
    ("row", "name", "notices"),
    [
        ({"id": 1, "text": "😊王小明來了", "label": [[2, 5, "PER"]]}, "王小明", 1),
        ({"text": "😊😊 Ada came", "entities": [{"start_offset": 5, "end_offset": 8, "label": "PER"}]}, "Ada", 1),
        ({"id": 1, "text": "😊😊 Ada came", "label": [[3, 6, "PER"]]}, "Ada", 0),
        ({"id": 1, "text": "😊王小明來了", "spans": [[1, 4, "PER"]]}, "王小明", 0),
    ],
)
def test_doccano_counts_an_emoji_as_two(read, row, name, notices):
    corpus = read("a.jsonl", json.dumps(row), "tag")
    assert (marked(corpus), sum(found(corpus.findings).values())) == ([[(name, "PER")]], notices)


def test_commas_between_fasttext_labels(read):
    lines = "__label__a, __label__b one, two\n__label__a,__label__b three\n__label__b , four\n__label__a,five six\n"
    corpus = read("a.txt", lines, "classify")
    assert classes(corpus) == [("one, two", "a", "b"), ("three", "a", "b"), ("four", "b"), ("five six", "a")]
    assert found(corpus.findings) == {"comma_in_label": 1}
    assert classes(read("a.txt", "__label__a,b one\n", "classify", label_separator=",")) == [("one", "a", "b")]


def test_the_empty_rows_that_excel_leaves_get_no_answer(write, classifier, tmp_path):
    path = write("a.csv", "id,text\n1,soup\n,\n3,goal\n,\n,\n")
    assert seqloom.predict_file(classifier, path, out=tmp_path / "b.csv").counts["rows"] == 3


@pytest.mark.parametrize(
    "frame", [pandas.DataFrame, pyarrow.table, lambda columns: pandas.DataFrame(columns).convert_dtypes()]
)
def test_a_data_frame_is_its_rows(frame, classifier):
    given = frame({"text": ["soup", "goal", "zero"], "label": ["food", "sport", None]})
    assert seqloom.check("classify", given).to_dict()["labels"] == {"food": 1, "sport": 1}
    assert [each.text for each in classifier.predict(given)] == ["soup", "goal", "zero"]
    assert classifier.evaluate(given).examples == 2
    with pytest.raises(seqloom.InputError, match="Give each text as a string"):
        seqloom.Redactor(builtin=False).redact(given)


def test_label_studio_offers_the_classes_that_were_never_predicted(classifier, tmp_path):
    summary = seqloom.convert((each.to_dict() for each in classifier.predict(["soup"])), tmp_path / "a.json")
    assert all(f'<Choice value="{label}"/>' in repr(summary) for label in classifier.labels)
