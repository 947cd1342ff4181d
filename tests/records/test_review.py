import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from seqloom import Redactor
from tests.records.conftest import LAST
from tests.records.test_hl7 import message
from tests.reports.conftest import HOSTILE

NOTES = [
    f"😀 Call 0912345678 about 𠮷田 and Pellworth. {HOSTILE}",
    "Pellworth has lot 0987654321.\r\nCall 0912345678, not Pellworths.",
    "Order line 0912345678, or ask Ignatius or Ignatius",
]


@pytest.fixture
def notes(command):
    Path("notes.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in NOTES))
    assert command("review", "notes.jsonl", "--out=review.html", "--no-builtin")[0] == 0


@contextmanager
def opened(context):
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or faults.append(request))
    page.goto(Path("review.html").resolve().as_uri())
    yield page
    assert (faults, page.locator("img, b").count()) == ([], 0)
    page.close()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page):
    with page.expect_download() as download:
        press(page, "s")
    download.value.save_as("corrections.jsonl")


def select(page, words):
    """Their last occurrence in the text that is shown."""
    page.evaluate(
        """(words) => {
            const node = [...document.getElementById("text").childNodes].findLast((each) => each.data?.includes(words));
            const start = node.data.lastIndexOf(words);
            getSelection().setBaseAndExtent(node, start, node, start + words.length);
        }""",
        words,
    )


def test_from_the_first_click_to_the_corrected_output(notes, browser, redact):
    context = browser.new_context()
    with opened(context) as page:
        assert page.locator("#values mark").all_text_contents() == ["0912345678", "0987654321"]
        page.locator("#values li").nth(1).click()
        press(page, "k", "ArrowUp", "r", "ArrowUp", "ArrowRight", "ArrowRight", "Shift+K", "ArrowUp", "k", "u")
        press(page, "/")
        page.keyboard.type("pellworth\n")
        select(page, "𠮷田")
        press(page, "Shift+M")
    with opened(context) as page:
        assert page.locator("#progress").text_content() == "4 of 4 values decided."
        stored = page.evaluate("JSON.stringify([localStorage, sessionStorage])")
        assert [value for value in ("Pellworth", "pellworth", "0912345678", "田", "Call") if value in stored] == []
        press(page, "n", "n")
        select(page, "Ignatius")
        page.get_by_role("button", name="Mark here").click()
        save(page)
    context.close()
    status, printed, _ = redact("notes.jsonl", "--corrections=corrections.jsonl")
    assert [json.loads(line)["text"] for line in printed.splitlines()] == [
        f"😀 Call [PHONE_1] about [PERSON_1] and [PERSON_2]. {HOSTILE}",
        "[PERSON_1] has lot 0987654321.\r\nCall [PHONE_1], not Pellworths.",
        "Order line 0912345678, or ask Ignatius or [PERSON_1]",
    ]
    audit = Redactor(builtin=False).audit("corrections.jsonl")
    assert (status, audit.removed.count, audit.removed.total, sum(audit.needless.values())) == (0, 2, 6, 2)


def test_records_are_reviewed_by_their_free_text(browser, command, redact):
    Path("a.hl7").write_text(message(f"NTE|1||{LAST} sat with Pellworth \\T\\ son"), newline="")
    assert command("review", "a.hl7", "--out=review.html", "--no-builtin")[0] == 0
    context = browser.new_context(viewport={"width": 375, "height": 700})
    with opened(context) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.fill("#missed", "Pellworth")
        page.get_by_role("button", name="Mark everywhere").click()
        save(page)
    context.close()
    assert redact("a.hl7", "--corrections=corrections.jsonl")[1].endswith("[PERSON_1] sat with [PERSON_2] \\T\\ son\r")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "Pellworth is ill", "spans": []}, "c.jsonl:1: the input does not hold this text as it was reviewed"),
        ({"text": "Pellworth is well"}, "this is no decision"),
        ({"text": "Pellworth is well", "spans": [{"start": 0, "end": 99, "label": "PERSON"}]}, "outside its text"),
        (
            {"text": "Pellworth is well", "spans": [{"start": 0, "end": 4, "label": "PERSON", "text": "Pel"}]},
            "no longer covers",
        ),
        ({"text": "Pellworth is well", "spans": [{"start": 0, "end": 4, "label": "PERSON"}] * 2}, "overlap"),
    ],
)
def test_corrections_that_do_not_fit_are_refused_before_anything_is_printed(redact, row, message):
    Path("a.csv").write_text("note\nPellworth is well\n")
    Path("c.jsonl").write_text(json.dumps(row))
    status, printed, messages = redact("a.csv", "--corrections=c.jsonl")
    assert (status, printed, message in messages, "Pellworth" in messages) == (2, "", True, False)


def test_too_much_for_one_page(notes, command, monkeypatch):
    monkeypatch.setattr("seqloom.jobs.reviewing.MOST_TEXTS", 2)
    assert "at most 2 texts" in command("review", "notes.jsonl", "--out=other.html", "--no-builtin")[2]
