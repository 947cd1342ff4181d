"""A structured record on its way to being redacted: what each of its values is, and how to put a new one back.

A parser walks its format, hands every value to a `Draft`, and returns what writes the record anew once the values have
been put. It decides nothing about identifiers in free text, and the redactor knows nothing of the format.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum, auto
from itertools import accumulate
from typing import NamedTuple

from seqloom.data.records.known import KnownValues


class Form(StrEnum):
    TEXT = auto()
    """Free text, in which anything may stand."""
    TERM = auto()
    """The name of a code. Only a whole known name or a sure pattern goes from it."""
    CODE = auto()
    """A word for machines. Only what is known, or found elsewhere in the record, goes from it."""
    WHOLE = auto()
    """An identifier from end to end, as are all the forms below."""
    STRICT = auto()
    """One that has a syntax, which a placeholder would break. It gets a surrogate, or is left empty."""
    ID = auto()
    """One that joins records, so that its replacement must be the same throughout a job."""
    TIME = auto()
    INSTANT = auto()
    """A time that cannot be written as a year alone."""
    AGE = auto()
    """In years."""


SCANNED = (Form.TEXT, Form.TERM, Form.CODE)


class Field(NamedTuple):
    text: str
    form: Form = Form.TEXT
    kind: str = ""
    patient: str | None = None


Put = Callable[[str], object]
Edit = tuple[int, int, str]
PutFile = Callable[[bytes, str], object]
Content = str | Callable[[], bytes]
"""In base64, or what decodes it."""
Attach = Callable[["Draft", Content, str, PutFile], None]

_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,}+\s*+)++[A-Za-z0-9+/]*+={0,2}")
_LEAST_BASE64 = 100


class Run:
    """A piece of a text that its format stores apart. With no `put`, it is a label or a gap that only gives context."""

    __slots__ = ("edits", "put", "text")

    def __init__(self, text: str, put: Put | None = None) -> None:
        self.text, self.put = text, put
        self.edits: list[Edit] = []


class Draft:
    def __init__(self, place: str, encoding: str, attach: Attach) -> None:
        self.place, self.encoding, self._attach = place, encoding, attach
        self.known = KnownValues()
        self.patient: str | None = None
        """Whose dates those are that are added from now on."""
        self.dropped = Counter[str]()
        """What could not be read, and is left out."""
        self.depth = 0
        """How many attachments the parser is inside."""
        self._passages: dict[Field, list[tuple[Sequence[Run], str]]] = {}
        self._finishing: list[Callable[[], object]] = []

    def add(self, form: Form, value: str, put: Put, column: str, kind: str = "") -> None:
        """`column` says where it stands, in the standard's words and never in the record's."""
        if form is Form.CODE:
            put = _as_a_name(put)
        self.passage([Run(value, put)], column, form, kind)

    def text(self, value: str, put: Put, column: str, label: str = "") -> None:
        self.passage([Run(f"{label}: "), Run(value, put)] if label else [Run(value, put)], column)

    def identifier(self, kind: str, value: str, put: Put, column: str, form: Form = Form.WHOLE) -> None:
        """It goes from the record's free text too."""
        self.known.add(value, kind)
        self.add(form, value.strip(), put, column, kind)

    def passage(self, runs: Sequence[Run], column: str, form: Form = Form.TEXT, kind: str = "") -> None:
        if form is Form.TEXT:
            self._drop_base64(runs)
        if any(run.put and run.text.strip() for run in runs):
            field = Field("".join(run.text for run in runs), form, kind, self.patient)
            self._passages.setdefault(field, []).append((runs, column))

    def revised(self, runs: Sequence[tuple[Run, str]], column: str) -> None:
        """Each run is "inserted", "deleted" or neither. Read together, the two versions would make one garbled text."""
        self.passage([run for run, change in runs if change != "deleted"], column)
        if any(change == "deleted" for _, change in runs):
            self.passage([run for run, change in runs if change != "inserted"], column)

    def attachment(self, content: Content, media_type: str, put: PutFile) -> None:
        """`put` gets the new content and its type. What cannot be read becomes empty."""
        self._attach(self, content, media_type, put)

    def afterwards(self, step: Callable[[], object]) -> None:
        """For once the values have been put. Steps are taken in the order that they were given."""
        self._finishing.append(step)

    def fields(self) -> list[Field]:
        """Each distinct value once, in the order that `columns` and `apply` use."""
        terms = {field.text for field in self._passages if field.form is Form.TERM}
        return [
            field._replace(form=Form.TERM) if field.form is Form.TEXT and field.text in terms else field
            for field in self._passages
        ]

    def columns(self) -> list[list[str]]:
        return [[column for _, column in places] for places in self._passages.values()]

    def apply(self, edits: Iterable[Sequence[Edit]]) -> None:
        touched: dict[Run, None] = {}
        for places, own in zip(self._passages.values(), edits, strict=True):
            for runs, _ in places if own else ():
                touched |= dict.fromkeys(_share_out(runs, own))
        for run in touched:
            assert run.put
            run.put(edited(run.text, run.edits))
        for step in self._finishing:
            step()

    def _drop_base64(self, runs: Sequence[Run]) -> None:
        """In a place that its standard does not mark as an attachment, nothing says how to read it."""

        def dropped(found: re.Match[str]) -> str:
            data = found[0].rstrip()
            if len(data) < _LEAST_BASE64 or data.isupper() or data.islower():  # such as a gene's sequence
                return found[0]
            self.dropped["piece of base64 data"] += 1
            return found[0][len(data) :]

        for run in runs:
            if run.put and len(run.text) >= _LEAST_BASE64 and (text := _BASE64.sub(dropped, run.text)) != run.text:
                run.text = text
                run.put(text)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Of edits that overlap, the first gives the new text."""
    pieces, at = [], 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], not edit[2])):
        if start >= at:
            pieces += [text[at:start], new]
        at = max(at, end)
    return "".join(pieces) + text[at:]


def _share_out(runs: Sequence[Run], edits: Sequence[Edit]) -> Iterator[Run]:
    """The first run that an edit touches takes the new text, and the others lose their part."""
    starts = [0, *accumulate(len(run.text) for run in runs)]
    for start, end, new in edits:
        at = bisect_right(starts, start) - 1
        while at < len(runs) and starts[at] < end:
            if (run := runs[at]).put and run.text:
                run.edits.append((max(start - starts[at], 0), min(end - starts[at], len(run.text)), new))
                new = ""
                yield run
            at += 1


def _as_a_name(put: Put) -> Put:
    return lambda new: put(without_brackets(new))


def without_brackets(text: str) -> str:
    """Where a format takes a name but not any text."""
    return re.sub(r"\[([A-Z_]+_\w+)\]|\*+", lambda found: found[1] or "x", text)


def as_label(name: str) -> str:
    """patientName and patient_name say what a value is, as a label in a note does."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", name)
