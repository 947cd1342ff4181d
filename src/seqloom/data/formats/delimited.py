"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from seqloom.data.records.fields import as_text
from seqloom.data.records.headers import ROWS_ABOVE_HEADER, SAMPLE_ROWS, find_header, infer_layout, no_header
from seqloom.data.records.rewriting import TITLE, Cell, Record, TextRewriter
from seqloom.data.records.tables import Cells, Layout, Row, Sheet, Table, to_example
from seqloom.errors import InputError, counted
from seqloom.io.files import BYTE_ORDER_MARK, DataFile, suffix_of
from seqloom.io.findings import quote
from seqloom.io.limits import LONGEST_RECORD, too_long
from seqloom.io.output import encodable, open_text

_DELIMITERS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def open_delimited(file: DataFile) -> Table:
    if not file.first_line():
        return Table([], iter(()))
    above, records = open_records(file)
    titles = [_split(line, records.delimiter) for line in above[:-1]]
    marked = file.has_byte_order_mark or file.reading.encoding.lower() not in ("utf-8", "utf8")
    style = {"delimiter": records.delimiter, "byte_order_mark": marked}
    return Table(records.layout.columns, _rows(records, file), titles, style)


def open_records(file: DataFile) -> tuple[list[str], "_Records"]:
    """The lines down to the header, and the rows below it."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_RECORD))
    delimiter, layout = _recognise(file)
    file.recognised |= {"delimiter": _DELIMITERS[delimiter], **layout.describe()}
    lines = file.lines()
    above = list(islice(lines, layout.start))
    file.check_bytes("".join(above), f"{file.name}:{layout.start}")
    # A space after each comma is part of the punctuation if the header has it too, and otherwise of the text.
    spaced = layout.header is not None and delimiter != "\t" and f"{delimiter} " in above[-1]
    return above, _Records(file, lines, layout, delimiter, spaced)


def _split(line: str, delimiter: str) -> Cells:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _recognise(file: DataFile) -> tuple[str, Layout]:
    top = file.top(ROWS_ABOVE_HEADER)
    only_tabs = file.reading.format == "tsv" or (file.suffix == ".tsv" and "\t" in "".join(top))
    # A file's own delimiter is in nearly every line, and a text's commas are not.
    delimiters = ["\t"] if only_tabs else sorted(_DELIMITERS, key=lambda each: -sum(each in line for line in top))
    usual = "\t" if only_tabs or file.suffix == ".tsv" else ","  # for one column, which shows none
    found = []
    for delimiter in delimiters:
        rows = [_split(line, delimiter) for line in top]
        if layout := find_header(rows, file, lambda index: f"{file.name}:{index + 1}"):
            found.append((delimiter, layout))
    if found:
        delimiter, layout = max(found, key=lambda each: each[1].certainty)
        return delimiter if layout.width > 1 else usual, layout
    sample = file.top(SAMPLE_ROWS)
    for delimiter in delimiters:
        rows = (
            [_split(line, "\t") for line in sample]
            if delimiter == "\t"
            else list(csv.reader(sample, delimiter=delimiter))
        )
        # The sample may end inside a row.
        if layout := infer_layout(rows[:-1] if len(sample) == SAMPLE_ROWS else rows, file):
            return delimiter, layout
    number = next(number for number, line in enumerate(sample, 1) if line.strip())
    raise no_header(file, f"{file.name}:{number}", file.first_line())


class _Records:
    """Each row's place and cells."""

    def __init__(self, file: DataFile, lines: Iterator[str], layout: Layout, delimiter: str, spaced: bool) -> None:
        self.layout, self.delimiter = layout, delimiter
        self._name, self._lines, self._spaced = file.name, lines, spaced
        self._findings, self._number = file.findings, layout.start
        self._unread: list[str] = []
        self._taken: list[str] = []

    @property
    def raw(self) -> str:
        """The last row, as the file has it."""
        return "".join(self._taken)

    def __iter__(self) -> Iterator[tuple[str, Cells]]:
        while line := self._next_line():
            place, self._taken = f"{self._name}:{self._number}", [line]
            if self.delimiter == "\t" and self._has_plain_quotes(line):
                self._findings.add("plain_quotes", place, quote(line.strip()))
                yield place, line.rstrip("\r\n").split("\t")
                continue
            try:
                yield place, self._parse(chain([line], self._further_lines(place, len(line))))
            except csv.Error as error:
                raise InputError(
                    f"{place}: broken quoting ({error}). A cell that begins with a double quote must end with one, "
                    "and those inside it must be doubled."
                ) from error

    def _parse(self, lines: Iterator[str]) -> Cells:
        return next(csv.reader(lines, delimiter=self.delimiter, strict=True, skipinitialspace=self._spaced), [])

    def _next_line(self) -> str:
        self._number += 1
        return self._unread.pop() if self._unread else next(self._lines, "")

    def _further_lines(self, place: str, characters: int) -> Iterator[str]:
        while line := self._next_line():
            characters += len(line)
            self._taken.append(line)
            if characters > LONGEST_RECORD:
                raise too_long(place, "Look for a double quote that is never closed, or split the text.")
            yield line

    def _has_plain_quotes(self, line: str) -> bool:
        """Spreadsheets quote a TSV file's cells and scripts seldom do, so a text may just begin with a quote.

        It does if the line is not valid when read as quoted, yet is a whole row, and so is the next line.
        """
        tabs = self.layout.width - 1
        if '"' not in line or not tabs or line.count("\t") != tabs:
            return False
        try:
            self._parse(iter([line]))
        except csv.Error:
            self._unread.append(following := next(self._lines, ""))
            return not following or following.count("\t") == tabs or line.count('"') % 2 == 0
        return False


