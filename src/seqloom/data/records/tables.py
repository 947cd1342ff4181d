"""A table's rows as examples, and as they were, for writing back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from seqloom.data.example import Example
from seqloom.data.records.fields import (
    fold,
    join_texts,
    read_labels,
    spans_in,
)
from seqloom.data.records.spans import SPAN_SHAPE, read_spans
from seqloom.errors import InputError
from seqloom.io.files import BYTE_ORDER_MARK, Origin
from seqloom.io.findings import quote

Cells = list[str]


class Row(NamedTuple):
    example: Example
    values: Sequence[Any]
    """As they are in the file, for writing it back."""


@dataclass
class Table:
    columns: list[str]
    rows: Iterator[Row]
    titles: Sequence[Sequence[Any]] = ()
    """The rows above the header."""
    style: dict[str, Any] = field(default_factory=dict)
    """What a writer of the same format needs to match this file, such as its delimiter."""


@dataclass
class Sheet:
    """A table to write: the columns that were `given`, as they were, and then those that we add."""

    given: Sequence[str]
    added: Mapping[str, type]
    rows: Iterable[Sequence[Any]]
    titles: Sequence[Sequence[Any]] = ()
    style: Mapping[str, Any] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*self.given, *self.added]


@dataclass(frozen=True)
class Layout:
    start: int
    """How many rows stand above the first text."""
    header: Cells | None
    width: int
    texts: list[int]
    label: int | None
    id: int | None = None
    certainty: tuple[int, ...] = ()
    """Ranks the rows that might be the header. A title such as "Review, May" has a usual name in it too."""

    @property
    def columns(self) -> list[str]:
        return self.header or [f"column {number + 1}" for number in range(self.width)]

    @cached_property
    def document(self) -> int | None:
        names = [fold(name) for name in self.columns]
        at = names.index("document") if "document" in names else None
        return None if at in (*self.texts, self.label) else at

    def describe(self) -> dict[str, str]:
        names = [name.strip() for name in self.columns]
        described = {"text": " + ".join(names[column] for column in self.texts)}
        described |= {} if self.label is None else {"label": names[self.label]}
        return described | {"header": "absent" if self.header is None else f"in row {self.start}"}


def to_example(cells: Cells, layout: Layout, place: str, origin: Origin) -> Example | None:
    """None for a row that is no example. One of empty cells is a text to predict on, but nothing to learn from."""
    cells = cells + [""] * (layout.width - len(cells))
    text, identifier = (
        join_texts(cells[column] for column in layout.texts),
        None if layout.id is None else cells[layout.id],
    )
    example = Example(text, place, identifier)
    if layout.label is not None:
        if not filled(cells):
            return None
        if layout.header and [cells[0].lstrip(BYTE_ORDER_MARK), *cells[1:]] == layout.header:
            origin.findings.add("repeated_header", place)
            return None
        example.document = None if layout.document is None else cells[layout.document].strip() or None
        return _labelled(example, cells[layout.label], origin)
    return example


def _labelled(example: Example, cell: str, origin: Origin) -> Example:
    spans = spans_in(cell)
    if origin.task != "tag":
        if spans:
            raise InputError(f"{example.place}: the label's cell holds spans, not a class. Did you mean 'tag'?")
        example.labels, example.multi_label = read_labels([cell], origin.reading)
    elif spans is None and cell.strip():
        raise InputError(
            f"{example.place}: the label's cell holds {quote(cell)}, and one to tag holds a list such as "
            f"[{SPAN_SHAPE}]. Did you mean 'classify'?"
        )
    else:
        example.spans = read_spans(spans or (), example, origin)
    return example


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def size_of(value: Any) -> int:
    """About how many bytes a row or a cell takes in memory."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, dict | list | tuple):
        return sum(map(size_of, value.values() if isinstance(value, dict) else value))
    return 8
