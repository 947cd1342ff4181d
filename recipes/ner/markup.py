"""Texts whose spans are marked in place, as in `Dr. [[PERSON:Lee]]`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_MARK = re.compile(r"\[\[([A-Z_]+):|\]\](?=(?:\]\])*(?!\]))")


def unmarked(marked: str) -> Row:
    """A row in the shape that `predict` prints. Of nested marks, the outermost counts."""
    text, spans, opened, at = "", [], [], 0
    for mark in _MARK.finditer(marked):
        text, at = text + marked[at : mark.start()], mark.end()
        if mark[1]:
            opened.append((len(text), mark[1]))
        else:
            start, label = opened.pop()
            if not opened and (value := text[start:]).strip():
                start += len(value) - len(value.lstrip())
                spans.append({"start": start, "end": len(text.rstrip()), "label": label})
    if opened:
        raise ValueError(f"a mark is never closed in {marked!r}")
    return {"text": text + marked[at:], "spans": spans}


def read_notes(path: Path) -> list[Row]:
    """A line of --- parts the texts."""
    return [unmarked(text.strip()) for text in path.read_text(encoding="utf-8").split("\n---\n")]


def spliced(row: Row, changes: Iterable[tuple[int, int, Row]]) -> Row:
    """With other rows in place of some stretches, which must not overlap. A span that one touches is lost."""
    text, spans, at = "", [], 0

    def add(source: Row, start: int, end: int) -> None:
        nonlocal text
        shift, inside = len(text) - start, (s for s in source["spans"] if start <= s["start"] and s["end"] <= end)
        spans.extend(span | {"start": span["start"] + shift, "end": span["end"] + shift} for span in inside)
        text += source["text"][start:end]

    for start, end, new in sorted(changes, key=lambda change: change[0]):
        add(row, at, start)
        add(new, 0, len(new["text"]))
        at = end
    add(row, at, len(row["text"]))
    return row | {"text": text, "spans": spans}


def is_free(row: Row, start: int, end: int) -> bool:
    """Whether a stretch neither touches a span nor adjoins one."""
    return all(end < span["start"] or span["end"] < start for span in row["spans"])
