"""Character spans as annotation tools write them, checked against their text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain
from typing import Any

from seqloom.data.example import Example, Span
from seqloom.data.records.fields import as_text, whole_number
from seqloom.errors import InputError, excerpt
from seqloom.io.files import Origin
from seqloom.io.findings import quote

SPAN_SHAPE = '{"start": 0, "end": 4, "label": "PER"}'
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z])[A-Za-z]|(?<=\d)\d")


def read_doccano_spans(given: list[Any], example: Example, origin: Origin) -> tuple[Span, ...]:
    """doccano counts in UTF-16, where an emoji or a rare Chinese character is two. Others with its shape do not."""
    text = example.text
    if not given or max(text, default="") <= "\uffff":
        return read_spans(given, example, origin)
    places = {unit: at for at, unit in enumerate(accumulate((1 + (char > "\uffff") for char in text), initial=0))}
    parts = [_parts(each, example) for each in given]
    as_given = [(start, end) for start, end, _ in filter(None, parts)]
    moved = [(places.get(start, -1), places.get(end, -1)) for start, end in as_given]
    if moved == as_given or _misfits(text, moved) > _misfits(text, as_given) or -1 in chain(*moved):
        return read_spans(given, example, origin)
    start, end = next(new for new, old in zip(moved, as_given, strict=True) if new != old)
    origin.findings.add("utf16_offsets", example.place, quote(text[start:end]))
    labels = (own for *_, own in filter(None, parts))
    shifted = [{"start": start, "end": end, "labels": own} for (start, end), own in zip(moved, labels, strict=True)]
    return read_spans(shifted, example, origin)


def _misfits(text: str, extents: list[tuple[int, int]]) -> int:
    """How many of their edges lie inside a word, outside the text, or beside white space of their own."""
    inside = sum(bool(_INSIDE_A_WORD.match(text, edge)) for extent in extents for edge in extent)
    return inside + sum(end > len(text) or text[start:end] != text[start:end].strip() for start, end in extents)


def read_spans(given: Iterable[Any], example: Example, origin: Origin) -> tuple[Span, ...]:
    return tuple(sorted({span for each in given for span in _read_span(each, example, origin)}))


def _parts(given: Any, example: Example) -> tuple[int, int, list[Any]] | None:
    """Its start, end and labels."""
    start = end = None
    labels: list[Any] = []
    match given:
        case {"answer": "reject" | "ignore"}:  # Prodigy, where a span has an answer of its own
            return None
        case {"start": start, "end": end, "labels": [*labels]}:  # Label Studio
            pass
        case (
            {"start": start, "end": end, "label": label}
            | {"start_offset": start, "end_offset": end, "label": label}  # doccano
            | [start, end, label]
        ):
            labels = [label]
    start, end = whole_number(start), whole_number(end)
    if start is None or end is None or any(isinstance(label, list | Mapping) for label in labels):
        raise InputError(f"{example.place}: cannot read the span {excerpt(given)}. Write it as {SPAN_SHAPE}.")
    return start, end, labels


def _read_span(given: Any, example: Example, origin: Origin) -> Iterator[Span]:
    if (parts := _parts(given, example)) is None:
        return
    start, end, labels = parts
    start, end = _checked(start, end, given.get("text") if isinstance(given, Mapping) else None, example, origin)
    names = [name for label in labels if (name := as_text(label).strip())]
    if not names:
        origin.findings.add("untyped_span", example.place, quote(example.text[start:end]))
    yield from (Span(start, end, name) for name in names)


def _checked(start: int, end: int, quoted: Any, example: Example, origin: Origin) -> tuple[int, int]:
    text = example.text
    covered = text[start:end]
    if not 0 <= start < end <= len(text) or not covered.strip():
        fault = f"covers no word of a text of {len(text)} characters"
    elif isinstance(quoted, str) and _bare(quoted) != _bare(covered):
        fault = f"covers {quote(covered)}, but its 'text' is {quote(quoted)}"
    else:
        if covered != covered.strip():
            origin.findings.add("padded_span", example.place, quote(covered))
        start += len(covered) - len(covered.lstrip())
        return start, start + len(covered.strip())
    advice = "Offsets count characters from 0, and the end is exclusive. Mend them, or undo any change to the text."
    if max(text[:end], default="") > "\uffff":
        advice += " Some tools count an emoji or a rare Chinese character as two."
    if "\r\n" in text[:end]:
        advice += " Some tools count a Windows line break as one."
    raise InputError(f"{example.place}: the span from {start} to {end} {fault}. {advice}")


def _bare(text: str) -> str:
    """Tools quote a span with its white space changed, and Label Studio writes a line break as backslash and n."""
    return "".join(text.replace("\\n", "").split())
