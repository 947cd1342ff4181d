"""Which row of a table is its header, and which columns hold the text and the label."""

from collections.abc import Callable, Collection
from statistics import fmean

from seqloom.data.records.fields import (
    LABEL_NAMES,
    PLAIN_NAMES,
    TEXT_NAMES,
    find_field,
    find_label,
    find_texts,
    fold,
)
from seqloom.data.records.tables import Cells, Layout, filled
from seqloom.errors import InputError
from seqloom.io.files import Origin
from seqloom.io.findings import quote, quote_name
from seqloom.io.limits import MOST_COLUMNS

ROWS_ABOVE_HEADER = 20
SAMPLE_ROWS = 1000
"""Enough to tell a column of labels from a column of texts where no header does."""
_LONGEST_NAME = 50


def find_header(top: list[Cells], origin: Origin, place: Callable[[int], str]) -> Layout | None:
    """The row, below any title, that most surely names the columns."""
    if (wide := next((index for index, cells in enumerate(top) if len(cells) > MOST_COLUMNS), None)) is not None:
        top = top[:wide]  # a long text may hold that many commas, but no header does
    if origin.rules is not None:
        return _by_rules(top[:ROWS_ABOVE_HEADER], origin.rules)
    if positions := _positions(origin):
        return _by_position(top, *positions)
    found = []
    for index, cells in enumerate(top[:ROWS_ABOVE_HEADER]):
        layout = _named(cells, index + 1, origin, place(index))
        if layout is not None and not _may_be_data(layout, top):
            found.append(layout)
    return max(found, key=lambda layout: layout.certainty, default=None)


def infer_layout(sample: list[Cells], origin: Origin) -> Layout | None:
    """For a table with no header: one column of a few short values that repeat, and prose in all the others."""
    rows = [cells for cells in sample if len(cells) <= MOST_COLUMNS and filled(cells)]
    if origin.rules is not None:
        return None
    if origin.reading.text_columns or origin.reading.label_column or len({len(cells) for cells in rows}) != 1:
        return None
    columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=True)]
    labels = [number for number, column in enumerate(columns) if _looks_like_labels(column)]
    if len(labels) > 1:  # texts may repeat too
        labels = [number for number in labels if not _looks_like_prose(columns[number])]
    texts = [number for number, column in enumerate(columns) if number not in labels and _looks_like_prose(column)]
    if len(labels) != 1 or not texts or len(texts) + 1 < len(columns):
        return None
    if columns[labels[0]].count(columns[labels[0]][0]) == 1:
        return None  # the first row may be a header in words that we do not know
    return Layout(0, None, len(columns), texts, labels[0] if origin.task else None)


def no_header(origin: Origin, place: str, first: str) -> InputError:
    if origin.rules is not None:
        return InputError(f"{place}: found no header that names a column of the policy. Give each column a rule.")
    reading, labelled = origin.reading, origin.task is not None
    wanted = [*(reading.text_columns or ["text"]), *[reading.label_column or "label"] * labelled]
    return InputError(
        f"{place}: found no header that names {' and '.join(map(quote_name, wanted))}; the first row is "
        f"{quote(first)}. "
        f"Name the columns with --text-column{' and --label-column' * labelled}, or give their numbers if there is "
        "no header. If this is not a table, name its --format."
    )


def _by_rules(top: list[Cells], rules: Collection[str]) -> Layout | None:
    """The row that names most of them. With none to go by, it is the first that is about as full as any."""
    found, fullest = [], max(map(filled, top), default=0)
    for index, cells in enumerate(top):
        named = sum(fold(cell) in rules for cell in cells)
        as_wide = sum(len(other) == len(cells) > 1 for other in top)
        if named or (not rules and filled(cells) and (filled(cells) > fullest / 2 or not index)):
            certainty = named, as_wide, filled(cells) > fullest / 2
            found.append(Layout(index + 1, cells, len(cells), [], None, certainty=certainty))
    return max(found, key=lambda layout: layout.certainty, default=None)


