"""Texts whose spans are marked in place, as in `Dr. [[PERSON:Lee]]`."""

import re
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
