import gzip
import json
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow.parquet
import pytest
from openpyxl import Workbook
from openpyxl.cell import Cell, MergedCell
from openpyxl.styles import Font
from openpyxl.worksheet.cell_range import MultiCellRange

import seqloom
from seqloom import InputError, Redactor
from seqloom.data.loading import load_corpus
from seqloom.data.sources import read_file
from seqloom.io.limits import DEEPEST_JSON, FREE_EXPANSION, LONGEST_LABEL, LONGEST_RECORD
from seqloom.io.reading import Reading
from tests import samples


@pytest.mark.parametrize(
    ("name", "before", "piece", "after"),
    [
        ("a.txt", "", "x" * 1000, ""),
        ("a.jsonl", '{"text": "', "x" * 1000, '"}'),
        ("a.json", '[{"text": "', "x" * 1000, '"}]'),
        ("a.csv", 'text\n"', "x" * 999 + "\n", ""),
        ("a.conll", "", "x" * 999 + "\n", ""),
        ("folder/a.txt", "", "x" * 999 + "\n", ""),
    ],
    ids=lambda value: value[:12],
)
def test_a_record_has_a_limit(write, tmp_path, name, before, piece, after):
    write(name, before + piece * (LONGEST_RECORD // 1000 - 1) + ('"' if name == "a.csv" else after))
    assert len(list(read_file(tmp_path / name.split("/")[0], Reading()))) == 1
    write(name, before + piece * (LONGEST_RECORD // 1000 + 1) + after)
    with pytest.raises(InputError, match="over the limit of 30,000,000 characters"):
        list(read_file(tmp_path / name.split("/")[0], Reading()))


def test_a_json_list_on_one_line_may_be_longer_than_a_record(write):
    path = write("a.json", json.dumps([{"text": "x" * (LONGEST_RECORD // 3)}] * 4))
    assert [len(each.text) for each in read_file(path, Reading())] == [LONGEST_RECORD // 3] * 4


@pytest.mark.parametrize("shape", ["{}", "[{}]"])
def test_json_nesting_has_a_limit(read, shape):
    def nested(depth):
        return shape.format(f'{{"text": "a", "label": "b", "id": {"[" * (depth - 1)}{"]" * (depth - 1)}}}')

    assert len(read("a.json", nested(DEEPEST_JSON), "classify").examples) == 1
    for depth in (DEEPEST_JSON + 1, 100_000):
        with pytest.raises(InputError, match="nested deeper than the limit of 100"):
            read("a.json", nested(depth), "classify")


def test_expansion_is_refused_before_any_text_is_given(write, tmp_path):
    lines = b"a\n" * (FREE_EXPANSION // 20 + 1000)
    with ZipFile(tmp_path / "a.xlsx", "w", ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", lines * 10)
    for path in (write("a.txt.gz", gzip.compress(lines) * 10), tmp_path / "a.xlsx"):
        with pytest.raises(InputError, match="over 100 MB and over 200 times its size"):
            next(read_file(path, Reading()))


def test_a_label_has_a_limit():
    assert load_corpus([{"text": "a", "label": "x" * LONGEST_LABEL}], Reading(), "classify").examples
    with pytest.raises(InputError, match=r"row 1: the label 'x+\.\.\.' is over the limit"):
        load_corpus([{"text": "a", "label": "x" * (LONGEST_LABEL + 1)}], Reading(), "classify")


@pytest.mark.filterwarnings("ignore::seqloom.TrainingWarning")
def test_a_text_to_train_a_classifier_on_has_a_limit():
    rows = [{"text": "a " * 200_001, "label": "food"}, *samples.class_rows(20)]
    with pytest.raises(InputError, match=r"row 1: has 200,001 tokens.*truncate"):
        seqloom.train("classify", rows, **samples.QUICK)
    model = seqloom.train("classify", rows, dev=rows, truncate=100, **samples.QUICK | {"epochs": 1})
    assert "dropped 199,901 tokens" in model.info()["training"]["warnings"][0]


@pytest.mark.parametrize("nested", [False, True])
def test_a_dictionary_counts_as_what_it_unpacks_to(tmp_path, nested):
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 3000, ["x" * 100_000])
    other = pyarrow.ListArray.from_arrays(range(3001), repeated) if nested else repeated
    table = pyarrow.table({"text": ["a"] * 3000, "label": ["b"] * 3000, "other": other})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(InputError, match="unpacks to over"):
        next(read_file(tmp_path / "a.parquet", Reading()))


def test_far_formatting_and_a_merged_column_make_no_cells(tmp_path, monkeypatch):
    book = Workbook()
    for row in (["text", "ward"], *[["Call 0912345678", None]] * 20):
        book.active.append(row)
    book.active["XFD1"].font = Font(bold=True)
    book.active.merged_cells = MultiCellRange("B2:B1048576")
    book.save(tmp_path / "a.xlsx")
    made = []
    for kind in (Cell, MergedCell):
        monkeypatch.setattr(kind, "__init__", lambda *a, own=kind.__init__, **k: own(*a, **k) or made.append(1))
    with pytest.warns(UserWarning, match="Not scanned"):
        Redactor(builtin=False).redact_file(tmp_path / "a.xlsx", out=tmp_path / "b.xlsx")
    assert len(made) < 100
    with ZipFile(tmp_path / "b.xlsx") as saved:
        assert b'ref="B2:B1048576"' in saved.read("xl/worksheets/sheet1.xml")
    assert {each.text for each in read_file(tmp_path / "b.xlsx", Reading())} == {"Call [PHONE_1]"}


def test_a_deep_json_list_is_refused_at_once(read):
    with pytest.raises(InputError, match="nested deeper"):
        read("a.json", "[" * 1_000_000, "classify")
