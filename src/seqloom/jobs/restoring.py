"""Redacted files, with their original texts back from a vault."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from seqloom.data.opening import open_rewriter
from seqloom.data.records.rewriting import Cell, Record, Rewriter, Wanted
from seqloom.errors import InputError, confidential
from seqloom.io.files import suffix_of
from seqloom.io.reading import Reading
from seqloom.jobs.copies import copies, open_input
from seqloom.jobs.job import Plan
from seqloom.jobs.records import row_key
from seqloom.redact.vault import Vault, open_vault


def restore_files(plan: Plan, vault: Path, key: bytes, *, reading: dict[str, Any], protected: list[Path]) -> None:
    paths, texts = plan.inputs.paths, plan.inputs.texts
    with confidential(), open_vault(vault, key, to_write=False) as opened:

        def open_one(path: Path) -> Rewriter:
            flags = reading if texts else _flags_for(path, opened, reading)
            return open_input(path, texts, Wanted(Reading(**flags), is_exact=True))

        with copies(plan, open_one(paths[0]), protected, private=True) as (_, outputs):
            for rewriter, unfinished in zip(map(open_one, paths), outputs, strict=True):
                records: Iterable[Record] = _restored(rewriter, opened)
                if unfinished is None:  # what is printed cannot be taken back, and a fault may show only at the end
                    records = list(records)
                    opened.check_none_missing()
                rewriter.write(records, unfinished)
            opened.check_none_missing()
            plan.inputs.check_unchanged()


def _flags_for(path: Path, vault: Vault, given: dict[str, Any]) -> dict[str, Any]:
    """Files with one ending may have been read in several ways, and the wrong one would leave a column redacted."""
    ways = [flags | given for flags in vault.readings(suffix_of(path))]
    if all(flags == ways[0] for flags in ways):
        return ways[0]
    for flags in ways if path.exists() and not path.is_fifo() else ():
        with suppress(InputError):
            if _was_read_so(open_rewriter(path, Wanted(Reading(**flags), is_exact=True)), vault):
                return flags
    if len({str(flags.get("text_column")) for flags in ways}) > 1:
        raise InputError(
            f"{path}: the vault's files of this kind were read in several ways, and this one matches none of them. "
            "Give each --text-column that `redact` had for it."
        )
    return ways[0]


def _restored(rewriter: Rewriter, vault: Vault) -> Iterator[Record]:
    for record in rewriter.read():
        cells = record.cells.items()
        originals = {column: vault.get(record.place, row_key(record, column), cell.text) for column, cell in cells}
        record.cells = {
            column: Cell(own["text"], own["stored"].get(rewriter.name)) for column, own in originals.items()
        }
        yield record


def _was_read_so(rewriter: Rewriter, vault: Vault) -> bool:
    """Whether its first text lies in the vault just as this way of reading gives it."""
    first = next((record for record in rewriter.read() if record.cells), None)
    return first is None or all(vault.holds(row_key(first, column)) for column in first.cells)
