"""A table's rows as examples, and as they were, for writing back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from seqloom.data.example import Example
from seqloom.data.files import BYTE_ORDER_MARK, Origin
from seqloom.data.formats.fields import (
    join_texts,
    read_labels,
)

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


@dataclass(frozen=True)
class Layout:
    start: int
    """How many rows stand above the first text."""
    header: Cells | None
    width: int
    texts: list[int]
    label: int | None
    id: int | None = None
    certainty: tuple[bool, ...] = ()
    """Ranks the rows that might be the header. A title such as "Review, May" has a usual name in it too."""

    @property
    def columns(self) -> list[str]:
        return self.header or [f"column {number + 1}" for number in range(self.width)]

    def describe(self) -> dict[str, str]:
        names = [name.strip() for name in self.columns]
        described = {"text": " + ".join(names[column] for column in self.texts)}
        described |= {} if self.label is None else {"label": names[self.label]}
        return described | {"header": "absent" if self.header is None else f"in row {self.start}"}


def to_example(cells: Cells, layout: Layout, place: str, origin: Origin) -> Example | None:
    """None for a row that is no example. One of empty cells is a text to predict on, but nothing to learn from."""
    cells = cells + [""] * (layout.width - len(cells))
    labels, multi_label = None, False
    if layout.label is not None:
        if not filled(cells):
            return None
        if layout.header and [cells[0].lstrip(BYTE_ORDER_MARK), *cells[1:]] == layout.header:
            origin.findings.add("repeated_header", place)
            return None
        labels, multi_label = read_labels([cells[layout.label]], origin.reading)
    return Example(
        text=join_texts(cells[column] for column in layout.texts),
        place=place,
        id=None if layout.id is None else cells[layout.id],
        labels=labels,
        multi_label=multi_label,
    )


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)
