"""Whatever we write, we read back as it was."""

import csv
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from seqloom import InputError
from seqloom.data.conversion import choose_target, read_for_conversion
from seqloom.data.formats.label_studio import labelling_config, write_label_studio
from seqloom.data.loading import load_corpus
from seqloom.data.records.tables import Sheet
from seqloom.data.sources import read_file
from seqloom.data.writing import write_table
from seqloom.io.output import open_text
from seqloom.io.reading import Reading
from tests import samples
from tests.samples import classes, found, marked

PIECES = ["a", "Bc", "12", "台", "北", "😀", "#", "# a = b", "-DOCSTART-", "'", '"', ",", "=", "\\n", "\0", "_x0041_"]
TEXTS = st.lists(st.sampled_from([*PIECES, " ", " ", "\t", "\n", "\r\n", "\u3000", "\u2028"]), max_size=10).map("".join)
LABELS = st.sampled_from(["PER", "01", "NA", "地名", "two words", "B-side", "=1+1", '<"&>'])


@st.composite
def span_rows(draw):
    parts = draw(st.lists(st.tuples(TEXTS, st.none() | LABELS), max_size=4))
    text, spans = "", []
    for part, label in [*parts, ("end", "PER")]:
        if label and part.strip():
            spans.append([len(text), len(text) + len(part), label])
        text += part
    return {"text": text, "spans": spans, "id": draw(st.sampled_from(["s1", "句 2"]))}


def through(corpus, name, task=None):
    with TemporaryDirectory() as folder:
        with open_text(path := Path(folder, name)) as file:
            file.writelines(choose_target(path, None).write_examples(corpus))
        return read_for_conversion(path, Reading(), task)


def of(rows, task):
    return load_corpus(rows, Reading(), task, keep_blank=True)


@given(st.lists(span_rows(), min_size=1, max_size=3), st.sampled_from(["a.jsonl", "a.json", "a.jsonl.gz"]))
def test_spans_in_json(rows, name):
    before = of(rows, "tag")
    after = through(before, name)
    assert [(e.text, e.spans, e.id) for e in after.examples] == [(e.text, e.spans, e.id) for e in before.examples]


@given(st.lists(span_rows(), min_size=1, max_size=3))
def test_spans_in_universal_ner(rows):
    before = of(rows, "tag")
    for first, second in zip(before.examples, through(before, "a.iob2").examples, strict=True):
        spaced = "".join(" " if char.isspace() else char for char in first.text)
        assert (second.text, second.spans, second.id) == (spaced, first.spans, first.id)


@given(st.lists(span_rows(), min_size=1, max_size=3))
def test_spans_in_conll_columns_but_for_spacing(rows):
    def unspaced(corpus):
        spans = [[("".join(text.split()), label) for text, label in each] for each in marked(corpus)]
        return spans, ["".join(each.text.split()) for each in corpus.examples]

    before = of(rows, "tag")
    assert unspaced(through(before, "a.conll")) == unspaced(before)


@pytest.mark.parametrize("name", ["a.jsonl", "a.conll", "a.iob2"])
def test_parts_of_speech_keep_their_words(name):
    before = of(samples.part_of_speech_rows(20), "tag")
    after = through(before, name)
    assert (after.per_word, marked(after)) == (True, marked(before))


@given(
    st.lists(st.tuples(TEXTS, st.lists(LABELS, max_size=2, unique=True)), max_size=4),
    st.booleans(),
    st.sampled_from(["a.jsonl", "a.json"]),
)
def test_classes_in_json(pairs, multi_label, name):
    pairs = [*pairs, ("\ud800", ["01", "NA"])]
    rows = [{"text": text} | ({"labels": own} if multi_label else {"label": own[:1]}) for text, own in pairs]
    before = load_corpus(rows, Reading(), "classify")
    after = through(before, name)
    assert (classes(after), after.multi_label) == (classes(before), multi_label)


@settings(max_examples=60)
@given(st.lists(st.tuples(TEXTS, LABELS), max_size=4), st.sampled_from(["a.csv", "a.tsv.gz", "a.xlsx", "a.parquet"]))
def test_tables(pairs, name):
    pairs = [*pairs, ("end", "01")]
    with TemporaryDirectory() as folder:
        write_table(Sheet(["text", "label"], {}, pairs, style={"delimiter": ";"}), path := Path(folder, name))
        assert classes(load_corpus(path, Reading(), "classify")) == pairs


def test_what_columns_cannot_hold_is_reported():
    rows = [{"text": "Bank of Oslo", "spans": [[0, 12, "ORG"], [8, 12, "LOC"]]}, {"text": "", "spans": []}]
    assert marked(through(corpus := of(rows, "tag"), "a.conll")) == [[("Bank of Oslo", "ORG")]]
    assert found(corpus.findings) == {"lost": 2}


def test_label_studio_gets_the_scores_and_a_matching_interface():
    spans = [{"start": 0, "end": 1, "label": '<"&>', "score": 0.9}, {"start": 2, "end": 3, "label": "B", "score": 0.4}]
    corpus = of([{"text": "a b", "spans": spans}], "tag")
    [[prediction]] = [task["predictions"] for task in json.loads("".join(write_label_studio(corpus)))]
    text, labels = ElementTree.fromstring(labelling_config(corpus))
    assert prediction["score"] == 0.4
    assert {(each["from_name"], each["to_name"]) for each in prediction["result"]} == {
        (labels.get("name"), text.get("name"))
    }
    assert [each.get("value") for each in labels] == [each["value"]["labels"][0] for each in prediction["result"]]


def test_a_faulty_file_is_not_converted_as_bare_text(write):
    with pytest.raises(InputError, match="`task`"):
        read_for_conversion(write("a.txt", "Ada B-PER\nran\n"), Reading(), None)
    with pytest.raises(InputError, match=r"a\.jsonl:1: the span from 0 to 9"):
        read_for_conversion(write("a.jsonl", '{"text": "Ada", "spans": [[0, 9, "PER"]]}'), Reading(), None)


def test_text_never_becomes_a_formula(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-2+3", " =1", "-1", "01"]
    for name in ("a.csv", "a.xlsx"):
        write_table(Sheet(["text"], {"predicted": str}, [(cell, cell) for cell in cells]), tmp_path / name)
    with (tmp_path / "a.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [
            [cell] * 2 for cell in ("'=1+1", "'@SUM(A1)", "'-2+3", "' =1", "-1", "01")
        ]
    rows = load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2)
    assert [[(each.data_type, each.value) for each in row] for row in rows] == [[("s", cell)] * 2 for cell in cells]


@pytest.mark.parametrize(("name", "kept"), [("a.xlsx", "\ud800"), ("a.csv", "\ufffd"), ("a.parquet", "\ufffd")])
def test_a_lone_surrogate_keeps_its_place(tmp_path, name, kept):
    write_table(Sheet(["text"], {}, [["a\ud800\x1b"]]), tmp_path / name)
    assert [each.text for each in read_file(tmp_path / name, Reading())] == [f"a{kept}\x1b"]


def test_excel_does_not_cut_a_long_cell_unsaid(tmp_path):
    with pytest.raises(InputError, match="row 2 has a cell of 40,000 characters"):
        write_table(Sheet(["text"], {}, [["x" * 40_000]]), tmp_path / "a.xlsx")
