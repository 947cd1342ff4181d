import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqloom import InputError
from seqloom.data.corpus import labels_of
from seqloom.data.records.json_values import read_values
from seqloom.data.sources import read_file
from seqloom.io.files import DataFile
from seqloom.io.reading import Reading
from tests.samples import classes, marked

COLUMNS = "Ada B-PER\nReyes I-PER\nsaw O\n#oslo B-LOC\n\n# O\n台北 B-LOC\n"
ENTITIES = [[("Ada Reyes", "PER"), ("#oslo", "LOC")], [("台北", "LOC")]]


@pytest.mark.parametrize(
    "content",
    [
        COLUMNS,
        COLUMNS.rstrip(),
        "\ufeff" + COLUMNS.replace("\n", "\r\n"),
        COLUMNS.replace(" ", "\t").replace("\n\n", "\n\t\n"),
        COLUMNS.replace(" ", "   ").replace("\n", " \n"),
        COLUMNS.replace(" ", " NN "),
        "\n\n-DOCSTART- O\n\n" + COLUMNS.replace("\n\n", "\n\n\n-DOCSTART- O\n"),
        "token tag\n" + COLUMNS,
        "# sent_id = 1\n" + COLUMNS,
        "字 標籤\n" + COLUMNS.replace("\n\n", "\n\n\ufeff"),
        COLUMNS.replace("\n", "\r"),
    ],
)
def test_column_files_as_people_save_them(read, content):
    assert marked(read("a.txt", content, "tag")) == ENTITIES


def test_gzip_and_other_encodings(read):
    assert marked(read("a.conll.gz", gzip.compress(COLUMNS.encode()), "tag")) == ENTITIES
    assert marked(read("a.conll", COLUMNS.encode("cp950"), "tag", encoding="cp950")) == ENTITIES


def test_blank_words_keep_their_place(read):
    corpus = read("a.txt", "a\tO\n\tB-X\nb\tI-X\n\u3000\tO\n", "tag")
    assert corpus.examples[0].word_strings() == ["a", "", "b", "\u3000"]
    assert marked(corpus) == [[("b", "X")]]


def test_conllu_uses_its_text_and_skips_ranges_and_empty_nodes(read):
    rows = ["1-2 Don't _ _ _", "1 Do do AUX VB", "2 n't not PART RB", "2.1 x x X X", "3 go go VERB VB"]
    body = "".join("\t".join([*row.split(), *"_____"]) + "\n" for row in rows)
    content = "# newdoc id = d\n# newpar\n# sent_id = s\n# text = Don't  go\n" + body
    corpus = read("a.conllu", content, "tag")
    [example] = corpus.examples
    assert (example.text, example.id, example.document, corpus.per_word) == ("Don't  go", "s", "d", True)
    assert marked(corpus) == [[("Do", "AUX"), ("n't", "PART"), ("go", "VERB")]]
    assert labels_of(read("a.conllu", content, "tag", label_column="xpos").examples[0]) == ("VB", "RB", "VB")


def test_universal_ner_with_ragged_rows(read):
    corpus = read("a.iob2", "# text = 去台北#\n1\t去\tO\n2\t台北\tB-LOC\t-\tsomeone\n3\t#\tO\n", "tag")
    assert (corpus.examples[0].text, marked(corpus)) == ("去台北#", [[("台北", "LOC")]])


def test_a_tag_column_can_be_chosen(read):
    assert marked(read("a.txt", "We PRP O\nrun VB O\n", "tag", label_column="2")) == [[("We", "PRP"), ("run", "VB")]]


@pytest.mark.parametrize(
    "row",
    [
        {"text": "😀 New York", "spans": [{"start": 2, "end": 10, "label": "LOC", "text": "New York", "score": 0.5}]},
        {"text": "😀 New York", "spans": [[1, 10, "LOC"]]},
        {"text": "😀 New York", "spans": [{"start": 2.0, "end": "10", "label": "LOC"}]},
        {"tokens": ["😀", "New", "York"], "tags": ["O", "B-LOC", "I-LOC"]},
        {"text": "😀New York", "tokens": ["😀", "New", "York"], "ner_tags": ["O", "B-LOC", "I-LOC"]},
    ],
)
def test_json_rows(read, row):
    assert marked(read("a.jsonl", f"\n{json.dumps(row)}", "tag")) == [[("New York", "LOC")]]


ROWS = [{"text": "a", "label": "01"}, {"text": "不好", "label": "NA"}]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
        "\n".join(json.dumps(row, indent=1) for row in ROWS),
        "".join(f"\ufeff{json.dumps(row)}\r\n\r\n" for row in ROWS),
        '{"Text": "a", "LABEL": [" 01 "]}\n{"内容": "不好", "类别": "NA"}\n{"text": "x", "label": null}',
        '{"text": "not labelled yet"}\n' + "\n".join(map(json.dumps, ROWS)),
    ],
)
def test_json_as_people_save_it(read, name, content):
    corpus = read(name, content, "classify")
    assert (classes(corpus), corpus.multi_label) == ([("a", "01"), ("不好", "NA")], False)


