"""Excel workbooks."""

import io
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
from seqloom.data.records.rewriting import Cell, Record, Rewriter
from seqloom.data.records.tables import Layout, Row, Sheet, Table, to_example
from seqloom.errors import InputError, cause_of, offer
from seqloom.io.files import DataFile, reading_from
from seqloom.io.findings import quote_name
from seqloom.io.limits import check_expansion

MOST_ROWS = 1_048_576
"""Excel's own limit."""
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([$\w:]+)["']\s*/>""")
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
LONGEST_CELL = 32_767
_EXCEL_DIGITS = 15
# What XML cannot hold, and text that would be taken for the escape of such a character.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_TIMES: dict[str, Any] = {kind.__name__: kind for kind in (datetime, date, time)}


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


def _open_zip(file: DataFile, stack: ExitStack) -> BinaryIO:
    with reading_from(file.name):
        binary = stack.enter_context(file.path.open("rb"))
    with _library(file):
        expanded = sum(entry.file_size for entry in ZipFile(binary).infolist())
    check_expansion(file.name, stored=file.path.stat().st_size, expanded=expanded, advice="save it as CSV")
    return binary


def _open_sheets(file: DataFile, stack: ExitStack) -> list[Any]:
    from openpyxl import load_workbook  # slow to import, and most runs have no use for it

    with _library(file):
        sheets: list[Any] = load_workbook(_open_zip(file, stack), read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state too small a size, and the rows past it would go unread
    return sheets


class _Unmerged(ZipFile):
    """Hides merged ranges from openpyxl, which would make a cell for each row of a merged column."""

    def __init__(self, binary: BinaryIO) -> None:
        super().__init__(binary)
        self.ranges: dict[str, list[str]] = {}

    def open(self, name: Any, *others: Any, **options: Any) -> Any:
        with super().open(name, *others, **options) as part:
            content = part.read()
        self.ranges[name] = [each.decode() for each in _MERGED.findall(content)]
        return io.BytesIO(_MERGED.sub(b"", content) if self.ranges[name] else content)


def _load_whole(file: DataFile) -> Any:
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.worksheet.cell_range import MultiCellRange

    with ExitStack() as stack, _library(file):
        binary = _open_zip(file, stack)
        reader: Any = ExcelReader(binary, keep_vba=file.suffix == ".xlsm", rich_text=True)
        reader.archive = archive = _Unmerged(binary)
        reader.read()
        for sheet, part in reader.parser.find_sheets():
            if ranges := archive.ranges.get(part.target):
                reader.wb[sheet.name].merged_cells = MultiCellRange(" ".join(ranges))
        return reader.wb


def _chosen_sheet(sheets: list[Any], chosen: str, file: DataFile) -> Any:
    titles = [sheet.title for sheet in sheets]
    title = find_field(titles, [chosen])
    if title is None and not (chosen.isdecimal() and 0 < int(chosen) <= len(sheets)):
        raise InputError(f"{file.name}: no sheet is called {quote_name(chosen)}. {offer(chosen, titles)}")
    return sheets[int(chosen) - 1 if title is None else titles.index(title)]


def _find_layout(sheet: Any, rows: Iterable[list[Any]], file: DataFile) -> Layout | InputError | None:
    """Or why it has none, unless it is empty."""
    sample = [list(map(_shown, values)) for values in islice(rows, SAMPLE_ROWS)]
    width = max(map(len, sample), default=0)
    sample = [cells + [""] * (width - len(cells)) for cells in sample]
    if layout := find_header(sample, file, lambda index: _place_of(file, sheet, index + 1)) or infer_layout(
        sample, file
    ):
        return layout
    first = next((index for index, cells in enumerate(sample, 1) if any(cells)), None)
    return None if first is None else no_header(file, _place_of(file, sheet, first), ", ".join(sample[first - 1]))


def _no_layout(file: DataFile, outcomes: Iterable[Layout | InputError | None]) -> InputError:
    refusal = next((each for each in outcomes if isinstance(each, InputError)), None)
    return refusal or InputError(f"{file.name}: empty: there is no text in it. Check the --sheet.")


def _choose_sheet(sheets: list[Any], file: DataFile) -> tuple[Any, Layout]:
    if file.reading.sheet is not None:
        sheets = [_chosen_sheet(sheets, file.reading.sheet, file)]
    else:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    outcomes = [_find_layout(sheet, _values(sheet, file), file) for sheet in sheets]
    found = [(sheet, each) for sheet, each in zip(sheets, outcomes, strict=True) if isinstance(each, Layout)]
    if len(found) > 1:
        names = ", ".join(quote_name(sheet.title) for sheet, _ in found)
        raise InputError(f"{file.name}: several sheets hold texts: {names}. Choose one with --sheet.")
    if not found:
        raise _no_layout(file, outcomes)
    return found[0]


def _place_of(file: DataFile, sheet: Any, number: int) -> str:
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
        last = next((at for at in range(len(cells), 0, -1) if cells[at - 1].value is not None), 0)
        yield _trimmed(list(map(_cell_value, cells[:last])))


def _trimmed(values: list[Any]) -> list[Any]:
    while values and values[-1] in (None, ""):
        values.pop()
    return values


def _filled_cells(sheet: Any) -> dict[int, dict[int, Any]]:
    """By row and column. Every public way to ask for cells makes those between, and formatting may reach to XFD."""
    rows: dict[int, dict[int, Any]] = {}
    for (number, column), cell in sorted(sheet._cells.items()):  # noqa: SLF001
        if cell.value is not None or cell.comment:
            rows.setdefault(number, {})[column - 1] = cell
    return rows


def _as_values(rows: dict[int, dict[int, Any]]) -> Iterator[list[Any]]:
    for cells in (rows.get(number, {}) for number in range(1, max(rows, default=0) + 1)):
        yield _trimmed([_cell_value(cells[at]) if at in cells else None for at in range(max(cells, default=-1) + 1)])


def _cell_value(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "e":
        return None  # such as #N/A, from a lookup that failed
    if isinstance(value, str | list):  # a list is text in several styles
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), str(value))
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # the label 01, kept as a number and shown with its zero
    return value


