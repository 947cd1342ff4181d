import csv
import io
import json
import re
from datetime import datetime
from zipfile import ZipFile

import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook
from pyarrow import parquet

from seqloom import InputError
from seqloom.data.loading import load_corpus
from seqloom.data.sources import read_file
from seqloom.io.reading import Reading
from tests.samples import classes, found, marked, write_workbook

TABLE = 'text,label\n"good, very",01\n"two\nlines",NA\n不好,None\n'
CLASSES = [("good, very", "01"), ("two\nlines", "NA"), ("不好", "None")]


def load(path, task="classify", **reading):
    return load_corpus(path, Reading(**reading), task)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace(",label\n", ",label\r\n").rstrip(),
        'Review\n\nTEXT; Label \n"good, very"; 01\n;\n"two\nlines";NA \n不好;None\n\n',
        'sep=;\nExported;2024-01-01\ntext;label\ngood, very;01\n"two\nlines";NA\n不好;None\n',
        'Comment,\n,\n"text", "label"\n"good, very", "01"\n"two\nlines", "NA"\n"不好", "None"\n',
        '標籤\t內容\n01\tgood, very\nNA\t"two\nlines"\nNone\t不好\n',
        TABLE.replace("label", "whatever"),
        "Sentiment, May 2024\n" + TABLE,
        TABLE.replace("不好", "\ufefftext,label\n不好"),
        TABLE + "no label,\n",
    ],
)
def test_tables_as_people_save_them(read, content):
    assert classes(read("a.csv", content, "classify")) == CLASSES


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.text('ab ,;|\t"\n\r不\x00', max_size=12), st.sampled_from(["01", "NA", "a,b", "好"]))),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_whatever_the_csv_module_writes_is_read_back(read, rows, delimiter, quoting, label_first):
    if delimiter == "\t":  # a cell with both a tab and a line break may look like two rows, as a warning says
        rows = [row for row in rows if "\t" not in row[0] or not re.search(r"[\r\n]", row[0])]
    rows, content = [*rows, ("last", "01")], io.StringIO(newline="")
    order = slice(None, None, -1 if label_first else 1)
    csv.writer(content, delimiter=delimiter, quoting=quoting).writerows(
        row[order] for row in [("text", "label"), *rows]
    )
    assert classes(read("a.csv", content.getvalue(), "classify")) == rows


def test_quotes_in_a_tsv_file_that_a_script_wrote(read):
    rows = [('"Great" it was not', "neg"), ('"never closed', "pos"), ('a 5" nail', "neg"), ('"the last', "pos")]
    content = "".join(f"{text}\t{label}\n" for text, label in [("text", "label"), *rows])
    corpus = read("a.tsv", content, "classify")
    assert (classes(corpus), found(corpus.findings)) == (rows, {"plain_quotes": 3})


def test_blank_labels_are_counted(read):
    corpus = read("a.csv", TABLE + "x,\ny, \n", "classify")
    assert "2, the first at" in corpus.findings.warnings()[0]


def test_several_labels(read):
    table = read("a.csv", "text,labels\nx,a| b\ny,|\nnot done yet,\n", "classify", label_separator="|")
    rows = read("a.jsonl", '{"text": "x", "labels": ["a", "b"]}\n{"text": "y", "labels": []}', "classify")
    for corpus in (table, rows):
        assert (classes(corpus), corpus.multi_label) == ([("x", "a", "b"), ("y",)], True)


def test_a_subject_and_a_body(read):
    content = "Subject,Body,queue,agent\nHi,Help me,x,1\n,Only a body,y,2\n"
    expected = [("Hi\nHelp me", "x"), ("Only a body", "y")]
    for texts, label in ((["subject", "body"], "queue"), (["1", "2"], "3")):
        skipped = 0 if label == "queue" else content.index("Hi")
        assert classes(read("a.csv", content[skipped:], "classify", text_column=texts, label_column=label)) == expected


def test_without_a_header_a_label_is_not_taken_for_one(read):
    rows = [("is it late", "praise"), ("why is it late", "question"), ("well done", "praise"), ("how so", "question")]
    assert classes(read("a.csv", "".join(f"{text},{label}\n" for text, label in rows), "classify")) == rows


