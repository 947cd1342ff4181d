"""What annotation tools and other libraries write."""

import json

import numpy as np
import pytest

from seqloom import InputError
from seqloom.data.loading import load_corpus
from seqloom.data.sources import read_file
from seqloom.io.reading import Reading
from tests.samples import classes, found, marked

TEXT = "😀 in New York"
PLACE = [[("New York", "LOC")]]


def lines(*rows):
    return "\n".join(map(json.dumps, rows))


def annotation(*values, kind="labels", name="label", **details):
    return {"result": [{"type": kind, "from_name": name, "to_name": "t", "value": each} for each in values], **details}


def region(start=5, end=13, text="New York"):
    return {"start": start, "end": end, "text": text, "labels": ["LOC"]}


@pytest.mark.parametrize(
    "row",
    [
        {"text": TEXT, "label": [[5, 13, "LOC"]], "Comments": []},
        {"data": TEXT, "labels": [[5, 13, "LOC"]]},
        {"text": TEXT, "entities": [{"id": 0, "start_offset": 5, "end_offset": 13, "label": "LOC"}], "relations": []},
        {"text": TEXT, "label": [region()], "annotator": 1},
        {"data": {"note": TEXT, "ward": 3}, "annotations": [annotation(region())], "predictions": [annotation()]},
        {"data": {"t": TEXT, "text": "other"}, "completions": [annotation(region())]},
        {
            "text": TEXT,
            "tokens": [{"text": "😀"}],
            "spans": [{"start": 5, "end": 13, "label": "LOC"}],
            "answer": "accept",
        },
        {"tokens": TEXT.split(), "labels": ["O", "O", "B-LOC", "I-LOC"]},
    ],
)
def test_every_tool_gives_the_same_span(read, row):
    assert marked(read("a.jsonl", lines(row), "tag")) == PLACE


def test_rows_from_a_data_frame():
    row = {0: "index", "tokens": np.array(TEXT.split()), "ner_tags": np.array([0, 0, 1, 2]), "id": np.float64("nan")}
    corpus = load_corpus([row], Reading(label_names=["O", "B-LOC", "I-LOC"]), "tag")
    assert (marked(corpus), corpus.examples[0].id) == (PLACE, None)


def test_numbered_tags_take_names_from_a_list_or_a_file(read, write):
    names = ["O", "B-LOC", "I-LOC"]
    files = write("names.txt", "\ufeff" + "\r\n".join(names) + "\r\n"), write("names.json", json.dumps(names))
    for given in (names, "O, B-LOC,I-LOC", *map(str, files)):
        row = {"tokens": TEXT.split(), "ner_tags": [0, 0, 1, 2]}
        assert marked(read("a.jsonl", lines(row), "tag", label_names=given)) == PLACE


def test_rejected_prodigy_spans_are_not_learned(read, tmp_path):
    row = {"text": TEXT, "spans": [{"start": 5, "end": 13, "label": "LOC"}]}
    rows = [row | {"answer": answer} for answer in ("accept", "reject", "ignore")]
    corpus = read("a.jsonl", lines(*rows, {"text": "none", "answer": "accept"}, rows[0] | {"_view_id": "ner"}), "tag")
    assert (marked(corpus), found(corpus.findings)) == ([*PLACE, [], *PLACE], {"not_accepted": 2})
    assert [each.annotated for each in corpus.examples] == [None, None, frozenset()]
    assert len(list(read_file(tmp_path / "a.jsonl", Reading()))) == 5


def test_a_rejected_prodigy_label_is_a_negative(read):
    rows = [{"text": answer, "label": "DOC", "answer": answer} for answer in ("accept", "reject", "ignore")]
    corpus = read("a.jsonl", lines(*rows), "classify")
    assert (classes(corpus), corpus.multi_label) == ([("accept", "DOC"), ("reject",)], True)
    others = [row | {"topic": "T"} for row in rows]
    assert classes(read("a.jsonl", lines(*others), "classify", label_column="topic")) == [("accept", "T")]
    choices = [{"text": answer, "accept": ["A"], "answer": answer} for answer in ("accept", "reject")]
    corpus = read("a.jsonl", lines(*choices), "classify")
    assert (classes(corpus), corpus.multi_label) == ([("accept", "A")], False)


