"""brat's standoff format: a .txt file for each document, and its spans in an .ann file of the same name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from seqloom.data.example import Example, Span
from seqloom.data.records.spans import read_spans
from seqloom.errors import InputError
from seqloom.io.files import BYTE_ORDER_MARK, DataFile
from seqloom.io.findings import quote
from seqloom.io.folders import files_in
from seqloom.text.tokens import Extent

_SPAN = re.compile(r"T\S*\t(\S+) (\d{1,18} \d{1,18}(?:;\d{1,18} \d{1,18})*)\s*?(?:\t(.*))?")
_OTHER = re.compile(r"[REAMN#*]\S*\t.*")


class _Mark(NamedTuple):
    place: str
    label: str
    fragments: list[Extent]
    quoted: str | None

    def fits(self, text: str) -> bool:
        covered = "".join(text[start:end] for start, end in self.fragments)
        return self.quoted is None or "".join(covered.split()) == "".join(self.quoted.split())


def read_brat(source: DataFile) -> Iterator[Example]:
    is_folder = source.path.is_dir()
    paths = files_in(source.path) if is_folder else [source.path.with_suffix(".txt")]
    for path in dict.fromkeys(each.with_suffix(".txt") for each in paths if each.suffix in (".txt", ".ann")):
        name = (path.relative_to(source.path) if is_folder else Path(path.name)).with_suffix("").as_posix()
        file, standoff = DataFile(path, source.reading), path.with_suffix(".ann")
        example = Example(file.whole(), str(path), id=name, document=name)
        if source.task is None:
            yield example
        elif standoff.exists():
            yield _annotated(example, file, list(_marks(DataFile(standoff, source.reading), source)), source)
        else:
            source.findings.add("not_annotated", str(path))


def _marks(standoff: DataFile, source: DataFile) -> Iterator[_Mark]:
    unused = []
    for number, line in enumerate((line.strip(" \r\n") for line in standoff.lines()), 1):
        place = f"{standoff.name}:{number}"
        if found := _SPAN.fullmatch(line):
            fragments = [(int(start), int(end)) for start, end in map(str.split, found[2].split(";"))]
            yield _Mark(place, found[1], fragments, found[3])
        elif _OTHER.fullmatch(line):
            unused.append(place)
        elif line.strip():
            raise InputError(
                f"{place}: cannot read {quote(line)}. A span is written as T1, a tab, 'Person 0 3', a tab and its text."
            )
    if unused:
        source.findings.add("unused_annotations", unused[0])


def _annotated(example: Example, file: DataFile, marks: list[_Mark], source: DataFile) -> Example:
    # Offsets count line endings and a byte-order mark as they were then. The quoted texts show how that was.
    text, unix = example.text, example.text.replace("\r\n", "\n")
    versions = [text, unix, unix.replace("\n", "\r\n"), *[BYTE_ORDER_MARK + text] * file.has_byte_order_mark]
    text = max(versions, key=lambda version: sum(mark.fits(version) for mark in marks))
    shift = int(file.has_byte_order_mark and text.startswith(BYTE_ORDER_MARK))
    example, spans = replace(example, text=text[shift:]), set[Span]()
    for mark in marks:
        if not mark.fits(text):
            there = text[mark.fragments[0][0] : mark.fragments[-1][1]]
            raise InputError(
                f"{mark.place}: the span should be {quote(mark.quoted or '')}, but {file.name} has {quote(there)} "
                "there. Restore the text as it was annotated."
            )
        joined: list[Extent] = []
        for start, end in sorted(mark.fragments):  # brat also cuts a span wherever it crosses a line break
            joined.append((joined.pop()[0] if joined and not text[joined[-1][1] : start].strip() else start, end))
        if len(joined) > 1:
            source.findings.add("fragments", mark.place, quote(mark.quoted or ""))
        given = [(start - shift, end - shift, mark.label) for start, end in joined]
        spans.update(read_spans(given, replace(example, place=mark.place), source))
    return replace(example, spans=tuple(sorted(spans)))
