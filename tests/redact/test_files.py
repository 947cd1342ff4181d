"""Files through `redact` and back through `restore`."""

import csv
import gzip
import io
import json
import sqlite3
from datetime import datetime
from pathlib import Path

import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from pyarrow import parquet

from seqloom.redact.vault import Vault

PHONE, GONE = "0912345678", "[PHONE_1]"
FILES = {
    "a.txt": f"\ufeff電話{PHONE}\r\n\r\nend\r\n",
    "a.csv": f'\ufeffMay export\r\nid;note;x\r\n007;"say ""{PHONE}""\nnow";=1\r\n\r\n008;;"q"\r\n009; {PHONE};',
    "b.csv": f'id, note\n1, "a, {PHONE}"\n2, {PHONE}\n',
    "a.tsv": f'note\tn\n"plain" {PHONE}\t1\n',
    "a.jsonl": f'{{"n": 1.50, "note" : "電{PHONE}", "m": {{"note": 1e3}}}}\r\n\n'
    f'{{"note":"\\u96fb{PHONE}\\ud800"}}\n{{"note": null}}',
}


def names_here():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("name", FILES)
def test_only_the_identifiers_change_and_the_vault_undoes_that(redact, command, name):
    Path(name).write_bytes(FILES[name].encode())
    assert redact(name, "--out", f"out-{name}", "--vault", "v")[:2] == (0, "")
    assert Path(f"out-{name}").read_bytes() == FILES[name].replace(PHONE, GONE).encode()
    assert command("restore", f"out-{name}", "--vault", "v", "--out", f"back-{name}")[0] == 0
    assert Path(f"back-{name}").read_bytes() == Path(name).read_bytes()
    assert PHONE.encode() not in Path("v").read_bytes()
    assert {Path(each).stat().st_mode & 0o777 for each in ("v", f"back-{name}")} == {0o600}