def test_label_studio_reads_the_ground_truth_or_else_the_latest(read):
    right, wrong = annotation(region(), updated_at="2024-01-02"), annotation(region(5, 8, "New"))
    tasks = [
        [right, wrong | {"updated_at": "2024-01-01"}],
        [right | {"ground_truth": True}, wrong | {"updated_at": "2024-01-03"}],
        [right, wrong | {"updated_at": "2024-01-03", "was_cancelled": True}],
        [],
    ]
    content = json.dumps([{"data": {"text": TEXT}, "annotations": each, "predictions": [wrong]} for each in tasks])
    corpus = read("a.json", content, "tag")
    assert (marked(corpus), found(corpus.findings)) == (PLACE * 3, {"annotators_disagree": 2, "not_annotated": 1})


def test_label_studio_quotes_are_checked(read):
    def task(text, *values):
        return json.dumps([{"data": {"text": text}, "annotations": [annotation(*values)]}])

    assert marked(read("a.json", task("New\nYork", region(0, 8, "New\\nYork")), "tag")) == [[("New\nYork", "LOC")]]
    with pytest.raises(InputError, match=r"item 1: .*count an emoji"):
        read("a.json", task(TEXT + ".", region(6, 14)), "tag")
    with pytest.raises(InputError, match="'hypertextlabels' do not count their offsets in plain text"):
        read("a.json", task(TEXT, region()).replace('"type": "labels"', '"type": "hypertextlabels"'), "tag")


def test_label_studio_with_two_questions(read):
    results = [annotation({"choices": [name.upper()]}, kind="choices", name=name)["result"][0] for name in "ab"]
    content = json.dumps([{"data": {"text": "x"}, "annotations": [{"result": results}]}])
    assert classes(read("a.json", content, "classify", label_column="b")) == [("x", "B")]
    with pytest.raises(InputError, match=r"several questions.*`label_column`"):
        read("a.json", content, "classify")


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_brat(write, tmp_path, save):
    write("docs/a.txt", save("Title\nin New\nYork, left and right arm\n"))
    standoff = "T1\tLOC 9 12;13 17\tNew York\nT2\tPart 19 23;34 37\tleft arm\nR1\tIn Arg1:T1 Arg2:T2\t\n"
    write("docs/a.ann", save(standoff))
    write("docs/more/b.txt", "nothing"), write("docs/more/b.ann", ""), write("docs/c.txt", "not yet")
    corpus = load_corpus(tmp_path / "docs", Reading(), "tag")
    assert marked(corpus) == [[("New\nYork", "LOC"), ("left", "Part"), ("arm", "Part")], []]
    assert found(corpus.findings) == {"fragments": 1, "not_annotated": 1, "unused_annotations": 1}
    for name in ("a.ann", "a.txt"):
        assert marked(load_corpus(tmp_path / "docs" / name, Reading(), "tag")) == marked(corpus)[:1]

    write("docs/a.txt", "A new title\nin New York")
    with pytest.raises(InputError, match=r"a\.ann:1: the span should be 'New York'"):
        load_corpus(tmp_path / "docs", Reading(), "tag")


def test_a_folder_for_each_class(write, tmp_path):
    files = {"01/a.txt": "\ufeffone\ntwo\r\n", "好/b": "", "好/c.txt": "x", "好/.DS_Store": "\0", "README.md": "about"}
    for name, content in files.items():
        write(f"all/train/{name}", content)
    corpus = load_corpus(tmp_path / "all/train", Reading(), "classify")
    assert (classes(corpus), found(corpus.findings)) == (
        [("one\ntwo", "01"), ("", "好"), ("x", "好")],
        {"ignored_file": 1},
    )
    assert [each.id for each in read_file(tmp_path / "all/train/好", Reading())] == ["b", "c.txt"]
    with pytest.raises(InputError, match=r"two folders deep.*such as .*train\."):
        load_corpus(tmp_path / "all", Reading(), "classify")
