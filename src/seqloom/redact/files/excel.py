"""Excel workbooks: every sheet that has the text's column, hidden ones too. The workbook is held in memory."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from seqloom.data.formats.excel import (
    cell_value,
    chosen_sheet,
    find_layout,
    no_layout,
    open_workbook,
    place_of,
    shown,
)
from seqloom.data.formats.tables import Layout
from seqloom.data.writers.tables import LONGEST_CELL, escaped_cell
from seqloom.errors import InputError
from seqloom.redact.files.records import Cell, Container, Record

_TIMES: dict[str, Any] = {kind.__name__: kind for kind in (datetime, date, time)}


class Workbook(Container):
    name = "excel"
    suffixes = (".xlsx", ".xlsm", ".xls")
    is_binary = True

    def read(self) -> Iterator[Record]:
        with ExitStack() as stack:
            self._book = open_workbook(self.file, stack, rich_text=True, keep_vba=self.file.suffix == ".xlsm")
        sheets, wanted = self._book.worksheets, self.wanted.reading.sheet
        if any(sheet._pivots for sheet in sheets):
            raise InputError(f"{self.file.name}: a pivot table keeps its own copy of the rows. Delete it, and save.")
        found = {
            sheet.title: find_layout(sheet, self.file)
            for sheet in (sheets if wanted is None else [chosen_sheet(sheets, wanted, self.file)])
        }
        if not any(isinstance(layout, Layout) for layout in found.values()):
            raise no_layout(self.file, found.values())
        for sheet in sheets:
            if isinstance(layout := found.get(sheet.title), Layout):
                yield from self._records(sheet, layout)
            elif any(cell.value is not None for cell in sheet._cells.values()):
                self.unscanned[f"sheet '{sheet.title}'"] = None

    def _records(self, sheet: Any, layout: Layout) -> Iterator[Record]:
        # Asking openpyxl for a cell makes it, and a sheet may be formatted a million rows down.
        rows: dict[int, dict[int, Any]] = {}
        for (number, column), cell in sorted(sheet._cells.items()):
            if cell.comment:
                self.unscanned[f"the comments in sheet '{sheet.title}'"] = None
            if cell.value is not None:
                rows.setdefault(number, {})[column - 1] = cell
        names = dict(enumerate(layout.columns))
        wanted = self.positions(layout.columns, place_of(self.file, sheet, layout.start))
        others = sorted({at for cells in rows.values() for at in cells} - {*layout.texts})
        self.note_columns((names.get(at) or f"{at + 1}" for at in others), sheet.title)
        if min(rows) < layout.start:
            self.unscanned[f"the rows above the header of sheet '{sheet.title}'"] = None
        for number, cells in rows.items():
            if number <= layout.start:
                continue
            place, values = place_of(self.file, sheet, number), {at: shown(cell_value(cells[at])) for at in cells}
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
                if text == shown(cell_value(cell)):
                    continue
                if len(text := escaped_cell(text)) > LONGEST_CELL:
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