CELLS = st.lists(st.sampled_from([*'a ,"\n\r=電', f"({PHONE})."]), max_size=6).map("".join)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
def test_a_table_reads_back_as_pythons_csv_module_would_have_it(redact, by_form, rows, quoting):
    with Path("a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=quoting).writerows([("other", "note"), *rows])
    status, printed, _ = redact("a.csv", "--text-column", "note")
    assert status == 0
    assert list(csv.reader(io.StringIO(printed, newline="")))[1:] == [[a, by_form.redact(b).text] for a, b in rows]


def test_the_encoding_and_the_packing_are_kept_and_remembered(redact, command):
    content = f"編號,病歷\n1,電話{PHONE}\n".encode("cp950")
    Path("a.csv.gz").write_bytes(gzip.compress(content))
    redact("a.csv.gz", "--text-column", "病歷", "--encoding", "cp950", "--out", "b.csv.gz", "--vault", "v")
    assert gzip.decompress(Path("b.csv.gz").read_bytes()) == content.replace(PHONE.encode(), GONE.encode())
    command("restore", "b.csv.gz", "--vault", "v", "--out", "c.csv")
    assert Path("c.csv").read_bytes() == content


def test_a_workbook_keeps_its_other_cells_sheets_and_styles(redact, command):
    book = Workbook()
    for sheet in (book.active, book.create_sheet("hidden")):
        for row in (["day", "note", "sum"], [datetime(2024, 3, 5), f"=x {PHONE}", "=1+1"], [None, 13812345678]):
            sheet.append(row)
        sheet["B2"].data_type, sheet["B2"].font, sheet["B2"].hyperlink = "s", Font(bold=True), f"tel:{PHONE}"
    book["hidden"].sheet_state, book["hidden"]["A2"].comment = "hidden", Comment("x", "y")
    book.create_sheet("staff").append(["Ada"])
    book.save("a.xlsx")
    status, _, messages = redact("a.xlsx", "--text-column", "note", "--out", "b.xlsx", "--vault", "v")
    assert status == 0
    assert all(part in messages for part in ("column 'day'", "sheet 'staff'", "link (2)"))
    for sheet in load_workbook("b.xlsx").worksheets[:2]:
        assert list(sheet.values)[1:] == [(datetime(2024, 3, 5), f"=x {GONE}", "=1+1"), (None, GONE, None)]
        assert (sheet["B2"].data_type, sheet["B2"].font.bold, sheet["B2"].hyperlink) == ("s", True, None)
    command("restore", "b.xlsx", "--vault", "v", "--out", "c.xlsx")
    assert [list(sheet.values) for sheet in load_workbook("c.xlsx")] == [list(sheet.values) for sheet in book]


@pytest.mark.parametrize("kind", [pyarrow.large_string(), pyarrow.dictionary(pyarrow.int32(), pyarrow.string())])
def test_parquet_keeps_its_schema(redact, command, kind):
    columns = {
        "note": pyarrow.array([PHONE, None, ""], kind),
        "at": pyarrow.array([1, 2, None], pyarrow.timestamp("ns")),
    }
    parquet.write_table(table := pyarrow.table(columns, metadata={"ward": "7"}), "a.parquet")
    assert redact("a.parquet", "--out", "b.parquet", "--vault", "v")[0] == 0
    written = parquet.read_table("b.parquet")
    assert written.schema.equals(table.schema)
    assert (written["note"].to_pylist(), written["at"]) == ([GONE, None, ""], table["at"])
    command("restore", "b.parquet", "--vault", "v", "--out", "c.parquet")
    assert parquet.read_table("c.parquet")["note"].to_pylist() == [PHONE, None, ""]


def test_a_folder_keeps_its_shape_and_replaces_only_its_own_files(redact, command):
    Path("in/ward").mkdir(parents=True)
    for name, content in (("in/a.txt", PHONE), ("in/ward/b", "0987654321"), ("in/.old", PHONE)):
        Path(name).write_text(content)
    status, _, messages = redact("in", "--out", "out", "--vault", "v")
    assert (status, "hidden file (1)" in messages) == (0, True)
    assert {str(path): path.read_text() for path in Path("out").rglob("*") if path.is_file()} == {
        "out/a.txt": GONE,
        "out/ward/b": GONE,
    }
    command("restore", "out", "--vault", "v", "--out", "back")
    assert Path("back/ward/b").read_text() == "0987654321"
    assert [redact("in", "--out", "out", *flag)[0] for flag in ([], ["--overwrite"])] == [2, 0]
    Path("out/mine").touch()
    assert "holds other files" in redact("in", "--out", "out", "--overwrite")[2]


def test_rows_of_a_group_are_one_document_wherever_they_lie(redact, monkeypatch):
    monkeypatch.setattr("seqloom.jobs.answers._BATCH_RECORDS", 1)
    Path("a.csv").write_text("visit,name,note\n1,,Okafor is in\n2,Bo,Okafor and Bo\n,,Okafor\n1,,Dr. Okafor\n")
    _, printed, messages = redact("a.csv", "--group-column", "visit", "--known", "name=PERSON")
    assert printed == "visit,name,note\n1,,[PERSON_1] is in\n2,Bo,Okafor and [PERSON_1]\n,,Okafor\n1,,Dr. [PERSON_1]\n"
    assert "Not scanned: column 'visit'; column 'name'" in messages


def test_findings_have_the_shape_of_tags(redact):
    Path("a.jsonl").write_text(json.dumps({"id": 7, "text": f"電{PHONE}"}))
    span = {"start": 1, "end": 11, "label": "PHONE", "text": PHONE, "score": 1.0}
    assert json.loads(redact("a.jsonl", "--findings")[1]) == {"id": 7, "text": f"電{PHONE}", "spans": [span]}
    redact("a.jsonl", "--findings", "--out", "b.jsonl")
    assert Path("b.jsonl").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_worker_processes_give_the_same_bytes(run):
    rows = "".join(f"{n % 7},Dr. Okafor on 3/14/2023 at 09{n:08}\n" for n in range(1100))
    Path("a.csv").write_text(f"who,note\n{rows}")
    flags = ["redact", "a.csv", "--no-builtin", "--policy", "research", "--patient-column", "who", "--threads"]
    small_batches = "from seqloom.jobs import answers; answers._BATCH_RECORDS //= 10"
    one, two = (run(*flags, threads, before=small_batches).stdout for threads in (1, 2))
    assert one == two
    assert len({line.partition(" at ")[0] for line in one.splitlines()[1:]}) == 7


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("a.csv", f"Okafor,{PHONE}\n", ["--text-column", "note"], "no header that names 'note'"),
        ("a.csv", "id,note,x\n1,fine,\n2,call Okafor, now,\n", [], "a.csv:3: found 4 cells"),
        ("a.csv", 'id,note\n1,"Okafor" x\n', [], "broken quoting"),
        ("a.csv", "id,note\n1,Okafor\n", ["--known", "nme=PERSON"], "no column 'nme'"),
        ("a.csv", "id,note\n1,Okafor\n", ["--known", "id=NAME"], "'NAME' is not a kind"),
        ("a.csv", "id,note\n,Okafor\n", ["--policy", "research", "--patient-column", "id"], "is blank"),
        ("a.csv", "id,note\n1,Okafor\n", ["--patient-column", "id"], "shifts no dates"),
        ("a.csv", "id,note\n1,Okafor\n", ["--out", "b.xlsx"], "keeps the input's format"),
        ("a.jsonl", '{"text": "a"}\n{"text": "Okafor", "text": "b"}', [], "stands twice"),
        ("a.jsonl", '{"text": ["Okafor"]}', [], "holds list"),
        ("a.jsonl", '{"text": "a"}\n{"text": "Okafor', [], "a.jsonl:2: not valid JSON"),
        ("a.json", '[{"text": "a"}, "Okafor"]', [], "item 2: found str"),
        ("a.txt", "O\0k\0", [], "UTF-16"),
        ("a.txt", "id,note\n", ["--text-column", "note"], "no columns"),
        ("a.xlsx", "Okafor", [], "Excel workbook"),
        ("a.parquet", "Okafor", [], "as Parquet"),
    ],
)
def test_a_fault_writes_nothing_and_quotes_nothing(redact, name, content, flags, message):
    Path(name).write_text(content)
    status, printed, messages = redact(name, "--out", f"out-{name}", "--vault", "v", *flags)
    assert (status, printed, names_here()) == (2, "", [name])
    assert message in messages
    assert "Okafor" not in messages


