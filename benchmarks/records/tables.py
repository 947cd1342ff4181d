"""What is left of the identifiers and of the clinical content, and at what cost."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench, measure, timed
from benchmarks.page import Table
from benchmarks.records.comparing import FORMATS, compare, redact_into
from benchmarks.records.reading import read
from seqloom import Redactor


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
        count, seconds = min(timed(redact_into, each, files, bench.work / "records") for each in redactors)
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