@given(st.lists(st.text(max_size=30), min_size=1, max_size=8), st.sampled_from([None, 0, 2]), st.integers(1, 9))
def test_a_json_list_is_the_same_however_it_arrives(texts, indent, size):
    rows = [{"text": text, "n": [1.5, None]} for text in texts]
    content = json.dumps(rows, indent=indent)
    file = DataFile(Path("a.json"), Reading())
    file._rest = (content[start : start + size] for start in range(0, len(content), size))
    assert [row for _, row in read_values(file)] == rows


def test_numbers_and_truths_are_labels_too(read):
    content = "".join(f'{{"text": "a", "label": {label}}}\n' for label in ("1", "1.0", "0", "true", "NaN"))
    assert [label for _, label in classes(read("a.jsonl", content, "classify"))] == ["1", "1", "0", "true"]


@pytest.mark.parametrize(
    ("name", "content", "reading"),
    [
        ("a.train", "__label__0 good film\r\n\r\nbad film __label__1\r\n" * 2, {}),
        ("a.txt", "good film\t0\nbad film\t1\n" * 2, {}),
        ("a.txt", "pos\tgood film\nneg\tbad film\n" * 2, {"relabel": {"p*": "0", "neg": "1"}}),
    ],
)
def test_lines_with_labels(read, name, content, reading):
    assert classes(read(name, content, "classify", **reading)) == [("good film", "0"), ("bad film", "1")] * 2


@pytest.mark.parametrize("lines", ["What is this ?\nWho is that ?\n", "0 good , long film\n1 bad film\n"])
def test_first_words_are_not_taken_for_labels(read, lines):
    with pytest.raises(InputError, match="found no header"):
        read("a.txt", lines * 20, "classify")


def test_every_line_is_a_text_to_predict_on(tmp_path):
    (tmp_path / "a.txt").write_bytes("one\u2028line\r\n\n # last".encode())
    assert [example.text for example in read_file(tmp_path / "a.txt", Reading())] == ["one\u2028line", "", " # last"]


@pytest.mark.parametrize(
    ("name", "content", "task", "message"),
    [
        ("a.txt", "", "tag", r"a\.txt: empty"),
        ("a.txt", "a O\nb\n", "tag", r"a\.txt:2: found 1 column, expected 2\. Is the tag missing"),
        ("a.txt", "a O\nNew York B-LOC\n", "tag", r"a\.txt:2: found 3 columns"),
        ("a.txt", "a O\nb B-X\n\nc O\nd 0\n", "tag", r"a\.txt:5: the tag is '0'"),
        ("a.txt", ("a O\n" * 5000 + "台 O\n").encode("cp950"), "tag", r"a\.txt:5001: .*cp950.*gb18030"),
        ("a.txt.gz", gzip.compress(b"a O\n" * 99)[:-9], "tag", "not a whole gzip file"),
        ("a.txt.gz", "a O\n", "tag", "not a whole gzip file"),
        ("a.jsonl", '{"text": "a", "label": "x"}\n{"text": ', "classify", r"a\.jsonl:2: not valid JSON"),
        ("a.json", '[["a", "x"]]', "classify", "item 1: found list, expected an object"),
        ("a.json", '[{"text": "a", "label": "x"},\n{"text": oops}]', "classify", r"a\.json:2: not valid JSON"),
        ("a.json", '[{"text": "a", "label": "x"}', "classify", "a.json:1: not valid JSON.*cut short"),
        ("a.jsonl", '{"text": {}, "label": "x"}', "classify", "'text' holds dict"),
        ("a.jsonl", '{"tokens": ["a"], "ner_tags": [0]}', "tag", "the tags are numbers.*`label_names`"),
        ("a.jsonl", '{"text": "a", "label": [[0, 1, "X"]]}', "classify", "the task is 'tag'"),
        ("a.tsv", "it was very good\tpos\n" * 3, "tag", "whole texts.*Did you mean 'classify'"),
        ("a.jsonl", '{"text": "a"}', "classify", "no 'label'"),
        ("a.jsonl", '{"text": "a"}', "tag", "no 'spans', nor 'tokens' with 'tags'"),
        ("a.jsonl", '{"text": "a", "spans": [[0, 2, "X"]]}', "tag", "from 0 to 2 covers no word"),
        ("a.jsonl", '{"text": "a", "spans": [{"start": 0}]}', "tag", "cannot read the span"),
        (
            "a.jsonl",
            '{"text": "ab", "spans": [{"start": 0, "end": 1, "label": "X", "text": "b"}]}',
            "tag",
            "covers 'a'",
        ),
        ("a.jsonl", '{"tokens": ["a", "b"], "tags": ["O"]}', "tag", "1 tags for 2 tokens"),
        ("a.jsonl", '{"tokens": ["a"], "tags": ["B-X"], "spans": []}', "tag", "disagree"),
        ("a.jsonl", '{"text": "b", "tokens": ["a"], "tags": ["O"]}', "tag", "do not spell the text"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused_with_their_place(read, name, content, task, message):
    with pytest.raises(InputError, match=message):
        read(name, content, task)


def test_a_json_list_may_hold_what_python_writes(write):
    rows = [{"text": "NaN, \ud83d \\ud83d 😀", "score": float("nan"), "id": 2**70}]
    [(_, row)] = read_values(DataFile(write("a.json", json.dumps(rows)), Reading()))
    assert row == rows[0] | {"score": None}