@pytest.fixture
def vaulted(redact):
    Path("a.csv").write_text(f"note\n{PHONE}\n0987654321\nDr. Okafor\n")
    assert redact("a.csv", "--out", "b.csv", "--vault", "v")[0] == 0


@pytest.mark.parametrize(("key", "message"), [("", "needs a key"), ("another", "not the key")])
def test_a_missing_or_wrong_key_writes_nothing(vaulted, redact, command, monkeypatch, key, message):
    monkeypatch.setenv("SEQLOOM_KEY", key)
    before = Path("v").read_bytes()
    for status, printed, messages in (
        command("restore", "b.csv", "--vault", "v"),
        redact("a.csv", "--vault", "v", "--out", "c.csv"),
    ):
        assert (status, printed, message in messages) == (2, "", True)
    assert (names_here(), Path("v").read_bytes()) == (["a.csv", "b.csv", "b.csv.manifest.json", "v"], before)


@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        (f"Dr. [PERSON_1]\n{GONE}\n{GONE}\n", f"note\nDr. Okafor\n{PHONE}\n0987654321\n"),
        ("Dr. [PERSON_1]\n", "note\nDr. Okafor\n"),
        (f"{GONE}\n", "several originals"),
        ("Dr. [PERSON_1]!\n", "does not hold this text"),
    ],
)
def test_restoring_never_guesses(vaulted, command, rows, outcome):
    Path("b.csv").write_text(f"note\n{rows}")
    status, printed, messages = command("restore", "b.csv", "--vault", "v")
    assert printed == outcome if status == 0 else (printed == "" and outcome in messages)


def test_a_changed_entry_is_noticed(vaulted, command):
    with sqlite3.connect("v") as database:
        database.execute("UPDATE entries SET sealed = (SELECT max(sealed) FROM entries)")
    assert "damaged" in command("restore", "b.csv", "--vault", "v")[2]


def test_no_row_is_printed_before_the_vault_has_it(redact, monkeypatch):
    def commit(vault):
        if vault._database.execute("SELECT 1 FROM entries").fetchone():
            raise sqlite3.OperationalError("disk full")
        vault._database.commit()

    monkeypatch.setattr(Vault, "commit", commit)
    assert redact("--text", PHONE, "--vault", "v")[:2] == (2, "")


def test_a_known_number_goes_though_a_data_frame_gave_it_a_point(redact):
    Path("a.csv").write_text("mrn,note\n4471.0,see 4471\n")
    assert redact("a.csv", "--known", "mrn=RECORD")[1] == "mrn,note\n4471.0,see [RECORD_1]\n"


def test_a_vault_of_format_1_opens(command):
    Path("v").write_bytes(Path(__file__).with_name("format-1.vault").read_bytes())
    Path("a.csv").write_text(f"id,病歷\n1,{GONE}\n2,{GONE}\n", encoding="utf-8")
    assert command("restore", "a.csv", "--vault", "v")[1] == f"id,病歷\n1,{PHONE}\n2,0987654321\n"


def test_a_cell_in_several_styles_is_one_text(redact):
    book = Workbook()
    styled = CellRichText("call 09123", TextBlock(InlineFont(b=True), "45678"))
    for row in (["note", "other"], [styled, styled], ["merged"]):
        book.active.append(row)
    book.active.merge_cells("A3:B3")
    book.save("a.xlsx")
    assert redact("a.xlsx", "--out", "b.xlsx")[0] == 0
    assert list(load_workbook("b.xlsx", rich_text=True).active.values)[1] == (f"call {GONE}", styled)
