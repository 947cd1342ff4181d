"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, time
from itertools import chain, count, islice
from typing import Any
from zipfile import ZipFile

from seqloom.data.files import DataFile, reading_from
from seqloom.data.findings import quote_name
from seqloom.data.formats.fields import as_text, find_field
from seqloom.data.formats.headers import SAMPLE_ROWS, find_header, infer_layout, no_header
from seqloom.data.formats.tables import Layout, Row, Table, to_example
from seqloom.data.limits import check_expansion
from seqloom.errors import InputError, cause_of, offer

MOST_ROWS = 1_048_576
"""Excel's own limit."""
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")


def open_excel(file: DataFile) -> Table:
    with ExitStack() as stack:
        sheet, layout = _choose_sheet(_open_sheets(file, stack), file)
        file.recognised |= {"sheet": sheet.title, **layout.describe()}
        titles = list(islice(_values(sheet, file), max(layout.start - 1, 0)))
        return Table(layout.columns, _rows(sheet, layout, file, stack.pop_all()), titles, {"sheet": sheet.title})


@contextmanager
def _library(file: DataFile) -> Iterator[None]:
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


def open_workbook(file: DataFile, stack: ExitStack, **options: bool) -> Any:
    from openpyxl import load_workbook  # slow to import, and most runs have no use for it

    with reading_from(file.name):
        binary = stack.enter_context(file.path.open("rb"))
    with _library(file):
        expanded = sum(entry.file_size for entry in ZipFile(binary).infolist())
        check_expansion(file.name, stored=file.path.stat().st_size, expanded=expanded, advice="save it as CSV")
        return load_workbook(binary, **options)


def _open_sheets(file: DataFile, stack: ExitStack) -> list[Any]:
    sheets: list[Any] = open_workbook(file, stack, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state too small a size, and the rows past it would go unread
    return sheets


def chosen_sheet(sheets: list[Any], chosen: str, file: DataFile) -> Any:
    titles = [sheet.title for sheet in sheets]
    title = find_field(titles, [chosen])
    if title is None and not (chosen.isdecimal() and 0 < int(chosen) <= len(sheets)):
        raise InputError(f"{file.name}: no sheet is called {quote_name(chosen)}. {offer(chosen, titles)}")
    return sheets[int(chosen) - 1 if title is None else titles.index(title)]


def find_layout(sheet: Any, file: DataFile) -> Layout | InputError | None:
    """Or why it has none, unless it is empty."""
    sample = [list(map(shown, values)) for values in islice(_values(sheet, file), SAMPLE_ROWS)]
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
    outcomes = [find_layout(sheet, file) for sheet in sheets]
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
        with _library(file):
            cells = next(rows, None)
        if cells is None:
            return
        if number > MOST_ROWS:
            raise InputError(f"{file.name}: has more than Excel's {MOST_ROWS:,} rows. Save it as CSV.")
        values = list(map(cell_value, cells))
        while values and values[-1] in (None, ""):
            values.pop()
        yield values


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
