"""A file's records on their way through a redactor, or back through a vault."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from seqloom.errors import InputError
from seqloom.redact.files.records import Cell, Container, Record
from seqloom.redact.finding import Note
from seqloom.redact.redactor import Redacted, Redactor
from seqloom.redact.vault import Vault
from seqloom.runtime.chunks import CHUNK_CHARACTERS, READ_AHEAD, chunks_ahead
from seqloom.runtime.processes import farm_out

_BATCH_RECORDS = 1024

Batch = list[Record]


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


@dataclass
class Redaction:
    redactor: Redactor
    roles: Roles
    threads: int
    last_rows: dict[str, int] = field(default_factory=dict, repr=False)
    texts: int = 0
    kinds: Counter[str] = field(default_factory=Counter)

    def look_ahead(self, records: Iterable[Record]) -> None:
        """A group's rows may lie apart, so a first pass notes where each group ends."""
        self.last_rows = {self.roles.group_of(record): at for at, record in enumerate(records)} | {"": 0}

    def findings(self, records: Iterable[Record]) -> Iterator[dict[str, Any]]:
        for batch, results in self._results(records):
            for record, own in zip(batch, results, strict=True):
                for (column, cell), result in zip(record.cells.items(), own, strict=True):
                    named = {"id": record.id, "column": column if len(own) > 1 else None}
                    row = {key: value for key, value in named.items() if value is not None}
                    yield row | {"text": cell.text, "spans": [span.to_dict() for span in result.spans]}

    def redacted(self, container: Container, vault: Vault | None) -> Iterator[Record]:
        for batch, results in self._results(container.read()):
            for record, own in zip(batch, results, strict=True):
                originals = dict(record.cells)
                for column, result in zip(originals, own, strict=True):
                    if result.text != originals[column].text:
                        record.cells[column] = Cell(result.text)
                for column, (text, stored) in originals.items() if vault else ():
                    original = {"text": text, "stored": {container.name: stored}}
                    vault.put(record.place, _row(record, column), record.cells[column].text, original)  # type: ignore[union-attr]
            if vault:
                vault.commit()
            yield from batch

    def _results(self, records: Iterable[Record]) -> Iterator[tuple[Batch, list[list[Redacted]]]]:
        """Each batch, with a result for every cell of every record. Workers see only the texts."""
        waiting: deque[tuple[Batch, list[list[int]]]] = deque()

        def documents() -> Iterator[list[list[Note]]]:
            for batch in self._batches(records):
                members: dict[str | int, list[int]] = {}
                for at, record in enumerate(batch):
                    members.setdefault(self.roles.group_of(record) or at, []).append(at)
                waiting.append((batch, list(members.values())))
                yield [[note for at in own for note in self.roles.notes(batch[at])] for own in members.values()]

        for found in farm_out(self.redactor._redact, documents(), threads=self.threads, ahead=chunks_ahead(READ_AHEAD)):
            batch, groups = waiting.popleft()
            results: list[list[Redacted]] = [[] for _ in batch]
            for own, document in zip(groups, found, strict=True):
                owners = (at for at in own for _ in batch[at].cells)
                for at, result in zip(owners, document, strict=True):
                    results[at].append(result)
                    self.kinds.update(span.label for span in result.spans)
                self.texts += len(document)
            yield batch, results

    def _batches(self, records: Iterable[Record]) -> Iterator[Batch]:
        """None parts a group. They depend on the input alone, so any number of workers gives the same bytes."""
        batch, characters, open_until = [], 0, 0
        for at, record in enumerate(records):
            batch.append(record)
            characters += sum(len(cell.text) for cell in record.cells.values())
            open_until = max(open_until, self.last_rows.get(self.roles.group_of(record), 0))
            if at >= open_until and (len(batch) >= _BATCH_RECORDS or characters >= CHUNK_CHARACTERS):
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch


def restored(container: Container, vault: Vault) -> Iterator[Record]:
    for record in container.read():
        cells = record.cells.items()
        originals = {column: vault.get(record.place, _row(record, column), cell.text) for column, cell in cells}
        record.cells = {
            column: Cell(own["text"], own["stored"].get(container.name)) for column, own in originals.items()
        }
        yield record
    vault.check_none_missing()


def _row(record: Record, column: str) -> list[Any]:
    """A cell's place in its redacted row. This is part of the vault's format."""
    return [column, [cell.text for cell in record.cells.values()], record.rest]
