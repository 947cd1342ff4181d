"""A file's records as notes to redact, and with their new texts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from seqloom.data.records.draft import Form, edited
from seqloom.data.records.fields import fold
from seqloom.data.records.known import KnownValues
from seqloom.data.records.rewriting import APART, Cell, Record, column_of
from seqloom.errors import InputError
from seqloom.redact.columns import Treatment
from seqloom.redact.detect.finder import Note
from seqloom.redact.replace.ids import Ids
from seqloom.redact.replace.operators import Edit

_MISSING = ("NULL", "null", "N/A", "n/a", "NA", "NaN", "nan", "None", "\\N")
"""What databases and data frames write for no value."""
_NOT_SOUGHT = ("AGE", "OLD_AGE", "YEAR", "TIME", "STATE", "COUNTRY")


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What a row's other columns say about its texts."""

    group: str | None = None
    patient: str | None = None
    known: Sequence[tuple[str, str]] = ()
    """Columns, each with the kind of its values."""
    rules: Mapping[str, Treatment] = field(default_factory=dict)
    """The policy's, by the folded names of their columns."""

    @property
    def columns(self) -> list[str]:
        return [column for column in (self.group, self.patient, *dict(self.known)) if column is not None]

    def group_of(self, record: Record) -> str:
        """Empty for a row that is a document of its own."""
        return _plain(record.fields.get(self.group, "")) if self.group else ""

    def notes(self, record: Record, *, has_columns: bool) -> list[Note]:
        """One for each field of its draft, or else for each cell."""
        if record.draft:
            notes = [Note(text, (), patient, form, kind) for text, form, kind, patient in record.draft.fields()]
            known = list(record.draft.known)
        elif has_columns and record.cells:
            ruled = list(self._ruled_values(record)) if self.rules else []
            patient = self._patient_of(record, ruled)
            notes = [self._note(key, cell.text, patient) for key, cell in record.cells.items()]
            known = [(value, kind) for column, kind in self.known for value in _values(record, column)]
            known += _sought(ruled) if ruled else ()
        else:
            return [Note(cell.text) for cell in record.cells.values()]
        for first in notes[:1]:  # which holds for the whole document
            first.known = known
        return notes

    def texts(self, record: Record, *, has_columns: bool) -> list[Note]:
        """Without what a row says about them, which may be at fault."""
        if has_columns and not record.draft:
            return [self._note(key, cell.text, None) for key, cell in record.cells.items()]
        return self.notes(record, has_columns=False)

    def _note(self, key: str, text: str, patient: str | None) -> Note:
        rule = self.rules.get(fold(column_of(key))) if self.rules else None
        if rule is None or rule.form is Form.TEXT:
            return Note(text, (), patient)
        is_missing = text.strip() in _MISSING and (rule.kind, text.strip()) != ("PERSON", "NA")
        return Note(text, (), patient, rule.form, rule.kind, "keep" if is_missing else rule.operator)

    def _ruled_values(self, record: Record) -> Iterator[tuple[str, str, Treatment]]:
        """Each with its column. Those of a column that is dropped count too."""
        given = [(key, cell.text) for key, cell in record.cells.items()]
        given += [(key, value) for key in record.fields for value in _values(record, key)]
        for key, value in given:
            if (rule := self.rules.get(fold(column_of(key)))) and rule.kind:
                yield column_of(key), "" if value.strip() in _MISSING else _plain(value), rule

    def _patient_of(self, record: Record, ruled: list[tuple[str, str, Treatment]]) -> str | None:
        if self.patient in record.fields:
            named = dict.fromkeys(_values(record, self.patient), self.patient)
        else:
            named = {value: column for column, value, rule in ruled if rule.patient}
        if "" in named and any(cell.text.strip() for cell in record.cells.values()):
            raise InputError(f"{record.place}: '{named['']}' is blank, so its patient is unknown. Fill it in.")
        if len(named) > 1:
            raise InputError(f"{record.place}: this row names several patients. Give each a row of their own.")
        return next(iter(named), None)


def _values(record: Record, column: str) -> list[str]:
    return list(map(_plain, record.fields.get(column, "").split(APART)))


def _plain(value: str) -> str:
    """A data frame writes the number 4471 as 4471.0 if its column has a blank."""
    return value.strip().removesuffix(".0")


def _sought(ruled: list[tuple[str, str, Treatment]]) -> KnownValues:
    known = KnownValues()
    for _, value, rule in ruled:
        if rule.kind == "DATE":
            known.add_birth(value)
        elif rule.kind not in _NOT_SOUGHT and rule.operator != "keep":
            known.add(value, rule.kind)
    names = [value for _, value, rule in ruled if rule.kind == "PERSON" and rule.operator != "keep"]
    for family in (name for name in names if len(name) == 1 and not name.isascii()):  # too short to seek alone
        known.update((family + given, "PERSON") for given in names if given != family and 0 < len(given) <= 2)
    return known


def put_edits(record: Record, notes: Sequence[Note], edits: Sequence[Sequence[Edit]], ids: Ids) -> None:
    filled = [
        [(start, end, ids.replace(_plain(note.text)) if new is None else new) for start, end, _, _, new in own]
        for note, own in zip(notes, edits, strict=True)
    ]
    if record.draft:
        record.draft.apply(filled)
        return
    for (key, (text, _)), own in zip(record.cells.items(), filled, strict=True):
        if own and (new := edited(text, own)) != text:
            record.cells[key] = Cell(new)


def row_key(record: Record, column: str) -> list[Any]:
    """A cell's place in its redacted row. This is part of the vault's format."""
    return [column, [cell.text for cell in record.cells.values()], record.rest]
