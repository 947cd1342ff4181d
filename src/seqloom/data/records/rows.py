"""Rows with keys, from JSON, Parquet or memory: in the shape that `predict` prints, or in another tool's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from seqloom.data.example import Example
from seqloom.data.records import label_studio, prodigy
from seqloom.data.records.fields import (
    Keyed,
    as_text,
    find_field,
    find_label,
    find_texts,
    join_texts,
    list_at,
    read_labels,
    spans_in,
)
from seqloom.data.records.spans import SPAN_SHAPE, read_doccano_spans, read_spans
from seqloom.errors import InputError, excerpt
from seqloom.io.files import DataFile, Origin
from seqloom.io.findings import quote_name
from seqloom.io.reading import Reading
from seqloom.text.tokens import join_words, locate_words

_TAG_KEYS = ("tags", "ner_tags", "labels", "label", "upos", "pos_tags")
_SPAN_KEYS = ("spans", "entities", "label", "labels", "annotations")
_PLAIN_KEYS = {"text", "id", "document"}
_BOTH_KEYS = "'spans', nor 'tokens' with 'tags'"


def read_row(row: Any, place: str, file: DataFile) -> Example | None:
    try:
        return row_to_example(row, place, file)
    except InputError as error:
        file.set_aside(error, row)
        return None


def row_to_example(row: Any, place: str, origin: Origin) -> Example | None:
    """None for a row that has no answer to learn from. Where no labels are wanted, every row is an example."""
    if isinstance(row, str) and origin.task is None:
        return Example(row, place)
    if not isinstance(row, dict | Mapping):  # naming dict spares most rows the slow abstract check
        raise InputError(
            f"{place}: found {type(row).__name__}, expected an object. "
            'Give each text a row of its own, such as {"text": "..."}.'
        )
    if origin.task is None and _is_plain(row, origin.reading):
        return Example(row["text"], place, _id_of(row), row.get("document") or None)
    if label_studio.is_task(row):
        return label_studio.read_task(row, place, origin)
    example = _read_text(row, place, origin)
    if origin.task is None:
        return example
    if prodigy.is_answered(row) and origin.reading.label_column != "answer":
        if origin.reading.label_column in (None, "label", "accept", "spans"):
            return prodigy.with_answer(example, row, origin)
        if not prodigy.accepted(example, row, origin):
            return None
    return _with_spans(example, row, origin) if origin.task == "tag" else _with_labels(example, row, origin)


def _is_plain(row: Keyed, reading: Reading) -> bool:
    """The commonest row to predict on, in which there is nothing to look for."""
    chosen = reading.text_column or reading.learned_columns
    return not chosen and row.keys() <= _PLAIN_KEYS and type(row.get("text")) is type(row.get("document", "")) is str


def _read_text(row: Keyed, place: str, origin: Origin) -> Example:
    reading, names = origin.reading, list(row)
    keys = find_texts(names, reading, place)
    if not keys and not reading.text_columns and isinstance(row.get("data"), str):
        keys = ["data"]  # older doccano
    words_key = "tokens" if "tokens" in row else "words" if not keys and "words" in row else None
    if len(keys) == 1 and isinstance(row[keys[0]], list | tuple):
        words_key = keys.pop()
    elif reading.text_columns and find_field(keys, ["text"]) is None:
        words_key = None  # they are another text's
    words = _words(row, words_key, place)
    if not keys and words is None:
        raise InputError(
            f"{place}: the row has no {' and '.join(map(quote_name, reading.text_columns or ['text']))} or 'tokens' "
            f"(its keys: {_listed(names)}). Add one, or name the key with --text-column."
        )
    if odd := next((key for key in keys if isinstance(row[key], list | tuple | Mapping | bytes)), None):
        raise InputError(f"{place}: '{odd}' holds {type(row[odd]).__name__}. Write it as a string.")
    origin.recognised.setdefault("text", " + ".join(keys) or str(words_key))

    text, extents, real_spacing = join_texts(as_text(row[key]) for key in keys), None, True
    if words is not None:
        joined, extents = join_words(words)
        # A prediction on given tokens prints the rebuilt text too; its spacing is no more real for that.
        if text in ("", joined):
            text, real_spacing = joined, False
        elif (extents := locate_words(text, words)) is None:
            raise InputError(f"{place}: the tokens do not spell the text. Mend them, or give only one of the two.")
    return Example(
        text=text,
        place=place,
        id=_id_of(row),
        document=as_text(row.get("document")) or None,
        words=extents,
        real_spacing=real_spacing,
    )


def _id_of(row: Keyed) -> Any:
    identifier = row.get("id")
    return identifier if identifier == identifier else None  # not NaN


def _words(row: Keyed, key: str | None, place: str) -> list[str] | None:
    match row.get(key):
        case None | int():
            return None  # a count of tokens is no concern of ours
        case [{"text": _}, *_]:
            return None  # Prodigy's, which only served its own display
    return _strings(row, key, place)


def _with_spans(example: Example, row: Keyed, origin: Origin) -> Example:
    place, chosen = example.place, origin.reading.label_column
    if isinstance(cell := row.get(key := chosen or "label"), str) and (listed := spans_in(cell)) is not None:
        row = {**row, key: listed}  # as a table holds them
    names = [key for key, value in row.items() if value is not None]
    flat = [name for name in names if isinstance(row[name], list | tuple) and all(map(_is_single, row[name]))]
    tags_key = find_field(flat, [chosen] if chosen else _TAG_KEYS) if example.words is not None else None
    spans_key = find_field((name for name in names if name != tags_key), [chosen] if chosen else _SPAN_KEYS)
    if tags_key is not None and spans_key != "spans":
        spans_key = None
    if tags_key is None and spans_key is None and "annotation_id" in row:
        return replace(example, spans=())  # Label Studio's JSON-MIN leaves an empty list out
    if tags_key is None and (spans_key is None or _is_single(row[spans_key])):
        raise InputError(
            f"{place}: the row has no {quote_name(chosen) if chosen else _BOTH_KEYS} (its keys: {_listed(row)}). "
            f'Add "spans": [{SPAN_SHAPE}], or "spans": [] where there is nothing to mark. '
            "Name another key with --label-column; for a class, the task is 'classify'."
        )
    origin.recognised.setdefault("label", str(spans_key or tags_key))
    if row.get("relations"):
        origin.findings.add("unused_annotations", place)

    tags = None if tags_key is None else tuple(as_text(tag).strip() for tag in row[tags_key])
    if tags is not None and (len(tags) != len(example.words or ()) or not all(tags)):
        raise InputError(
            f"{place}: found {sum(map(bool, tags))} tags for {len(example.words or ())} tokens. Give one tag for each."
        )
    given = None if spans_key is None else list_at(row, spans_key, place)
    read = read_doccano_spans if given and _is_doccanos(row, spans_key, given[0]) else read_spans
    return replace(
        example,
        tags=tags,
        spans=None if given is None else read(given, example, origin),
        annotated=_annotated(row, place),
        score=min((score for span in given or () if (score := _score(span)) is not None), default=None),
    )


def _is_doccanos(row: Keyed, key: str | None, span: Any) -> bool:
    return "start_offset" in span if isinstance(span, Mapping) else key in ("label", "labels") and "id" in row


def _with_labels(example: Example, row: Keyed, origin: Origin) -> Example:
    place, reading = example.place, origin.reading
    if isinstance(scores := row.get("scores"), Mapping) and not reading.relabel:
        origin.scored_labels.update(map(str, scores))
    key = find_label(list(row), reading, place)
    if key is None:
        origin.unlabelled = origin.unlabelled or InputError(
            f"{place}: the row has no '{reading.label_column or 'label'}' (its keys: {_listed(row)}). "
            "Add one, or name the key with --label-column."
        )
        return replace(example, labels=())
    origin.recognised.setdefault("label", key)
    value = row[key]
    if isinstance(value, Mapping) and "choices" in value:
        value = value["choices"]  # Label Studio's JSON-MIN
    values = value if isinstance(value, list | tuple) else [value]
    if not all(map(_is_single, values)):
        raise InputError(
            f"{place}: '{key}' holds {excerpt(value)}. Give a class name, or a list of names; "
            "for spans, the task is 'tag'."
        )
    labels, multi_label = read_labels(list(map(as_text, values)), reading)
    # doccano writes even a single class as a list, under "label".
    multi_label |= values is value and key.lower() != "label"
    annotated = _annotated(row, place) if multi_label else None
    return replace(example, labels=labels, multi_label=multi_label, annotated=annotated, score=_score(row))


def _is_single(value: Any) -> bool:
    return not isinstance(value, list | tuple | Mapping)


def _score(answer: Any) -> float | None:
    score = answer.get("score") if isinstance(answer, Mapping) else None
    return score if isinstance(score, float | int) and 0 <= score <= 1 else None


def _annotated(row: Keyed, place: str) -> frozenset[str] | None:
    # Other tools use this key for true and false.
    names = None if _is_single(row.get("annotated")) else _strings(row, "annotated", place)
    return None if names is None else frozenset(names)


def _listed(keys: Any) -> str:
    return f"{', '.join(map(str, keys)) or 'none':.300}"


def _strings(row: Keyed, key: str | None, place: str) -> list[str]:
    values = list_at(row, key, place)
    if not all(isinstance(value, str) for value in values):
        raise InputError(f"{place}: '{key}' holds {excerpt(values)}. Write it as a list of strings.")
    return values
