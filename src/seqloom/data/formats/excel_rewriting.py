"""Rewriting an Excel workbook, which is held in memory."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

from seqloom.data.documents import workbook
from seqloom.data.formats.documents import new_draft
from seqloom.data.formats.excel import (
    LONGEST_CELL,
    cell_value,
    chosen_sheet,
    escaped_cell,
    find_layout,
    no_layout,
    open_zip,
    place_of,
    reading_workbook,
    shown,
    trimmed,
)
from seqloom.data.records.draft import Draft
from seqloom.data.records.rewriting import TYPED, Cell, Record, Rewriter, column_of
from seqloom.data.records.tables import Layout
from seqloom.errors import InputError
from seqloom.io.files import DataFile

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([$\w:]+)["']\s*/>""")
_TIMES: dict[str, Any] = {kind.__name__: kind for kind in (datetime, date, time)}
_NOT_LOADED = {
    "image": r"xl/media/",
    "embedded object": r"xl/(embeddings|activeX)/",
    "macro project": r"xl/vbaProject\.bin",
}


class ExcelRewriter(Rewriter):
    """Every sheet that has the text's column, hidden ones too."""

    name = "excel"
    can_print = False

    def read(self) -> Iterator[Record]:
        self._book, parts = _load_whole(self.file)
        self._dropping: list[tuple[Any, list[int]]] = []
        sheets, wanted = self._book.worksheets, self.wanted.reading.sheet
        if any(sheet._pivots for sheet in sheets):  # noqa: SLF001 - openpyxl has no other way to them
            raise InputError(f"{self.file.name}: a pivot table keeps its own copy of the rows. Delete it, and save.")
        filled = {sheet.title: _filled_cells(sheet) for sheet in sheets}
        found = {
            sheet.title: find_layout(sheet, _as_values(filled[sheet.title]), self.file)
            for sheet in (sheets if wanted is None else [chosen_sheet(sheets, wanted, self.file)])
        }
        if not any(isinstance(layout, Layout) for layout in found.values()):
            raise no_layout(self.file, found.values())
        draft = new_draft(self.file.name)
        for sheet in sheets:
            if isinstance(layout := found.get(sheet.title), Layout):
                yield from self._records(sheet, filled[sheet.title], layout, draft)
            elif layout and self.wanted.rules:
                raise layout
            elif filled[sheet.title]:
                self.unscanned[f"sheet '{sheet.title}'"] = None
        if not self.wanted.is_restoring:
            workbook.scan_besides_cells(self._book, draft)
            draft.dropped.update(what for part in parts for what, place in _NOT_LOADED.items() if re.match(place, part))
            self.dropped += draft.dropped
            yield Record(self.file.name, {}, [], draft=draft, found=draft.known)

    def _records(self, sheet: Any, filled: dict[int, dict[int, Any]], layout: Layout, draft: Draft) -> Iterator[Record]:
        rows = {
            number: own
            for number, cells in filled.items()
            if (own := {at: cell for at, cell in cells.items() if cell.value is not None})
        }
        header, used = place_of(self.file, sheet, layout.start), {at for cells in rows.values() for at in cells}
        names = [*layout.columns, *[""] * (max(used) + 1 - layout.width)]
        wanted = self.positions(layout.columns, header)
        columns = self.sort_columns(
            names,
            layout.texts,
            header,
            sheet.title * (len(self._book.worksheets) > 1),
            unused=set(range(len(names))) - used,
        )
        self._sampled = 0
        self._dropping.append((sheet, sorted(columns.dropped.values())))
        for number, cells in rows.items():
            if number < layout.start and not self.wanted.is_restoring:
                workbook.scan_titles(cells.values(), draft)
            if number <= layout.start:
                continue
            place, values = place_of(self.file, sheet, number), {at: shown(cell_value(cells[at])) for at in cells}
            texts = {name: at for name, at in columns.rewritten.items() if at in cells}
            if any(at in cells and cells[at].data_type == "f" for at in (*texts.values(), *wanted.values())):
                raise InputError(f"{place}: a formula stands where a value is to be read. Paste the column as values.")
            kept = {name: values[at] for name, at in columns.kept.items() if at in cells and cells[at].data_type != "f"}
            self.sample((name, kept.get(name, "")) for name in columns.kept)
            yield Record(
                place,
                {name: Cell(values[at], _stored(cells[at].value)) for name, at in texts.items()},
                [cells[at] for at in texts.values()],
                rest=[sheet.title, *kept.values()],
                fields={column: values.get(at, "") for column, at in (wanted | columns.dropped).items()},
                id=values.get(-1 if layout.id is None else layout.id),
                found=draft.known,
            )

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        assert out is not None
        for record in records:
            for (key, (text, stored)), cell in zip(record.cells.items(), record.own, strict=True):
                if text == shown(cell_value(cell)):
                    continue
                if len(text := escaped_cell(text)) > LONGEST_CELL:
                    raise InputError(f"{record.place}: the new text is too long for a cell. Save the sheet as CSV.")
                if stored is not None:
                    cell.value = _TIMES[stored[0]].fromisoformat(stored[1]) if isinstance(stored, list) else stored
                elif not (self.rule_of(column_of(key), record.place) in TYPED and _put_typed(cell, text)):
                    cell.value, cell.data_type = text, "s"  # even if it begins with =
        for sheet, columns in self._dropping:
            workbook.drop_columns(sheet, columns)
        workbook.save(self._book, out, has_macro_ending=self.file.suffix == ".xlsm")

    def lossy_copies(self, out: Path) -> list[tuple[Path, Path]]:
        return [(self.file.path, out)]


def _put_typed(cell: Any, text: str) -> bool:
    """A moved date stays a date, and a year or an age a number."""
    if isinstance(cell.value, date | int | float) and (not text or text.isdecimal()):
        cell.value, cell.number_format = int(text) if text else None, "General"
        return True
    with suppress(ValueError):
        if isinstance(cell.value, date):
            cell.value = datetime.fromisoformat(text)
            return True
    return False


def _stored(value: Any) -> Any:
    if isinstance(value, date | time):
        return [type(value).__name__, value.isoformat()]
    return value if isinstance(value, int | float) else None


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


def _load_whole(file: DataFile) -> tuple[Any, list[str]]:
    """With the names of the file's parts."""
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.worksheet.cell_range import MultiCellRange

    with ExitStack() as stack, reading_workbook(file):
        binary = open_zip(file, stack)
        reader: Any = ExcelReader(binary, rich_text=True)
        reader.archive = archive = _Unmerged(binary)
        reader.read()
        for sheet, part in reader.parser.find_sheets():
            if ranges := archive.ranges.get(part.target):
                reader.wb[sheet.name].merged_cells = MultiCellRange(" ".join(ranges))
        return reader.wb, archive.namelist()


def _filled_cells(sheet: Any) -> dict[int, dict[int, Any]]:
    """By row and column. Every public way to ask for cells makes those between, and formatting may reach to XFD."""
    rows: dict[int, dict[int, Any]] = {}
    for (number, column), cell in sorted(sheet._cells.items()):  # noqa: SLF001
        if cell.value is not None or cell.comment:
            rows.setdefault(number, {})[column - 1] = cell
    return rows


def _as_values(rows: dict[int, dict[int, Any]]) -> Iterator[list[Any]]:
    for cells in (rows.get(number, {}) for number in range(1, max(rows, default=0) + 1)):
        yield trimmed([cell_value(cells[at]) if at in cells else None for at in range(max(cells, default=-1) + 1)])
