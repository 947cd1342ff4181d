"""Redacted files, with their originals back from a vault."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from seqloom.data.formats.folders import FolderRewriter
from seqloom.data.formats.plain import GivenTexts
from seqloom.data.formats.registry import BY_NAME, by_suffix
from seqloom.data.opening import open_rewriter
from seqloom.data.records.rewriting import Record, Rewriter, Wanted
from seqloom.errors import InputError, confidential
from seqloom.io.files import DataFile, suffix_of
from seqloom.io.output import write_bytes
from seqloom.io.reading import Reading
from seqloom.jobs.copies import copies
from seqloom.jobs.job import Plan
from seqloom.jobs.originals import original_file, original_name, original_texts
from seqloom.jobs.records import row_key
from seqloom.redact.vault import Vault, open_vault


def restore_files(plan: Plan, vault: Path, key: bytes, *, reading: dict[str, Any], protected: list[Path]) -> None:
    paths, texts = plan.inputs.paths, plan.inputs.texts
    with confidential(), open_vault(vault, key, to_write=False) as opened:
        open_one = partial(_open, vault=opened, given=reading)
        first = GivenTexts(texts, _wanted(reading)) if texts else open_one(paths[0])
        with copies(plan, first, protected, rename=partial(original_name, opened), private=True) as own:
            for number, unfinished in enumerate(own.outputs):
                rewriter = open_one(paths[number]) if number else first
                records: Iterable[Record] = _restored(rewriter, opened)
                if unfinished is None:  # what is printed cannot be taken back, and a fault may show only at the end
                    records = list(records)
                    opened.check_none_missing()
                rewriter.write(records, unfinished)
            opened.check_none_missing()
            plan.inputs.check_unchanged()


class _WholeFile(Rewriter):
    """A table whose copy lacks more than its texts, so that the vault holds all of it."""

    def __init__(self, like: Rewriter, pieces: Iterator[bytes]) -> None:
        super().__init__(like.file, like.wanted._replace(reject=None))
        self.name, self.can_print, self._pieces = like.name, like.can_print, pieces  # type: ignore[misc]

    def read(self) -> Iterator[Record]:
        return iter(())

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        write_bytes(self._pieces, out)


def _open(path: Path, vault: Vault, given: dict[str, Any], folder: Path | None = None) -> Rewriter:
    if path.is_dir():
        return FolderRewriter(DataFile(path, Reading()), _wanted({}), lambda each, _: _open(each, vault, given, path))
    # Early vaults hold a folder's flags by the ending of its own name.
    flags = [own | given for each in (path, folder) if each for own in vault.readings(suffix_of(each))]
    name = path.relative_to(folder).as_posix() if folder else None
    ways = [_wanted(each, name, by_signature=by_signature) for each in flags for by_signature in (False, True)]
    if path.is_file() and (pieces := original_file(vault, path)):
        return _WholeFile(open_rewriter(path, ways[0]), pieces)
    # Files with one ending may have been read in several ways, and the wrong one would leave a column redacted.
    is_plain = len({str(each.get("text_column")) for each in flags}) == 1 or bool(folder and not by_suffix(path))
    for holds in (_holds_row, *[_holds_text] * is_plain) if path.is_file() else ():
        for wanted in ways:
            with suppress(InputError):
                first = next((record for record in open_rewriter(path, wanted).read() if record.cells), None)
                if first is None or holds(vault, first):
                    return open_rewriter(path, wanted)
    if not is_plain:
        raise InputError(
            f"{path}: the vault's files of this kind were read in several ways, and this one matches none of them. "
            "Give each --text-column that `redact` had for it."
        )
    # Early versions read records as plain text, and a pipe cannot be tried both ways.
    has_records = any(not BY_NAME[format].read for format in vault.formats() & BY_NAME.keys())
    return open_rewriter(path, ways[0]._replace(by_signature=has_records))


def _wanted(flags: dict[str, Any], name: str | None = None, *, by_signature: bool = True) -> Wanted:
    return Wanted(Reading(**flags), is_exact=True, by_signature=by_signature, is_restoring=True, name_in_folder=name)


def _holds_row(vault: Vault, record: Record) -> bool:
    return all(vault.holds(row_key(record, column)) for column in record.cells)


def _holds_text(vault: Vault, record: Record) -> bool:
    return all(vault.holds_text(cell.text) for cell in record.cells.values())


def _restored(rewriter: Rewriter, vault: Vault) -> Iterator[Record]:
    for record in rewriter.read():
        record.cells = original_texts(vault, record, rewriter.source_of(record).name)
        yield record
