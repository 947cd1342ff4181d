"""What is left of the identifiers and of the clinical content, and at what cost."""

import re
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench, measure, timed
from benchmarks.page import Table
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
    _redact(redactor, files, out)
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


def _redact(redactor: Redactor, files: list[Path], out: Path) -> int:
    shutil.rmtree(out, ignore_errors=True)
    with warnings.catch_warnings(action="ignore"):
        return redactor.redact_file(files, out=out).counts["texts"]


def _samples(bench: Bench) -> Iterator[tuple[str, list[Path]]]:
    return ((name, sorted((bench.corpora.parent / "records").glob(pattern))) for name, pattern in FORMATS.items())


def fidelity(bench: Bench) -> Table:
    table = [["Format", "Files", "Identifying values left", "Clinical values unchanged", "Records made invalid"]]
    for name, files in _samples(bench):
        own = compare(files, Redactor(threads=bench.threads), bench.work / "records")
        same = own.clinical - len(own.changed)
        unchanged = f"{same:,} of {own.clinical:,} ({same / own.clinical:.2%})" if own.clinical else ""
        table.append(
            [name, str(len(files)), f"{len(own.left)} of {own.identifying:,}", unchanged, str(own.newly_invalid)]
        )
    return table


def speed(bench: Bench) -> Table:
    table = [["Format", "KB a record", "Records a second", "Time against the other parser's reading"]]
    for name, files in _samples(bench):
        redactors = [Redactor(threads=bench.threads) for _ in range(3)]
        count, seconds = min(timed(_redact, each, files, bench.work / "records") for each in redactors)
        theirs = min(timed(lambda own=files: list(map(read, own)))[1] for _ in range(3))
        size = sum(path.stat().st_size for path in files) / count / 1000
        table.append([name, f"{size:.1f}", f"{count / seconds:,.0f}", f"{seconds / theirs:.1f}"])
    return table


def memory(bench: Bench) -> Table:
    table, samples = [["Format", "Input, MB", "Peak memory, MB", "Against the smaller input"]], dict(_samples(bench))
    for name, ending in (("HL7 v2", ".hl7"), ("FHIR, NDJSON", ".ndjson")):
        once = "".join(path.read_text("utf-8-sig").strip() + "\n" for path in samples[name])
        peaks = []
        for megabytes in (2, 20):
            path = bench.work / f"records{ending}"
            with path.open("w", encoding="utf-8") as file:
                for number in range(round(megabytes * 10**6 / len(once))):
                    file.write(_with_other_ids(once, number))
            command = ["seqloom", "redact", path, "--out", bench.work / f"copy{ending}", "--overwrite"]
            peaks.append(measure([*command, "--threads", bench.threads]).megabytes)
            table.append(
                [name, f"{path.stat().st_size / 10**6:.0f}", f"{peaks[-1]:.0f}", f"{peaks[-1] / peaks[0]:.2f}"]
            )
    return table


def _with_other_ids(text: str, number: int) -> str:
    """Or a job would have no more ids to remember at ten times the size."""
    text = re.sub(r"\b[\da-f]{4}(?=[\da-f]{4}-[\da-f]{4}-)", f"{number:04x}", text)
    return re.sub(r"(?m)^((?:PID|ORC|OBR)\|[^|]*\|+)(?=\w)", rf"\g<1>{number}", text)