@pytest.mark.parametrize(
    ("content", "reading", "message"),
    [
        ("text,label\n", {}, r"a\.csv: empty"),
        ("good,1\nbad,0\n", {}, r"a\.csv:1: found no header.*`text_column`"),
        ("the words,mood\n" + "so good,1\nso bad,0\n" * 9, {}, "found no header"),
        (TABLE + "one, two,x\n", {}, r"a\.csv:6: found 3 cells"),
        (TABLE + '"open,x\nmore,y\n', {}, r"a\.csv:6: broken quoting"),
        ("text,label,text\na,b,c\n", {}, r"a\.csv:1: two columns are called 'text'"),
        ("text,topic,sentiment\na,b,c\n", {}, "'sentiment' and 'topic' could each be the label.*`label_column`"),
        (TABLE, {"text_column": "1"}, "every column by its number"),
        (TABLE, {"text_column": "label"}, "both the text and the label"),
        ("text,label\na,4\n", {"label_names": "w,x,y,z"}, r"a\.csv:2: the label 4 has no name.*start at 1"),
        ("文本,標籤\n好,正\n".encode("cp950"), {}, r"a\.csv:1: .*cp950.*gb18030"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_ambiguous_tables_are_refused(read, content, reading, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", content, "classify", **reading)


def test_excel_with_a_title_empty_rows_and_a_sheet_of_notes(tmp_path):
    rows = [["Reviews of 2024"], [], [None, " Label", "TEXT"], [], *([None, label, text] for text, label in CLASSES)]
    corpus = load(write_workbook(tmp_path / "a.xlsx", notes=[["Do not share"]], data=rows))
    assert classes(corpus) == CLASSES
    assert corpus.examples[0].place.endswith("a.xlsx[data]:5")


def test_excel_cells_are_read_as_they_are_shown(tmp_path):
    labels = [1, 2.0, True, datetime(2024, 3, 1), "#N/A", 7]
    path = write_workbook(tmp_path / "a.xlsx", data=[["text", "label"], *(["a_x000D_\nb", label] for label in labels)])
    book = load_workbook(path)
    book.active["B7"].number_format = "00"
    book.save(path)
    corpus = load(path)
    assert classes(corpus) == [("a\r\nb", label) for label in ("1", "2", "TRUE", "2024-03-01", "07")]
    assert found(corpus.findings) == {"blank_label": 1}


def test_excel_rows_past_a_wrongly_stated_size_are_read(tmp_path):
    source = ZipFile(write_workbook(tmp_path / "a.xlsx", data=[("text", "label"), *CLASSES]))
    assert b"A1:B4" in source.read("xl/worksheets/sheet1.xml")
    with ZipFile(tmp_path / "b.xlsx", "w") as changed:
        for name in source.namelist():
            changed.writestr(name, source.read(name).replace(b"A1:B4", b"A1:A2"))
    assert classes(load(tmp_path / "b.xlsx")) == CLASSES


def test_excel_sheets_are_chosen_not_guessed(tmp_path, write):
    path = write_workbook(
        tmp_path / "a.xlsx", Train=[("text", "label"), *CLASSES], Test=[("text", "label"), ("x", "y")]
    )
    assert classes(load(path, sheet="test")) == classes(load(path, sheet="2")) == [("x", "y")]
    for file, reading, message in (
        (path, {}, "several sheets hold texts: 'Train', 'Test'.*`sheet`"),
        (path, {"sheet": "Tests"}, "Did you mean 'Test'"),
        (write("old.xls", b"\xd0\xcf\x11\xe0"), {}, r"save it as a plain \.xlsx"),
        (write("cut.parquet", b"PAR1"), {}, "cannot read this as Parquet"),
    ):
        with pytest.raises(InputError, match=message):
            load(file, **reading)


def test_an_empty_text_is_a_row_to_predict_on(tmp_path, write):
    files = [
        write("one.csv", "text\na\n\nb\n"),
        write("two.csv", "id,text\n1,a\n\n2,\n3,b\n"),
        write("a.jsonl", '{"text": "a"}\n{"text": null}\n{"text": "b"}'),
        write_workbook(tmp_path / "a.xlsx", data=[["text"], ["a"], [], ["b"], [""], [""]]),
    ]
    assert [[each.text for each in read_file(file, Reading())] for file in files] == [["a", "", "b"]] * 4


def test_one_column_whose_texts_hold_other_delimiters(write):
    texts = ["first", "see; note", "a|b; c"]
    assert [each.text for each in read_file(write("a.csv", "\n".join(["text", *texts])), Reading())] == texts


def test_parquet_takes_its_names_from_the_datasets_library(tmp_path):
    names = {"names": ["O", "B-LOC", "I-LOC"], "_type": "ClassLabel"}
    features = {"ner_tags": {"feature": names, "_type": "Sequence"}, "label": {"names": ["neg", "pos"]}}
    columns = {"tokens": [["in", "New", "York"], ["so"]], "ner_tags": [[0, 1, 2], [0]], "label": [1, -1]}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(pyarrow.table(columns, metadata=metadata), path := tmp_path / "a.parquet")
    assert marked(load(path, "tag")) == [[("New York", "LOC")], []]
    assert classes(load(path)) == [("in New York", "pos")]
    assert classes(load(path, label_names=["no", "yes"])) == [("in New York", "yes")]
