"""Character spans as annotation tools write them, checked against their text."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from seqloom.data.example import Example, Span
from seqloom.data.files import Origin
from seqloom.data.findings import quote
from seqloom.data.formats.fields import as_text, whole_number
from seqloom.errors import InputError, excerpt

SPAN_SHAPE = '{"start": 0, "end": 4, "label": "PER"}'


def read_spans(given: Iterable[Any], example: Example, origin: Origin) -> tuple[Span, ...]:
    return tuple(sorted({span for each in given for span in _read_span(each, example, origin)}))


def _read_span(given: Any, example: Example, origin: Origin) -> Iterator[Span]:
    start = end = None
    labels: list[Any] = []
    match given:
        case {"answer": "reject" | "ignore"}:  # Prodigy, where a span has an answer of its own
            return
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
