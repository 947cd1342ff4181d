"""A file's records as notes to redact, and with their new texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from seqloom.data.records.rewriting import Cell, Record
from seqloom.errors import InputError
from seqloom.redact.detect.finder import Note

if TYPE_CHECKING:  # cryptography is slow to import
    from seqloom.redact.vault import Vault


@dataclass(frozen=True, kw_only=True)
class Roles:
    """What a row's other columns say about its texts."""

    group: str | None = None
    patient: str | None = None
    known: Sequence[tuple[str, str]] = ()
    """Columns, each with the kind of its values."""

    @property
    def columns(self) -> list[str]:
        return [column for column in (self.group, self.patient, *dict(self.known)) if column is not None]

    def group_of(self, record: Record) -> str:
        """Empty for a row that is a document of its own."""
        return _plain(record.fields.get(self.group, "")) if self.group else ""

    def notes(self, record: Record) -> Iterator[Note]:
        for cell in record.cells.values():
            patient = _plain(record.fields[self.patient]) if self.patient else None
            if patient is not None and not patient and cell.text.strip():
                raise InputError(f"{record.place}: '{self.patient}' is blank, so its patient is unknown. Fill it in.")
            yield Note(cell.text, [(_plain(record.fields[column]), kind) for column, kind in self.known], patient)


def _plain(value: str) -> str:
    """A data frame writes the number 4471 as 4471.0 if its column has a blank."""
    return value.strip().removesuffix(".0")


def replace_texts(record: Record, texts: Sequence[str], format: str, vault: "Vault | None") -> None:
    originals = dict(record.cells)
    for column, text in zip(originals, texts, strict=True):
        if text != originals[column].text:
            record.cells[column] = Cell(text)
    if vault:
        for column, (text, stored) in originals.items():
            original = {"text": text, "stored": {format: stored}}
            vault.put(record.place, row_key(record, column), record.cells[column].text, original)


def row_key(record: Record, column: str) -> list[Any]:
    """A cell's place in its redacted row. This is part of the vault's format."""
    return [column, [cell.text for cell in record.cells.values()], record.rest]