def _positions(origin: Origin) -> tuple[list[int], int | None] | None:
    """Columns that the user gave by number, counting from 1."""
    texts, label = origin.reading.text_columns, origin.reading.label_column if origin.task else None
    chosen = [*texts, *([] if label is None else [label])]
    if not any(name.isdecimal() for name in chosen):
        return None
    if not all(name.isdecimal() and int(name) for name in chosen) or not texts or (origin.task and label is None):
        raise InputError(
            f"{origin.name}: give every column by its number, counting from 1, or every one by its name: "
            f"--text-column{' and --label-column' * bool(origin.task)}."
        )
    return [int(name) - 1 for name in texts], None if label is None else int(label) - 1


def _by_position(top: list[Cells], texts: list[int], label: int | None) -> Layout | None:
    needed = max(*texts, label or 0) + 1
    index, cells = next(((index, cells) for index, cells in enumerate(top) if filled(cells)), (0, []))
    if len(cells) < needed:
        return None
    named = fold(cells[texts[0]]) in TEXT_NAMES or (label is not None and fold(cells[label]) in PLAIN_NAMES)
    return Layout(index + named, cells if named else None, len(cells), texts, label)


def _named(cells: Cells, start: int, origin: Origin, place: str) -> Layout | None:
    reading = origin.reading
    texts = find_texts(cells, reading, place)
    label = find_label(cells, reading, place) if origin.task else find_field(cells, LABEL_NAMES)
    identifier = find_field(cells, ["id"])
    # With one column known and one other left, the other needs no usual name.
    others = [cell for cell in cells if cell.strip() and cell not in (*texts, label, identifier)]
    if len(others) == 1 and len(others[0]) <= _LONGEST_NAME:
        if not texts and label is not None and not reading.text_columns:
            texts = others
        elif texts and label is None and reading.label_column is None:
            label = others[0]
    if not texts or (origin.task and label is None):
        return None
    label = label if origin.task else None
    if twice := next((name for name in (*texts, label) if name is not None and cells.count(name) > 1), None):
        raise InputError(f"{place}: two columns are called {quote_name(twice)}. Rename one of them.")
    if label in texts:
        raise InputError(
            f"{place}: {quote_name(label or '')} is both the text and the label. Choose another column for one."
        )
    label_at, id_at = (None if name is None else cells.index(name) for name in (label, identifier))
    chosen = {
        *map(fold, reading.text_columns or reading.learned_columns),
        fold(reading.label_column or "label"),
        *PLAIN_NAMES,
    }
    known = {fold(cell) for cell in cells} & {*chosen, *TEXT_NAMES, *LABEL_NAMES, "id"}
    certainty = len(known) > 1, bool(known & chosen), filled(cells) > 1
    return Layout(start, cells, len(cells), [cells.index(name) for name in texts], label_at, id_at, certainty)


def _may_be_data(layout: Layout, top: list[Cells]) -> bool:
    """In a file with no header, a row labelled "question" or "review" has a usual name in it too."""
    if any(layout.certainty[:2]):
        return False
    header = layout.columns
    column = next((column for column, name in enumerate(header) if fold(name) in (*TEXT_NAMES, *LABEL_NAMES)), 0)
    recurs = any(cells != header and cells[column : column + 1] == [header[column]] for cells in top)
    rows_above = any(filled(cells) == filled(header) > 1 for cells in top[: layout.start - 1])
    return (recurs and filled(header) > 1) or rows_above


def _looks_like_labels(column: Cells) -> bool:
    return max(map(len, column)) <= _LONGEST_NAME and any(column) and len(set(column)) <= len(column) / 2


def _looks_like_prose(column: Cells) -> bool:
    """Unlike ids and dates, most of it has letters, with spaces between them or in a script that has none."""
    return fmean(any(map(str.isalpha, cell[:99])) and (" " in cell or not cell.isascii()) for cell in column) > 0.5
