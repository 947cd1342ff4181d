"""CSV and TSV files with a header."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from seqloom.data.example import Example
from seqloom.data.fields import LABEL_NAMES, TEXT_NAMES, clean_labels, find_field
from seqloom.data.files import Reading
from seqloom.errors import InputError

_LINES_ABOVE_HEADER = 20
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    width: int
    text: int
    label: int | None
    id: int | None


def read_table(lines: Iterable[str], name: str, reading: Reading, *, labelled: bool) -> Iterator[Example]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = iter(lines)
    top = list(islice(lines, _LINES_ABOVE_HEADER))
    if not any(line.strip() for line in top):
        return
    header = _find_header(top, name, reading, labelled=labelled)
    body = chain(top[header.line :], lines)
    rows = csv.reader(body, delimiter=header.delimiter, strict=True, skipinitialspace=header.delimiter == ",")
    place = f"{name}:{header.line + 1}"
    try:
        for row in rows:
            # A row of empty cells is an empty text to predict on, but nothing to learn from.
            if any(map(str.strip, row)) if labelled else row or header.width == 1:
                yield _example(row or [""], header, place, reading)
            place = f"{name}:{header.line + rows.line_num + 1}"
    except csv.Error as error:
        raise InputError(
            f"{place}: broken quoting ({error}). A cell that begins with a double quote must end with one, "
            "and those inside it must be doubled."
        ) from error


def _find_header(top: list[str], name: str, reading: Reading, *, labelled: bool) -> _Header:
    """The first line, below any title, that some delimiter splits into columns that we can name."""
    found = []
    for number, line in enumerate(top, 1):
        for delimiter in sorted(",\t;|", key=line.count, reverse=True):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if columns := _choose_columns(cells, reading, labelled=labelled):
                for title in (cells[column] for column in columns[:2] if column is not None):
                    if cells.count(title) > 1:
                        raise InputError(f"{name}:{number}: two columns are called '{title}'. Rename one of them.")
                found.append(_Header(number, delimiter, len(cells), *columns))
                break
        # A title such as "Review" looks like a header of one column, so a wider one below it wins.
        if found and found[-1].width > 1:
            return found[-1]
    if found:
        return found[0]
    number, first = next((number, line.strip()) for number, line in enumerate(top, 1) if line.strip())
    wanted = f"'{reading.text_column or 'text'}'" + f" and '{reading.label_column or 'label'}'" * labelled
    raise InputError(
        f"{name}:{number}: found no header that names {wanted}; the first line is {first[:80]!r}. "
        f"Add a header line, or name the columns with --text-column{' and --label-column' * labelled}."
    )


def _choose_columns(cells: list[str], reading: Reading, *, labelled: bool) -> tuple[int, int | None, int | None] | None:
    text = find_field(cells, reading.text_column, TEXT_NAMES)
    label = find_field(cells, reading.label_column, LABEL_NAMES)
    identifier = find_field(cells, None, ["id"])
    # With one column known and one other left, the other needs no usual name.
    others = [cell for cell in cells if cell.strip() and cell not in (text, label, identifier)]
    if len(others) == 1 and text is None and label is not None and reading.text_column is None:
        text = others[0]
    elif len(others) == 1 and label is None and text is not None and reading.label_column is None:
        label = others[0]
    if text is None or (labelled and label is None):
        return None
    return (
        cells.index(text),
        cells.index(label) if labelled and label is not None else None,
        None if identifier is None else cells.index(identifier),
    )


def _example(row: list[str], header: _Header, place: str, reading: Reading) -> Example:
    if len(row) <= max(header.text, header.label or 0) or any(map(str.strip, row[header.width :])):
        raise InputError(
            f"{place}: found {len(row)} cell{'s' * (len(row) != 1)}, but the header has {header.width}. "
            f"Add what is missing, or put double quotes around a text that holds {header.delimiter!r}."
        )
    separator, labels = reading.label_separator, None
    if header.label is not None:
        labels = clean_labels(row[header.label].split(separator) if separator else [row[header.label]])
    return Example(
        text=row[header.text],
        place=place,
        id=row[header.id] if header.id is not None and header.id < len(row) else None,
        labels=labels,
        multi_label=bool(separator),
    )
