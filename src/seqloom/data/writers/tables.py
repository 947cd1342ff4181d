"""Rows as a CSV, TSV, Excel or Parquet file. Text stays text: no cell that we write becomes a formula."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from math import isfinite
from pathlib import Path
from typing import Any

from seqloom.data.files import BYTE_ORDER_MARK, suffix_of
from seqloom.data.formats.excel import MOST_ROWS
from seqloom.data.formats.fields import as_text
from seqloom.data.writers.output import encodable, open_text
from seqloom.errors import InputError, require_extra

LONGEST_CELL = 32_767
_EXCEL_DIGITS = 15
_PARQUET_GROUP = 10_000
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")
# What XML cannot hold, and text that would be taken for the escape of such a character.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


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


def is_table(path: Path) -> bool:
    return suffix_of(path) in _WRITERS


def check_writable(path: Path) -> None:
    if suffix_of(path) in (".xlsx", ".parquet") and path.suffix.lower() == ".gz":
        raise InputError(f"{path}: this format is compressed already. Take .gz off the name.")
    if suffix_of(path) == ".parquet":
        require_extra("Writing Parquet", "parquet", ["pyarrow"])


def write_table(sheet: Sheet, path: Path) -> None:
    _WRITERS[suffix_of(path)](sheet, path)


def _write_delimited(sheet: Sheet, path: Path) -> None:
    # Cells that came from a file of this kind go back untouched, and are no more formulas than they were.
    untouched = len(sheet.given) if "delimiter" in sheet.style else 0
    delimiter = sheet.style.get("delimiter", ",")
    if suffix_of(path) == ".tsv" or delimiter == "\t":
        delimiter = "\t" if suffix_of(path) == ".tsv" else ","
    with open_text(path) as file:
        file.write(
            BYTE_ORDER_MARK * sheet.style.get("byte_order_mark", "sheet" in sheet.style)
        )  # Excel needs it to know UTF-8
        writer = csv.writer(file, delimiter=delimiter)
        for row in chain(sheet.titles, [sheet.columns], sheet.rows):
            cells = [encodable(as_text(value)) for value in row]
            writer.writerow([*cells[:untouched], *map(_inert, cells[untouched:])])


def _inert(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _write_excel(sheet: Sheet, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any, number: int) -> Any:
        if value is None or _is_native(value):
            return value
        text = escaped_cell(as_text(value))
        if len(text) > LONGEST_CELL:
            raise InputError(
                f"{path.name}: row {number} has a cell of {len(text):,} characters, and Excel holds "
                f"{LONGEST_CELL:,}. Write a .csv or .jsonl file instead."
            )
        made = WriteOnlyCell(page, text)
        made.data_type = "s"  # else text that begins with = is stored as a formula
        return made

    book = Workbook(write_only=True)
    page: Any = book.create_sheet(sheet.style.get("sheet"))
    try:
        for number, row in enumerate(chain(sheet.titles, [sheet.columns], sheet.rows), 1):
            if number > MOST_ROWS:
                raise InputError(f"{path.name}: Excel holds {MOST_ROWS:,} rows. Write a .csv or .jsonl file instead.")
            page.append([cell(value, number) for value in row])
    finally:
        book.save(path)  # which also removes the library's temporary copy of the rows


def escaped_cell(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _is_native(value: Any) -> bool:
    if isinstance(value, datetime | time):
        return value.tzinfo is None
    if isinstance(value, int | float):
        return isfinite(value) if isinstance(value, float) else abs(value) < 10**_EXCEL_DIGITS
    return isinstance(value, date | timedelta)


def _write_parquet(sheet: Sheet, path: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    if len(set(sheet.columns)) < len(sheet.columns):
        raise InputError(f"{path.name}: Parquet needs a name of its own for each column. Rename them, or write CSV.")
    typed = sheet.style.get("schema")
    fields = list(typed or (pyarrow.field(encodable(name), pyarrow.string()) for name in sheet.given))
    fields += [
        pyarrow.field(name, pyarrow.float64() if kind is float else pyarrow.string())
        for name, kind in sheet.added.items()
    ]
    schema, rows = pyarrow.schema(fields, metadata=typed and typed.metadata), iter(sheet.rows)
    with ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _PARQUET_GROUP)):
            columns = [
                [
                    value if value is None or each.type != pyarrow.string() else encodable(as_text(value))
                    for value in values
                ]
                for each, values in zip(fields, zip(*group, strict=True), strict=True)
            ]
            writer.write_table(pyarrow.table(columns, schema=schema))


_WRITERS: dict[str, Callable[[Sheet, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
}
