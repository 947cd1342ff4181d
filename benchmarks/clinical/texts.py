"""Documents that training never saw, with their true identifiers marked. The marks are model-labelled."""

import csv
import textwrap
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from recipes.ner.clinical import documents
from recipes.ner.markup import Row, read_notes, spliced

_HERE = Path(__file__).parent
_WIDTH = 60

REAL = {
    "notes": ("aci-bench-notes", "mts-dialog-notes"),
    "speech": ("aci-bench-dialogues", "mts-dialog-dialogues"),
    "case reports": ("maccrobat",),
    "mainland case records": ("cn-cmb-clin",),
    "mainland patients' questions": ("cn-huatuo-qa",),
    "Taiwanese exams": ("tw-nurse-practitioner-exam",),
}
WRITTEN = {"shorthand": "shorthand", "operative, pathology and radiology": "reports", "Taiwanese charts": "charts"}


def real(corpora: Path, name: str, split: str) -> list[Row]:
    marks = defaultdict(list)
    with (_HERE / "marks.tsv").open(encoding="utf-8", newline="") as file:
        for mark in csv.DictReader(file, delimiter="\t"):
            span = {"start": int(mark["start"]), "end": int(mark["end"]), "label": mark["label"]}
            marks[mark["source"], mark["id"]].append(span)
    return [
        {"text": row["text"], "spans": marks[source, row["id"]]}
        for source in REAL[name]
        for row in documents(corpora, source, split)
    ]


def written(name: str, split: str) -> list[Row]:
    """Model-written, for the kinds of text that the real ones lack. Every third is for dev."""
    notes = read_notes(_HERE / "written" / f"{WRITTEN[name]}.txt")
    return [note for at, note in enumerate(notes) if (at % 3 == 0) == (split == "dev")]


def recased(rows: list[Row], change: Callable[[str], str]) -> list[Row]:
    """A letter whose other case is longer stays, so that the offsets do."""
    return [row | {"text": "".join(new if len(new := change(c)) == 1 else c for c in row["text"])} for row in rows]


def wrapped(rows: list[Row]) -> list[Row]:
    """English is broken at spaces, and Chinese anywhere."""
    return [_wrapped(row) for row in rows]


def _wrapped(row: Row) -> Row:
    text, breaks, at = row["text"], [], 0
    is_chinese = sum("一" <= char <= "鿿" for char in text) > len(text) / 4
    for line in text.split("\n"):
        if is_chinese:
            breaks += range(at + _WIDTH // 3, at + len(line), _WIDTH // 3)
        else:
            pieces = textwrap.wrap(line, _WIDTH, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)
            breaks += (at + len("".join(pieces[:count])) for count in range(1, len(pieces)))
        at += len(line) + 1
    broken = spliced({"text": text, "spans": []}, [(at, at, {"text": "\n", "spans": []}) for at in breaks])
    spans = [
        span
        | {
            "start": span["start"] + sum(at <= span["start"] for at in breaks),
            "end": span["end"] + sum(at < span["end"] for at in breaks),
        }
        for span in row["spans"]
    ]
    return row | {"text": broken["text"], "spans": spans}
