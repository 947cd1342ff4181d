"""Rows in the shape that `predict` prints: from JSON Lines, or dictionaries in memory."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from seqloom.data.example import Example, Span
from seqloom.data.fields import LABEL_NAMES, TEXT_NAMES, clean_labels, find_field
from seqloom.data.files import Reading
from seqloom.errors import InputError
from seqloom.text.tokens import join_words, locate_words

_SPAN_SHAPE = '{"start": 0, "end": 4, "label": "PER"}'


def parse_json_lines(lines: Iterable[str], name: str) -> Iterator[tuple[str, Any]]:
    """Each row with its place."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{name}:{number}: not valid JSON ({cause}). Each line must hold one whole object."
            ) from error
        yield f"{name}:{number}", row


def row_to_example(row: Any, place: str, reading: Reading, *, labels_for: str | None) -> Example:
    """Read one row. `labels_for` names the task whose labels are wanted, if any are."""
    if isinstance(row, str) and labels_for is None:
        return Example(row, place)
    if not isinstance(row, Mapping):
        raise InputError(
            f"{place}: found {type(row).__name__}, expected an object. "
            'Give each text a row of its own, such as {"text": "..."}.'
        )
    example = _read_text(row, place, reading)
    if labels_for == "tag":
        return _with_spans(example, row, reading)
    return _with_labels(example, row, reading) if labels_for else example


def _read_text(row: Mapping[Any, Any], place: str, reading: Reading) -> Example:
    key = find_field(map(str, row), reading.text_column, TEXT_NAMES)
    text = row.get(key)
    words = _strings(row, "tokens", place)
    if text is None and words is None:
        raise InputError(
            f"{place}: the row has no '{reading.text_column or 'text'}' or 'tokens' "
            f"(its keys: {', '.join(map(str, row)) or 'none'}). Add one, or name the key with --text-column."
        )
    if not isinstance(text, str | None):
        raise InputError(f"{place}: '{key}' holds {type(text).__name__}. Write it as a string.")

    extents, real_spacing = None, True
    if words is not None:
        joined, extents = join_words(words)
        # A prediction on given tokens prints the rebuilt text too; its spacing is no more real for that.
        if text is None or text == joined:
            text, real_spacing = joined, False
        elif (extents := locate_words(text, words)) is None:
            raise InputError(f"{place}: the tokens do not spell the text. Mend them, or give only one of the two.")
    assert text is not None
    document = row.get("document")
    return Example(
        text=text,
        place=place,
        id=row.get("id"),
        document=None if document is None else str(document),
        words=extents,
        real_spacing=real_spacing,
    )


def _with_spans(example: Example, row: Mapping[Any, Any], reading: Reading) -> Example:
    place = example.place
    key = find_field(map(str, row), reading.label_column, ["tags", "ner_tags"] + ["labels"] * bool(example.words))
    tags = None if key is None else _strings(row, key, place)
    spans = row.get("spans")
    if tags is None and spans is None:
        raise InputError(
            f"{place}: the row has no 'spans' or 'tags'. Add \"spans\": [{_SPAN_SHAPE}], "
            'or "spans": [] where there is nothing to mark.'
        )
    if tags is not None:
        tags = [tag.strip() for tag in tags]
        if example.words is None or len(tags) != len(example.words) or not all(tags):
            raise InputError(
                f"{place}: found {sum(map(bool, tags))} tags for {len(example.words or ())} tokens. "
                "Give 'tokens', and one tag for each."
            )
    if not isinstance(spans, list | tuple | None):
        raise InputError(f"{place}: 'spans' must be a list, such as [{_SPAN_SHAPE}].")
    annotated = _strings(row, "annotated", place)
    return replace(
        example,
        tags=None if tags is None else tuple(tags),
        spans=None if spans is None else tuple(sorted({_span(span, example) for span in spans})),
        annotated=None if annotated is None else frozenset(annotated),
    )


def _span(given: Any, example: Example) -> Span:
    match given:
        case {"start": start, "end": end, "label": label}:
            quoted = given.get("text")
        case [start, end, label]:
            quoted = None
        case _:
            start = end = label = None
    start, end = _whole_number(start), _whole_number(end)
    if start is None or end is None or not isinstance(label, str) or not label.strip():
        raise InputError(f"{example.place}: cannot read the span {given!r:.80}. Write it as {_SPAN_SHAPE}.")
    covered = example.text[start:end]
    if not 0 <= start < end <= len(example.text) or not covered.strip():
        fault = f"covers no word of a text of {len(example.text)} characters"
    elif quoted is not None and quoted != covered:
        fault = f"covers {covered!r:.60}, but its 'text' is {quoted!r:.60}"
    else:
        start += len(covered) - len(covered.lstrip())
        return Span(start, start + len(covered.strip()), label.strip())
    raise InputError(
        f"{example.place}: the span from {start} to {end} {fault}. "
        "Mend it: offsets count characters from 0, and the end is exclusive."
    )


def _whole_number(given: Any) -> int | None:
    """Data frames and annotation tools also write 4 as 4.0, "4" or a NumPy integer."""
    found = re.fullmatch(r"(-?\d{1,18})(\.0*)?", str(given))
    return int(found[1]) if found else None


def _with_labels(example: Example, row: Mapping[Any, Any], reading: Reading) -> Example:
    key = find_field(map(str, row), reading.label_column, LABEL_NAMES)
    if key is None:
        raise InputError(
            f"{example.place}: the row has no '{reading.label_column or 'label'}' "
            f"(its keys: {', '.join(map(str, row))}). Add one, or name the key with --label-column."
        )
    value = row[key]
    listed = isinstance(value, list | tuple)
    labels = []
    for label in value if listed else [value]:
        if isinstance(label, list | tuple | Mapping):
            raise InputError(f"{example.place}: '{key}' holds {label!r:.60}. Give a class name, or a list of names.")
        if label is not None and label == label:  # a data frame's missing value is NaN
            name = json.dumps(label) if isinstance(label, bool) else str(label)
            labels += name.split(reading.label_separator) if reading.label_separator else [name]
    return replace(example, labels=clean_labels(labels), multi_label=listed or bool(reading.label_separator))


def _strings(row: Mapping[Any, Any], key: str, place: str) -> list[str] | None:
    value = row.get(key)
    if value is None:
        return None
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise InputError(f"{place}: '{key}' holds {value!r:.60}. Write it as a list of strings.")
    return list(value)
