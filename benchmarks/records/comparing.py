"""A file beside its redacted copy. The tests use this too, so it imports none of the peers."""

import re
import shutil
import warnings
from pathlib import Path
from typing import NamedTuple

from benchmarks.records.reading import read
from seqloom import Redactor

FORMATS = {
    "HL7 v2": "hl7v2/*.hl7",
    "CDA": "cda/*.xml",
    "FHIR, NDJSON": "fhir/bulk/*.ndjson",
    "FHIR, TW Core": "fhir/tw-core/*.json",
    "DOCX": "documents/*.docx",
    "RTF": "documents/*.rtf",
    "PDF": "documents/*.pdf",
}
_SHORTEST = 4
"""Shorter values, such as an initial or the id 1, are in every file by chance."""


class Fidelity(NamedTuple):
    identifying: int
    left: list[tuple[str, str]]
    """Each with its file's name, as are those that are `changed`."""
    clinical: int
    changed: list[tuple[str, str, str]]
    newly_invalid: int


def compare(files: list[Path], redactor: Redactor, out: Path) -> Fidelity:
    redact_into(redactor, files, out)
    identifying, left, clinical, changed, newly_invalid = 0, [], 0, [], 0
    for path in files:
        before, after = read(path), read(out / path.name.replace(".pdf", ".txt"))
        values = {value for value in before.identifying if len(value) >= (_SHORTEST if value.isascii() else 2)}
        # A patient called White, or a town called Home, is in the clinical content too.
        sought = [each for each in values if not any(_holds(own, each) for own in set(before.clinical))]
        identifying, clinical = identifying + len(sought), clinical + len(before.clinical)
        left += ((path.name, value) for value in sought if _holds(after.everything, value))
        changed += (
            (path.name, old, new) for old, new in zip(before.clinical, after.clinical, strict=True) if old != new
        )
        newly_invalid += max(after.faults - before.faults, 0)
    return Fidelity(identifying, left, clinical, changed, newly_invalid)


def _holds(text: str, value: str) -> bool:
    return value in text and bool(re.search(rf"(?<![A-Za-z\d.]){re.escape(value)}(?![A-Za-z\d]|\.\d)", text))


def redact_into(redactor: Redactor, files: list[Path], out: Path) -> int:
    shutil.rmtree(out, ignore_errors=True)
    with warnings.catch_warnings(action="ignore"):
        return redactor.redact_file(files, out=out).counts["texts"]
