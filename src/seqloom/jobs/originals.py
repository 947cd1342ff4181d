"""What a job keeps in a vault: texts, names of files, and whole files. docs/design.md gives the format."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from seqloom.data.records.rewriting import Cell, Record
from seqloom.io.files import DataFile, checksum
from seqloom.io.reading import Reading
from seqloom.jobs.records import row_key

if TYPE_CHECKING:  # cryptography is slow to import
    from seqloom.redact.vault import Vault

_PIECE = 2**22


def keep_texts(vault: "Vault", record: Record, originals: Mapping[str, Cell], format: str) -> None:
    for column, (text, stored) in originals.items():
        original = {"text": text, "stored": {format: stored}}
        vault.put(record.place, row_key(record, column), record.cells[column].text, original)


def original_texts(vault: "Vault", record: Record, format: str) -> dict[str, Cell]:
    kept = {key: vault.get(record.place, row_key(record, key), cell.text) for key, cell in record.cells.items()}
    return {key: Cell(own["text"], own["stored"].get(format)) for key, own in kept.items()}


def keep_name(vault: "Vault", new: Path, original: Path) -> None:
    vault.put(str(new), ["name", new.as_posix()], f"name:{new.as_posix()}", original.as_posix())


def original_name(vault: "Vault", name: Path) -> Path:
    row = ["name", name.as_posix()]
    return Path(vault.get(str(name), row, f"name:{name.as_posix()}")) if vault.holds(row) else name


def keep_file(vault: "Vault", copy: Path, original: Path) -> None:
    """In pieces, of which the last is empty."""
    digest = checksum(copy)
    for number, piece in enumerate(chain(DataFile(original, Reading()).blocks(_PIECE), [b""])):
        vault.put(str(original), ["file", digest, number], f"file:{digest}:{number}", b64encode(piece).decode())


def original_file(vault: "Vault", copy: Path) -> Iterator[bytes] | None:
    """None unless the copy is byte for byte as it was written."""
    digest = checksum(copy)
    pieces = (vault.get(str(copy), ["file", digest, number], f"file:{digest}:{number}") for number in count())
    return map(b64decode, iter(pieces.__next__, "")) if vault.holds(["file", digest, 0]) else None
