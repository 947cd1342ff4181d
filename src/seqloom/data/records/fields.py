"""Finding the text and the label among a table's columns or a row's keys, and reading their values as text."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from seqloom.errors import InputError, excerpt
from seqloom.io.reading import Reading

Keyed = Mapping[Any, Any]

_PLAINLY_TEXT = ("text", "文本")
PLAIN_LABELS = ("label", "labels", "標籤", "标签")
PLAIN_NAMES = (*_PLAINLY_TEXT, *PLAIN_LABELS)
"""These win over the other usual names, which may also be those of a column that is something else."""
TEXT_NAMES = (
    *_PLAINLY_TEXT,
    *("sentence", "review", "content", "comment", "message", "question", "query", "note", "body", "tweet"),
    *("文字", "內容", "内容", "句子", "評論", "评论", "正文"),
)
LABEL_NAMES = (
    *PLAIN_LABELS,
    *("category", "class", "intent", "sentiment", "topic", "target"),
    *("類別", "类别", "分類", "分类", "意圖", "意图", "情感"),
)
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_LIST = re.compile(rf'(?P<choices>\{{\s*"choices":\s*)?\[(?P<items>(?:[\s,]*+(?:{_ITEM}))*+)\s*\](?(choices)\s*\}})')
_LIST_IN_A_PATH = re.compile(r"\[(?:\*|\d*)\]|\.(?:\*|\d+)(?=\.|$)")
_SPANS = re.compile(r"\s*\[\s*[{\]]")


def fold(name: str) -> str:
    return name.strip().casefold()


def find_field(names: Iterable[str], wanted: Sequence[str]) -> str | None:
    """The first of the `wanted` names that is there, case and spaces aside."""
    names = list(names)
    by_key = {fold(name): name for name in names}
    return next((name if name in names else by_key[fold(name)] for name in wanted if fold(name) in by_key), None)


def plain_path(path: str) -> str:
    """Keys parted by dots. A list is passed through, so $.visits[*].note and visits.0.note are visits.note."""
    return _LIST_IN_A_PATH.sub("", fold(path).removeprefix("$")).lstrip(".")


def find_texts(names: Sequence[str], reading: Reading, place: str) -> list[str]:
    """The fields that make up the text; none unless all are there."""
    for wanted in (reading.text_columns, reading.learned_columns):
        found = [name for each in wanted if (name := find_field(names, [each])) is not None]
        if wanted and len(found) == len(wanted):
            return found
        if reading.text_columns:
            return []
    usual = _find_usual(names, TEXT_NAMES, place, "text")
    return [] if usual is None else [usual]


def find_label(names: Sequence[str], reading: Reading, place: str) -> str | None:
    if reading.label_column is not None:
        return find_field(names, [reading.label_column])
    return _find_usual(names, LABEL_NAMES, place, "label")


def _find_usual(names: Sequence[str], usual: Sequence[str], place: str, role: str) -> str | None:
    if usual[0] in names:
        return usual[0]
    found = sorted((name for name in names if fold(name) in usual), key=lambda name: usual.index(fold(name)))
    if len(set(found)) > 1 and fold(found[0]) not in PLAIN_NAMES:
        raise InputError(
            f"{place}: '{found[0]}' and '{found[-1]}' could each be the {role}. Choose with --{role}-column."
        )
    return found[0] if found else None


def join_texts(parts: Iterable[str]) -> str:
    """Such as a subject and a body."""
    return "\n".join(filter(None, parts))


def as_text(value: Any) -> str:
    """A single value. Data frames write a missing one as NaN, and then write the label 1 as 1.0."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, bool | list | dict) else str(value)


def list_at(row: Keyed, key: str | None, place: str) -> list[Any]:
    value = row.get(key)
    if not isinstance(value, list | tuple | None):
        raise InputError(f"{place}: '{key}' holds {excerpt(value)}. Write it as a list.")
    return list(value or ())


def whole_number(given: Any) -> int | None:
    """Data frames and annotation tools also write 4 as 4.0, "4" or a NumPy integer."""
    found = re.fullmatch(r"(-?\d{1,18})(\.0*)?", str(given))
    return int(found[1]) if found else None


def clean_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Labels stay text, so `01` and `NA` survive. Only blanks, repeats and outer spaces go."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))


def read_labels(values: Sequence[str], reading: Reading) -> tuple[tuple[str, ...], bool]:
    """The labels, and whether they answer a multi-label question. A separator alone says "none"; a blank, nothing."""
    if len(values) == 1 and (listed := _listed(values[0].strip())) is not None:
        return clean_labels(listed), True
    separator = reading.label_separator
    labels = clean_labels(part for value in values for part in (value.split(separator) if separator else [value]))
    return labels, len(labels) > 1 or bool(separator and any(map(str.strip, values)))


def _listed(cell: str) -> list[str] | None:
    """A list in a cell, as JSON, Python or NumPy writes one, or as Label Studio writes several choices."""
    if not (found := _LIST.fullmatch(cell)):
        return None
    items = re.findall(_ITEM, found["items"])
    try:
        with warnings.catch_warnings(action="ignore"):
            return [as_text((json.loads if item[0] == '"' else ast.literal_eval)(item)) for item in items]
    except (ValueError, SyntaxError):
        return None


def spans_in(cell: str) -> list[Any] | None:
    """Those that a cell holds as JSON, as in Label Studio's CSV files and our own."""
    try:
        spans = json.loads(cell) if _SPANS.match(cell) else None
    except (ValueError, RecursionError):
        return None
    return spans if spans is None or all(isinstance(span, dict) and "start" in span for span in spans) else None
