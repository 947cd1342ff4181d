"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time, timedelta
from itertools import chain, count, islice
from math import isfinite
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

from seqloom.data.records.fields import as_text, find_field
from seqloom.data.records.headers import SAMPLE_ROWS, find_header, infer_layout, no_header
from seqloom.data.records.tables import Layout, Row, Sheet, Table, to_example
from seqloom.errors import InputError, cause_of, offer
from seqloom.io.files import DataFile, reading_from
from seqloom.io.findings import quote_name
from seqloom.io.limits import check_expansion

MOST_ROWS = 1_048_576
"""Excel's own limit."""
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
LONGEST_CELL = 32_767
_EXCEL_DIGITS = 15
# What XML cannot hold, and text that would be taken for the escape of such a character.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def open_excel(file: DataFile) -> Table:
    with ExitStack() as stack:
        sheet, layout = _choose_sheet(_open_sheets(file, stack), file)
        file.recognised |= {"sheet": sheet.title, **layout.describe()}
        titles = list(islice(_values(sheet, file), max(layout.start - 1, 0)))
        return Table(layout.columns, _rows(sheet, layout, file, stack.pop_all()), titles, {"sheet": sheet.title})


@contextmanager
def reading_workbook(file: DataFile) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about styles and extensions, which we do not read
            yield
    except InputError:
        raise
    except Exception as error:  # a damaged workbook fails in the zip, XML or cell code, each in its own way
        raise InputError(
            f"{file.name}: cannot read this as an Excel workbook ({cause_of(error)}). If it is an old .xls file, "
            "or has a password, save it as a plain .xlsx file or as CSV."
        ) from error


def open_zip(file: DataFile, stack: ExitStack) -> BinaryIO:
    with reading_from(file.name):
        binary = stack.enter_context(file.path.open("rb"))
    with reading_workbook(file):
        expanded = sum(entry.file_size for entry in ZipFile(binary).infolist())
    check_expansion(file.name, stored=file.path.stat().st_size, expanded=expanded, advice="save it as CSV")
    return binary


def _open_sheets(file: DataFile, stack: ExitStack) -> list[Any]:
    from openpyxl import load_workbook  # slow to import, and most runs have no use for it

    with reading_workbook(file):
        sheets: list[Any] = load_workbook(open_zip(file, stack), read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state too small a size, and the rows past it would go unread
    return sheets


def chosen_sheet(sheets: list[Any], chosen: str, file: DataFile) -> Any:
    titles = [sheet.title for sheet in sheets]
    title = find_field(titles, [chosen])
    if title is None and not (chosen.isdecimal() and 0 < int(chosen) <= len(sheets)):
        raise InputError(f"{file.name}: no sheet is called {quote_name(chosen)}. {offer(chosen, titles)}")
    return sheets[int(chosen) - 1 if title is None else titles.index(title)]


def find_layout(sheet: Any, rows: Iterable[list[Any]], file: DataFile) -> Layout | InputError | None:
    """Or why it has none, unless it is empty."""
    sample = [list(map(shown, values)) for values in islice(rows, SAMPLE_ROWS)]
    width = max(map(len, sample), default=0)
    sample = [cells + [""] * (width - len(cells)) for cells in sample]
    if layout := find_header(sample, file, lambda index: place_of(file, sheet, index + 1)) or infer_layout(
        sample, file
    ):
        return layout
    first = next((index for index, cells in enumerate(sample, 1) if any(cells)), None)
    return None if first is None else no_header(file, place_of(file, sheet, first), ", ".join(sample[first - 1]))


def no_layout(file: DataFile, outcomes: Iterable[Layout | InputError | None]) -> InputError:
    refusal = next((each for each in outcomes if isinstance(each, InputError)), None)
    return refusal or InputError(f"{file.name}: empty: there is no text in it. Check the --sheet.")


def _choose_sheet(sheets: list[Any], file: DataFile) -> tuple[Any, Layout]:
    if file.reading.sheet is not None:
        sheets = [chosen_sheet(sheets, file.reading.sheet, file)]
    else:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    outcomes = [find_layout(sheet, _values(sheet, file), file) for sheet in sheets]
    found = [(sheet, each) for sheet, each in zip(sheets, outcomes, strict=True) if isinstance(each, Layout)]
    if len(found) > 1:
        names = ", ".join(quote_name(sheet.title) for sheet, _ in found)
        raise InputError(f"{file.name}: several sheets hold texts: {names}. Choose one with --sheet.")
    if not found:
        raise no_layout(file, outcomes)
    return found[0]


def place_of(file: DataFile, sheet: Any, number: int) -> str:
    return f"{file.name}[{sheet.title}]:{number}"


def _values(sheet: Any, file: DataFile) -> Iterator[list[Any]]:
    """Each row, without the empty cells at its end."""
    rows = sheet.iter_rows()
    for number in count(1):
        with reading_workbook(file):
            cells = next(rows, None)
        if cells is None:
            return
        if number > MOST_ROWS:
            raise InputError(f"{file.name}: has more than Excel's {MOST_ROWS:,} rows. Save it as CSV.")
        last = next((at for at in range(len(cells), 0, -1) if cells[at - 1].value is not None), 0)
        yield trimmed(list(map(cell_value, cells[:last])))


def trimmed(values: list[Any]) -> list[Any]:
    while values and values[-1] in (None, ""):
        values.pop()
    return values


def cell_value(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "e":
        return None  # such as #N/A, from a lookup that failed
    if isinstance(value, str | list):  # a list is text in several styles
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), str(value))
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # the label 01, kept as a number and shown with its zero
    return value


def shown(value: Any) -> str:
    """As Excel would write it in a CSV file."""
    if isinstance(value, bool):
        return str(value).upper()
    return as_text(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _rows(sheet: Any, layout: Layout, file: DataFile, stack: ExitStack) -> Iterator[Row]:
    with stack:
        last = layout.start
        for number, values in islice(enumerate(_values(sheet, file), 1), layout.start, None):
            if not values:
                continue
            # Empty rows count only when something follows: formatting often reaches far below the data.
            for at, own in chain(((at, []) for at in range(last + 1, number)), [(number, values)]):
                if example := to_example(
                    list(map(shown, own))[: layout.width], layout, place_of(file, sheet, at), file
                ):
                    yield Row(example, own)
            last = number


def write_excel(sheet: Sheet, path: Path) -> None:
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
