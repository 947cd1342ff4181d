"""A reviewer's decisions: for each text, exactly the spans that go from it."""

import hashlib
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from seqloom.data.records.draft import Form
from seqloom.data.records.json_values import line_value
from seqloom.errors import InputError, counted
from seqloom.io.files import DataFile, checksum
from seqloom.io.reading import Reading
from seqloom.redact.detect.finder import Note
from seqloom.redact.kinds import GIVEN, Finding
from seqloom.redact.policy import Policy

_SHAPE = '{"text": "...", "spans": [{"start": 0, "end": 4, "label": "PERSON"}]}'


class Corrections:
    def __init__(self, path: Path, policy: Policy) -> None:
        self.path, self.checksum = path, checksum(path)
        self._decided: dict[bytes, tuple[str, list[Finding]]] = {}
        for number, line in enumerate(DataFile(path, Reading()).lines(), 1):
            if line.strip():
                text, spans = _read_row(line_value(line, place := f"{path}:{number}"), place, policy)
                if self._decided.setdefault(_digest(text), (place, spans))[1] != spans:
                    raise InputError(f"{place}: an earlier line decides otherwise about the same text. Keep one.")
        if not self._decided:
            raise InputError(f"{path}: empty: it holds no decision. Save them again from the review page.")

    def __len__(self) -> int:
        return len(self._decided)

    def about(self, note: Note) -> list[Finding] | None:
        """None for a text that nobody reviewed."""
        found = self._decided.get(_digest(note.text)) if note.form is Form.TEXT else None
        return found[1] if found else None

    def check_against(self, notes: Iterable[Note]) -> None:
        unmet = dict(self._decided)
        for note in notes:
            unmet.pop(_digest(note.text), None)
        if unmet:
            raise InputError(
                f"{next(iter(unmet.values()))[0]}: the input does not hold this text as it was reviewed "
                f"({counted(len(unmet), 'such line')} in all). Give the files and options that `review` had. If the "
                "text has changed since, review it again, or delete its line."
            )


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()


def _read_row(row: Any, place: str, policy: Policy) -> tuple[str, list[Finding]]:
    match row:
        case {"text": str(text), "spans": list(given)}:
            spans = sorted(_read_span(each, text, place, policy) for each in given)
        case _:
            raise InputError(f"{place}: this is no decision. Give the file that the review page saved, of {_SHAPE}.")
    if any(first.end > second.start for first, second in pairwise(spans)):
        raise InputError(f"{place}: two spans overlap. Join them into one.")
    return text, spans


def _read_span(given: Any, text: str, place: str, policy: Policy) -> Finding:
    match given:
        case {"start": int(start), "end": int(end), "label": str(label)} if 0 <= start < end <= len(text):
            if given.get("text", text[start:end]) != text[start:end]:
                raise InputError(f"{place}: the span at {start} no longer covers its 'text'. Review this text again.")
        case _:
            raise InputError(f"{place}: a span lacks a label, or lies outside its text. Write each row as {_SHAPE}.")
    # A finding that the reviewer left alone is as doubtful as it was.
    score = given.get("score")
    return Finding(start, end, policy.kind_of(label) or "OTHER", GIVEN, score if isinstance(score, float) else 1.0)
