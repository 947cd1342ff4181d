"""The places outside their rows where tables keep values."""

import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pyarrow
import pytest
import xlsxwriter
from pyarrow import parquet

from tests.records.conftest import LAST, NAME, cleaned, holds, planted


def test_a_name_in_each_place_of_a_workbook():
    with xlsxwriter.Workbook("a.xlsx") as book:
        book.set_properties(dict.fromkeys(("title", "author", "manager", "company", "comments"), NAME))
        book.set_custom_property("Patient", NAME)
        sheet, other = book.add_worksheet(LAST), book.add_worksheet("Sums")
        for number, row in enumerate([[f"Visits of {NAME}"], ["note", "dose"], [NAME, 5], ["well", 7]]):
            sheet.write_row(number, 0, row)
        sheet.autofilter("A2:B4")
        sheet.filter_column_list(0, [NAME])
        sheet.set_header(f"&L{NAME}&RPage &P")
        sheet.write_comment("B3", f"ask {NAME}", {"author": NAME})
        sheet.write_url("A4", f"mailto:{LAST}@example.org", string="well", tip=NAME)
        sheet.data_validation("A3:A4", {"validate": "list", "source": [NAME], "input_message": NAME})
        sheet.conditional_format("A3:A4", {"type": "text", "criteria": "containing", "value": NAME, "format": None})
        sheet.insert_textbox("D2", NAME)
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"categories": f"={LAST}!$A$3:$A$4", "values": f"={LAST}!$B$3:$B$4"})
        chart.set_title({"name": NAME})
        sheet.insert_chart("D9", chart)
        book.define_name(f"{LAST}_dose", f"={LAST}!$B$3")
        book.define_name("who", f'="{NAME}"')
        other.write_formula("A1", f'=IF({LAST}!A3="{NAME}",{LAST}_dose,0)', value=NAME)
    copy = openpyxl.load_workbook(planted("a.xlsx"))
    sheet, other = copy.worksheets
    assert list(sheet.values)[1:] == [("note", "dose"), ("[PERSON_1]", 5), ("well", 7)]
    assert (len(sheet._charts), sheet.auto_filter.ref, sheet.oddHeader.right.text) == (1, "A2:B4", "Page &P")
    assert f"'{sheet.title}'!A3" in other["A1"].value
    assert any(name in other["A1"].value for name in copy.defined_names if name != "who")


def test_what_is_found_in_a_row_goes_from_the_rest_of_the_workbook():
    book = openpyxl.Workbook()
    for row in (["note"], [f"Seen by Dr. {LAST}."]):
        book.active.append(row)
    book.active.oddFooter.center.text = f"{LAST} list"
    book.save("a.xlsx")
    assert not holds(cleaned("a.xlsx"), LAST)


def test_parquet_metadata_and_statistics():
    schema = pyarrow.schema([pyarrow.field("note", "string", metadata={"about": NAME})], {"owner": NAME})
    parquet.write_table(pyarrow.table([[NAME]], schema=schema), "a.parquet", compression="none")
    assert parquet.read_table(planted("a.parquet")).to_pylist() == [{"note": "[PERSON_1]"}]


def test_the_year_9999_in_an_int96_timestamp():
    table = pyarrow.table({"note": ["a"], "until": pyarrow.array([datetime(9999, 12, 31)], pyarrow.timestamp("us"))})
    parquet.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    copy = parquet.read_table(cleaned("a.parquet"), coerce_int96_timestamp_unit="ms")
    assert copy["until"].to_pylist() == [datetime(9999, 12, 31)]


@pytest.mark.parametrize("index", [pyarrow.int8(), pyarrow.int32()])
def test_a_categorical_column_of_many_values(index):
    notes = [f"dose {number} mg, call 0912345678" for number in range(300)]
    schema = pyarrow.schema({"note": pyarrow.dictionary(index, pyarrow.string())})
    with parquet.ParquetWriter("a.parquet", schema) as writer:
        for start in range(0, 300, 100):
            writer.write_table(
                pyarrow.table([pyarrow.array(notes[start : start + 100]).dictionary_encode()], ["note"]).cast(schema)
            )
    copy = parquet.read_table(cleaned("a.parquet"))
    assert (copy.schema, copy["note"].to_pylist()) == (
        schema,
        [each.replace("0912345678", "[PHONE_1]") for each in notes],
    )


@pytest.mark.parametrize("path", ["visits.note.text", "$.visits[*].note.text", "visits"])
@pytest.mark.parametrize("write", [lambda row: json.dumps(row) + "\n", lambda row: json.dumps([row], indent=1)])
def test_a_path_into_nested_json(path, write):
    def row(number):
        return {"id": 1.50, "visits": [{"note": {"text": f"Call {number}"}}, {"note": {"text": "fine"}}]}

    assert cleaned("a.json", write(row("0912345678")), text_column=path).read_text() == write(row("[PHONE_1]"))


def test_a_mistyped_path_is_refused(redact):
    Path("a.jsonl").write_text('{"visit": {"note": "0912345678"}}\n')
    status, _, messages = redact("a.jsonl", "--text-column=visit.notes", "--out=b.jsonl")
    assert (status, "Did you mean 'visit.note'?" in messages) == (2, True)
