"""Rewriting a file in place: its rows as records, which go back with other texts and all else as it was."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from seqloom.data.records.fields import find_field
from seqloom.errors import InputError, offer
from seqloom.io.big5 import SECOND_CODE, is_big5
from seqloom.io.files import DataFile, Reject
from seqloom.io.output import write_like
from seqloom.io.reading import Reading


class Wanted(NamedTuple):
    reading: Reading
    columns: Sequence[str] = ()
    """Those to read besides the texts."""
    reject: Reject | None = None
    is_exact: bool = False
    """As for `DataFile`."""


class Cell(NamedTuple):
    text: str
    stored: Any = None
    """How the format held it, as JSON, where the text alone does not say."""


@dataclass(slots=True, repr=False)
class Record:
    place: str
    cells: dict[str, Cell]
    """By column. They are changed in place."""
    own: Any = None
    """What its format needs to write it back."""
    rest: Any = None
    """The rest of the row, as JSON, by which the vault tells it from others."""
    fields: dict[str, str] = field(default_factory=dict)
    id: Any = None
    other_size: int = 0
    """About how many bytes the rest of the row holds on to."""


class Rewriter(ABC):
    name: ClassVar[str] = "text"
    """Vaults hold this."""
    can_print: ClassVar[bool] = True
    drops_rows: ClassVar[bool] = False
    """Whether `write` leaves out what it is not given, so that a bad row can be rejected."""

    def __init__(self, file: DataFile, wanted: Wanted) -> None:
        if wanted.reject and not self.drops_rows:
            raise InputError(
                f"{file.name}: --rejects needs a folder, CSV, JSON Lines, Parquet or --format lines. Leave it out."
            )
        self.file, self.wanted, file.reject, file.is_exact = file, wanted, wanted.reject, wanted.is_exact
        self.unscanned: dict[str, None] = {}
        """What goes through unread, in order. It is whole once the records have been read."""

    @abstractmethod
    def read(self) -> Iterator[Record]: ...

    @abstractmethod
    def write(self, records: Iterable[Record], out: Path | None) -> None:
        """`records` are those of `read`, in order. With no `out`, to standard output."""

    def as_given(self, record: Record) -> Any:
        """For the file of rejects, if it `drops_rows`."""
        raise NotImplementedError

    def note_columns(self, names: Iterable[str], sheet: str = "") -> None:
        where = f" of sheet '{sheet}'" * bool(sheet)
        self.unscanned |= dict.fromkeys(f"column '{name.strip()}'{where}" for name in names)

    def positions(self, names: Sequence[str], place: str) -> dict[str, int]:
        """Of the wanted columns, each given by its name or its number."""
        found = {}
        for column in self.wanted.columns:
            if (name := find_field(names, [column])) is not None and names.count(name) == 1:
                found[column] = names.index(name)
            elif name is not None:
                raise InputError(f"{place}: two columns are called '{name}'. Rename one of them.")
            elif column.isdecimal() and 0 < int(column) <= len(names):
                found[column] = int(column) - 1
            else:
                raise InputError(f"{place}: there is no column '{column}'. {offer(column, names)}")
        return found


class TextRewriter(Rewriter):
    @abstractmethod
    def written(self, records: Iterable[Record]) -> Iterator[str]: ...

    def by_line(self, read: Callable[[str, str], Record]) -> Iterator[Record]:
        """`read` takes a line's place, and the line."""
        for number, line in enumerate(self.file.lines(), 1):
            try:
                self.file.check_bytes(line, place := f"{self.file.name}:{number}")
                record = read(place, line)
            except InputError as error:
                self.file.set_aside(error, line)
            else:
                yield record

    def as_given(self, record: Record) -> Any:
        return "".join(self.written([record]))

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        if out is None:
            for piece in self.written(records):
                plain = piece.replace(SECOND_CODE, "") if is_big5(self.file.encoding) else piece
                # Bytes, since a text stream would change the line ends on Windows.
                sys.stdout.buffer.write(plain.encode(errors="backslashreplace"))
        else:
            write_like(self.file, self.written(records), out)
