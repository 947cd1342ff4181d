"""A whole folder of mixed files: their names, and the report."""

import hashlib
import json
from pathlib import Path

import html5lib
import pytest

from tests.records.conftest import FIRST, LAST, NAME
from tests.records.test_documents import pdf
from tests.records.test_hl7 import message

RULES = '[deny]\nPERSON = ["Pellworth"]\n[columns]\nmrn = "RECORD"\nnote = "text"\nward = "keep"'


@pytest.fixture
def export():
    files = {
        "88412907/adt.dat": message().encode(),
        f"{LAST}.{FIRST}": f"Seen by Dr. {LAST}.".encode(),
        "letter.pdf": pdf("Call 0912345678"),
        "visits.csv": b"mrn,note,ward\n88412907,Pellworth is well,East\n",
    }
    for name, content in files.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_bytes(content)
    return files


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def test_telling_names_are_counted_and_not_quoted(export, redact, policy):
    status, _, messages = redact("in", "--out=out", "--policy", policy(RULES))
    assert (status, "may identify someone. Add --rename" in messages, "88412907" in messages) == (0, True, False)
    assert set(contents("out")) == set(export) - {"letter.pdf"} | {"letter.txt"}


def test_renamed_files_stay_joined_to_their_records_and_come_back(export, redact, command, policy):
    assert redact("in", "--out=out", "--rename", "--vault=v", "--policy", policy(RULES))[0] == 0
    copies = contents("out")
    shown = str(copies) + Path("out.manifest.json").read_text()
    assert [value for value in (FIRST, LAST, "88412907", "Pellworth") if value in shown] == []
    [(folder, record)] = [(name.partition("/")[0], own) for name, own in copies.items() if name.endswith(".dat")]
    assert f"PID|1||{folder}^".encode() in record
    assert any(own.startswith(f"mrn,note,ward\n{folder},".encode()) for own in copies.values())
    assert command("restore", "out", "--vault=v", "--out=back")[0] == 0
    del export["letter.pdf"]
    assert contents("back") == export | {"letter.txt": b"Call 0912345678\n"}


def test_the_report(export, redact, policy):
    Path("gold.jsonl").write_text(
        json.dumps({"text": f"{NAME} 0912345678", "spans": [[0, 19, "PERSON"], [20, 30, "PHONE"]]})
    )
    assert redact("in", "--out=out", "--policy", policy(RULES), "--report=report.html", "--audit=gold.jsonl")[0] == 0
    source = Path("report.html").read_text()
    assert [
        value for value in (FIRST, LAST, "88412907", "Pellworth", "0912345678", str(Path.cwd())) if value in source
    ] == []
    rows = [
        ["".join(cell.itertext()).strip() for cell in row]
        for row in html5lib.parse(source, namespaceHTMLElements=False).iter("tr")
    ]
    assert {hashlib.sha256(each).hexdigest() for side in ("in", "out") for each in contents(side).values()} <= {
        row[-1] for row in rows
    }
    assert [row[0] for row in rows if len(row[0]) == 1] == list("ABCDEFGHIJKLMNOPQR")
    assert all(row in rows for row in (["mrn", "RECORD 1", "1"], ["PID-5", "PERSON 2", "2"], ["ward", "copied unread"]))
    assert any(row[:2] == ["Identifiers removed", "1 of 2"] for row in rows)
    assert ("column &#39;ward&#39;" in source, "keeps or shifts" in source) == (True, False)


def test_the_report_says_when_a_policy_is_not_safe_harbor(export, redact, browser):
    assert redact("in/88412907", "--out=out", "--policy=research", "--report=report.html")[0] == 0
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto(Path("report.html").resolve().as_uri())
    assert "keeps or shifts what Safe Harbor wants removed: see C" in page.locator(".caution").text_content()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.close()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["in/visits.csv", "--report=r.html"], "Name the files and --out"),
        (["in", "--out=out", "--report=out/r.html"], "inside another output"),
        (["in", "--out=out", "--report=in/r.html"], "being read"),
        (["in", "--out=out", "--audit=gold.jsonl"], "Add --report"),
        (["in/visits.csv", "--out=out.csv", "--rename"], "the copy of one file"),
        (["in/88412907/adt.dat", "--known=mrn=RECORD"], "has no columns"),
        (["in", "--out=out", "--group-column=mrn"], "tables and nothing else"),
    ],
)
def test_options_that_do_not_fit(export, redact, flags, message):
    status, _, messages = redact(*flags)
    assert (status, message in messages, [path.name for path in Path().iterdir()]) == (2, True, ["in"])