def _shown(value: Any) -> str:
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
                    list(map(_shown, own))[: layout.width], layout, _place_of(file, sheet, at), file
                ):
                    yield Row(example, own)
            last = number


def write_excel(sheet: Sheet, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any, number: int) -> Any:
        if value is None or _is_native(value):
            return value
        text = _escaped_cell(as_text(value))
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


def _escaped_cell(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _is_native(value: Any) -> bool:
    if isinstance(value, datetime | time):
        return value.tzinfo is None
    if isinstance(value, int | float):
        return isfinite(value) if isinstance(value, float) else abs(value) < 10**_EXCEL_DIGITS
    return isinstance(value, date | timedelta)


class ExcelRewriter(Rewriter):
    """Every sheet that has the text's column, hidden ones too. The workbook is held in memory."""

    name = "excel"
    can_print = False

    def read(self) -> Iterator[Record]:
        self._book = _load_whole(self.file)
        sheets, wanted = self._book.worksheets, self.wanted.reading.sheet
        if any(sheet._pivots for sheet in sheets):  # noqa: SLF001 - openpyxl has no other way to them
            raise InputError(f"{self.file.name}: a pivot table keeps its own copy of the rows. Delete it, and save.")
        filled = {sheet.title: _filled_cells(sheet) for sheet in sheets}
        found = {
            sheet.title: _find_layout(sheet, _as_values(filled[sheet.title]), self.file)
            for sheet in (sheets if wanted is None else [_chosen_sheet(sheets, wanted, self.file)])
        }
        if not any(isinstance(layout, Layout) for layout in found.values()):
            raise _no_layout(self.file, found.values())
        for sheet in sheets:
            if isinstance(layout := found.get(sheet.title), Layout):
                yield from self._records(sheet, filled[sheet.title], layout)
            elif filled[sheet.title]:
                self.unscanned[f"sheet '{sheet.title}'"] = None

    def _records(self, sheet: Any, filled: dict[int, dict[int, Any]], layout: Layout) -> Iterator[Record]:
        if any(cell.comment for cells in filled.values() for cell in cells.values()):
            self.unscanned[f"the comments in sheet '{sheet.title}'"] = None
        rows = {
            number: own
            for number, cells in filled.items()
            if (own := {at: cell for at, cell in cells.items() if cell.value is not None})
        }
        names = dict(enumerate(layout.columns))
        wanted = self.positions(layout.columns, _place_of(self.file, sheet, layout.start))
        others = sorted({at for cells in rows.values() for at in cells} - {*layout.texts})
        self.note_columns((names.get(at) or f"{at + 1}" for at in others), sheet.title)
        if min(rows) < layout.start:
            self.unscanned[f"the rows above the header of sheet '{sheet.title}'"] = None
        for number, cells in rows.items():
            if number <= layout.start:
                continue
            place, values = _place_of(self.file, sheet, number), {at: _shown(_cell_value(cells[at])) for at in cells}
            if any(at in cells and cells[at].data_type == "f" for at in (*layout.texts, *wanted.values())):
                raise InputError(f"{place}: a formula stands where a value is to be read. Paste the column as values.")
            texts = {names[at]: at for at in layout.texts if at in cells}
            yield Record(
                place,
                {name: Cell(values[at], _stored(cells[at].value)) for name, at in texts.items()},
                [cells[at] for at in texts.values()],
                rest=[
                    sheet.title,
                    *(values[at] for at in cells if at not in layout.texts and cells[at].data_type != "f"),
                ],
                fields={column: values.get(at, "") for column, at in wanted.items()},
                id=values.get(-1 if layout.id is None else layout.id),
            )

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        for record in records:
            for (text, stored), cell in zip(record.cells.values(), record.own, strict=True):
                if text == _shown(_cell_value(cell)):
                    continue
                if len(text := _escaped_cell(text)) > LONGEST_CELL:
                    raise InputError(f"{record.place}: the new text is too long for a cell. Save the sheet as CSV.")
                cell.hyperlink = None  # Excel makes one of every address that is typed
                if stored is None:
                    cell.value, cell.data_type = text, "s"  # even if it begins with =
                else:
                    cell.value = _TIMES[stored[0]].fromisoformat(stored[1]) if isinstance(stored, list) else stored
        self._book.save(out)


def _stored(value: Any) -> Any:
    if isinstance(value, date | time):
        return [type(value).__name__, value.isoformat()]
    return value if isinstance(value, int | float) else None
