"""CSV and TSV files."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

from seqloom.data.files import DataFile
from seqloom.data.findings import quote
from seqloom.data.formats.headers import ROWS_ABOVE_HEADER, SAMPLE_ROWS, find_header, infer_layout, no_header
from seqloom.data.formats.tables import Cells, Layout, Row, Table, to_example
from seqloom.data.limits import LONGEST_RECORD, too_long
from seqloom.errors import InputError, counted

_DELIMITERS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}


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


def _rows(records: _Records, file: DataFile) -> Iterator[Row]:
    layout = records.layout
    needed = max(*layout.texts, layout.label or 0) + 1
    for place, cells in records:
        blank = not any(map(str.strip, cells))
        if blank and len(cells) <= 1 < layout.width:
            continue  # an empty line is a row only in a table of one column
        try:
            file.check_bytes(records.raw, place)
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
