"""Rewriting a file in place: its rows as records, which go back with other texts and all else as it was."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from seqloom.data.records.draft import Draft
from seqloom.data.records.fields import find_field, fold
from seqloom.data.records.known import KnownValues
from seqloom.errors import InputError, offer
from seqloom.io.big5 import SECOND_CODE, is_big5
from seqloom.io.files import DataFile, Reject
from seqloom.io.output import write_like
from seqloom.io.reading import Reading

APART = "\0"
"""Parts a column's name from a number where a row has it several times, and the values of such a column."""
TITLE = "the lines above the header"
TYPED = ("typed", "year")
MOST_SAMPLED = 500


class Wanted(NamedTuple):
    reading: Reading
    columns: Sequence[str] = ()
    """Those to read besides the texts."""
    reject: Reject | None = None
    is_exact: bool = False
    rules: Mapping[str, str] | None = None
    """These two are as for `DataFile`. A rule is "keep", "drop", "text", "typed" where a new value has the type of
    the old one, or "year". With no rule at all, every column is only sampled."""
    by_signature: bool = True
    """Whether records and documents are told from plain text, which format 1 of the vault did not always do."""
    is_restoring: bool = False
    name_in_folder: str | None = None
    """That of its copy, if it is one of a folder's files."""
    parties: Any = None
    """For FHIR."""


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
    draft: Draft | None = None
    """Its values, if a parser found them. Applying it changes the cells."""
    found: KnownValues | None = None
    """Gathers what is found in a file's rows. A record that has a draft too comes last, and knows all of that."""


class Columns(NamedTuple):
    """Each by its name, with its position."""

    rewritten: dict[str, int]
    dropped: dict[str, int]
    kept: dict[str, int]


class Rewriter(ABC):
    name: ClassVar[str] = "text"
    """Vaults hold this."""
    writes: ClassVar[str] = ""
    """The ending of its copy, if that is in another format."""
    has_columns: ClassVar[bool] = True
    can_print: ClassVar[bool] = True
    drops_rows: ClassVar[bool] = False
    """Whether `write` leaves out what it is not given, so that a bad row can be rejected."""

    def __init__(self, file: DataFile, wanted: Wanted) -> None:
        if wanted.reject and not self.drops_rows:
            raise InputError(
                f"{file.name}: --rejects needs a folder, CSV, JSON Lines, Parquet, HL7, FHIR or --format lines. "
                "Leave it out."
            )
        self.file, self.wanted, file.reject, file.is_exact = file, wanted, wanted.reject, wanted.is_exact
        self.unscanned: dict[str, None] = {}
        """What goes through unread, in order. It is whole once the records have been read."""
        self.dropped = Counter[str]()
        """What the copy lacks, because it could not be read."""
        self.samples: dict[str, list[str]] = {}
        """The first values of each column that goes through unread."""
        self.rewritten: dict[str, None] = {}
        """The columns that a policy's rules had it rewrite."""
        file.rules, self._sampled = wanted.rules, 0

    @abstractmethod
    def read(self) -> Iterator[Record]: ...

    @abstractmethod
    def write(self, records: Iterable[Record], out: Path | None) -> None:
        """`records` are those of `read`, in order. With no `out`, to standard output."""

    def as_given(self, record: Record) -> Any:
        """For the file of rejects, if it `drops_rows`."""
        raise NotImplementedError

    def source_of(self, record: Record) -> "Rewriter":
        """That of the file which the record is from."""
        return self

    def lossy_copies(self, out: Path) -> list[tuple[Path, Path]]:
        """Each file, with its copy, that the original texts alone would not bring back."""
        return [(self.file.path, out)] * (self.has_columns and bool(self.wanted.rules))

    def rule_of(self, column: str, place: str) -> str:
        if not self.wanted.rules:
            return "keep"
        if (rule := self.wanted.rules.get(fold(column))) is None:
            raise InputError(
                f"{place}: the column '{column.strip()}' has no rule. Add it to the policy's [columns], if only as "
                '"keep" or "drop".'
            )
        return rule

    def sort_columns(
        self, names: Sequence[str], texts: Iterable[int], place: str, sheet: str = "", unused: Container[int] = ()
    ) -> Columns:
        """By the policy's rules if it has any, and otherwise only the `texts` are rewritten."""
        columns, scanned = Columns({}, {}, {}), set(texts)
        for at, given in enumerate(names):
            if at in unused:
                continue
            name = given if given.strip() else f"{at + 1}"
            rule = "text" if at in scanned else self.rule_of(name, place)
            own = columns.kept if rule == "keep" else columns.dropped if rule == "drop" else columns.rewritten
            own[f"{name}{APART}{at}" if name in own else name] = at
        self.note_columns(map(column_of, columns.kept), sheet)
        self.rewritten |= dict.fromkeys(map(column_of, columns.rewritten))
        return columns

    def note_columns(self, names: Iterable[str], sheet: str = "") -> None:
        where = f" of sheet '{sheet}'" * bool(sheet)
        self.unscanned |= dict.fromkeys(f"column '{name.strip()}'{where}" for name in names)

    def sample(self, row: Iterable[tuple[str, str]]) -> None:
        """`row` is read only while more are wanted."""
        self._sampled += 1
        for name, value in row if self._sampled <= MOST_SAMPLED else ():
            self.samples.setdefault(column_of(name).strip(), []).extend([value.strip()] * bool(value.strip()))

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


def column_of(key: str) -> str:
    return key.partition(APART)[0]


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
