"""CSV and TSV. A new text is spliced into its row, so every other byte stays."""

from collections.abc import Iterable, Iterator

from seqloom.data.formats.delimited import open_records
from seqloom.errors import InputError, counted
from seqloom.redact.files.records import Cell, Record, TextContainer


class Delimited(TextContainer):
    name = "csv"
    suffixes = (".csv", ".tsv")
    drops_rows = True

    def read(self) -> Iterator[Record]:
        if not self.file.first_line():
            yield Record(self.file.name, {}, (self.file.whole(), []))
            return
        above, rows = open_records(self.file)
        layout, self._delimiter = rows.layout, rows.delimiter
        names, wanted = layout.columns, self.positions(layout.columns, self.file.name)
        self.note_columns(name or f"{at + 1}" for at, name in enumerate(names) if at not in layout.texts)
        if any(line.strip() for line in above[:-1]):
            self.unscanned["the lines above the header"] = None
        yield Record(self.file.name, {}, ("".join(above), []))
        for place, cells in rows:
            if not any(map(str.strip, cells)) and len(cells) != layout.width:
                yield Record(place, {}, (rows.raw, []))
                continue
            try:
                self.file.check_bytes(rows.raw, place)
                # With a cell too few or too many, part of a text may stand in a column that is not scanned.
                if len(cells) != layout.width:
                    raise InputError(
                        f"{place}: found {counted(len(cells), 'cell')}, but the table has "
                        f"{counted(layout.width, 'column')}. Give each row every cell, with double quotes around a "
                        "text that holds a line break or a delimiter."
                    )
            except InputError as error:
                self.file.set_aside(error, rows.raw)
                continue
            extents, texts = list(self._extents(rows.raw, cells)), sorted(set(layout.texts))
            yield Record(
                place,
                {names[at]: Cell(cells[at]) for at in texts},
                (rows.raw, [extents[at] for at in texts]),
                rest=[cell for at, cell in enumerate(cells) if at not in texts],
                fields={column: cells[at] for column, at in wanted.items()},
                id=None if layout.id is None else cells[layout.id],
            )

    def _extents(self, raw: str, cells: list[str]) -> Iterator[tuple[int, int, bool]]:
        """Where each cell stands in its row, and whether in quotes."""
        at = 0
        for cell in cells:
            quoted = _in_quotes(cell)
            while raw[at : at + 1] == " " and not (cell and raw.startswith(cell, at)):
                at += 1  # the space after a delimiter, where the file has one
            is_quoted = raw.startswith(quoted, at)
            yield at, (end := at + len(quoted if is_quoted else cell)), is_quoted
            at = end + 1

    def written(self, records: Iterable[Record]) -> Iterator[str]:
        for record in records:
            (raw, extents), at = record.own, 0
            for (text, _), (start, end, is_quoted) in zip(record.cells.values(), extents, strict=True):
                needs_quotes = is_quoted or any(mark in text for mark in (self._delimiter, "\n", "\r"))
                yield raw[at:start] + (_in_quotes(text) if needs_quotes else text)
                at = end
            yield raw[at:]


def _in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