def _without_last_blanks(records: _Records) -> Iterator[tuple[str, Cells]]:
    """Excel leaves rows of empty cells below the data. An empty line is a row only in a table of one column."""
    waiting: list[tuple[str, Cells]] = []
    for place, cells in records:
        if records.layout.width == 1 or any(map(str.strip, cells)):
            yield from waiting
            yield place, cells
            waiting.clear()
        elif len(cells) > 1:
            waiting.append((place, cells))


def _rows(records: _Records, file: DataFile) -> Iterator[Row]:
    layout = records.layout
    needed = max(*layout.texts, layout.label or 0) + 1
    for place, cells in _without_last_blanks(records):
        blank = not any(map(str.strip, cells))
        try:
            file.check_bytes("" if blank else records.raw, place)
            if not blank and (len(cells) < needed or any(map(str.strip, cells[layout.width :]))):
                raise InputError(
                    f"{place}: found {counted(len(cells), 'cell')}, but the table has "
                    f"{counted(layout.width, 'column')}. Add what is missing, or put double quotes around a text that "
                    f"holds a {_DELIMITERS[records.delimiter]} or a line break."
                )
        except InputError as error:
            file.set_aside(error, records.raw)
            continue
        if example := to_example(cells[: layout.width], layout, place, file):
            yield Row(example, cells[: layout.width])


def write_delimited(sheet: Sheet, path: Path) -> None:
    """Text stays text: no cell that we add becomes a formula."""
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


class DelimitedRewriter(TextRewriter):
    """A new text is spliced into its row, so every other byte stays."""

    name = "csv"
    drops_rows = True
    _is_parted = False

    def read(self) -> Iterator[Record]:
        if not self.file.first_line():
            yield Record(self.file.name, {}, (self.file.whole(), []))
            return
        above, rows = open_records(self.file)
        layout, self._delimiter, self._is_parted = rows.layout, rows.delimiter, rows.layout.width > 1
        names, wanted = layout.columns, self.positions(layout.columns, self.file.name)
        # A delimiter at the end of each line makes a column with no name, which needs no rule while it is empty.
        rules = self.wanted.rules
        nameless = [at for at, name in enumerate(names) if rules and not name.strip() and str(at + 1) not in rules]
        columns = self.sort_columns(names, layout.texts, f"{self.file.name}:{layout.start}", unused=nameless)
        self._dropped, texts = list(columns.dropped.values()), list(columns.rewritten.values())
        titles, header = "".join(above[:-1]), "".join(above[-1:])
        if titles.strip() and self.wanted.rules:
            yield Record(self.file.name, {TITLE: Cell(titles)}, (titles, [(0, len(titles), None)]))
        else:
            self.unscanned |= dict.fromkeys([TITLE] * bool(titles.strip()))
            yield Record(self.file.name, {}, (titles, []))
        yield Record(self.file.name, {}, self._own(header, names, []) if header else ("", []))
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
            for at in (at for at in nameless if cells[at].strip()):
                self.rule_of(str(at + 1), place)
            self.sample((name, cells[at]) for name, at in columns.kept.items())
            yield Record(
                place,
                {name: Cell(cells[at]) for name, at in columns.rewritten.items()},
                self._own(rows.raw, cells, texts),
                rest=[cells[at] for at in columns.kept.values()],
                fields={column: cells[at] for column, at in (wanted | columns.dropped).items()},
                id=None if layout.id is None else cells[layout.id],
                other_size=len(rows.raw),
            )

    def _own(self, raw: str, cells: list[str], texts: list[int]) -> tuple[str, list[tuple[int, int, bool]]]:
        """The row without the columns that are dropped, and where its texts stand."""
        extents = list(self._extents(raw, cells))
        if self._dropped:
            left = [at for at in range(len(cells)) if at not in self._dropped]
            ending, texts = raw[len(raw.rstrip("\r\n")) :], [left.index(at) for at in texts]
            raw = self._delimiter.join(raw[extents[at][0] : extents[at][1]] for at in left) + ending
            extents = list(self._extents(raw, [cells[at] for at in left]))
        return raw, [extents[at] for at in texts]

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

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        records = iter(records)
        first = list(islice(records, 1))  # which shows the delimiter
        suffix = suffix_of(out) if out else ""
        is_renamed = suffix in (".csv", ".tsv") and suffix != self.file.suffix
        if out and is_renamed and self._is_parted and (self._delimiter == "\t") != (suffix == ".tsv"):
            raise InputError(
                f"{out.name}: the output keeps the input's {_DELIMITERS[self._delimiter]}s, and this name says "
                f"otherwise. End it in {'.csv' if suffix == '.tsv' else '.tsv'}."
            )
        super().write(chain(first, records), out)

    def written(self, records: Iterable[Record]) -> Iterator[str]:
        for record in records:
            (raw, extents), at = record.own, 0
            for (text, _), (start, end, is_quoted) in zip(record.cells.values(), extents, strict=True):
                is_a_cell = is_quoted is not None
                needs_quotes = is_quoted or (is_a_cell and any(mark in text for mark in (self._delimiter, "\n", "\r")))
                yield raw[at:start] + (_in_quotes(text) if needs_quotes else text)
                at = end
            yield raw[at:]


def _in_quotes(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
