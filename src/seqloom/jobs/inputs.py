"""The files of a job, and the name that each one's output takes in a folder."""

import hashlib
import os
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from seqloom.data.opening import shards_in
from seqloom.data.sources import FilePath, items_of, paths_in
from seqloom.errors import InputError
from seqloom.io.files import STANDARD_INPUT, checksum, is_pipe, reading_from
from seqloom.io.folders import files_in, spelling

Files = FilePath | Iterable[FilePath]


class Inputs:
    """A folder of tables stands for its files. With no file, the input is standard input or `--text`."""

    def __init__(self, given: Files | None, text: str | Sequence[str] | None = None) -> None:
        items = [] if given is None else items_of(given)
        self.given = paths_in(items)
        if len(self.given) < len(items):
            raise InputError("This reads files. For texts or rows in memory, use `predict`, `embed` or `redact`.")
        self.texts = [text] if isinstance(text, str) else list(text or ())
        if self.texts and self.given:
            raise InputError(
                f"{self.given[0]}: both a file and --text were given. Give one, and quote a text that holds spaces."
            )
        shards = {path: shards_in(path) for path in self.given if path.is_dir()}
        self.paths = [each for path in self.given for each in shards.get(path) or [path]] or [STANDARD_INPUT]
        self.are_several = len(self.given) > 1 or any(shards.values())
        self.are_files = not any(map(is_pipe, self.paths))
        self.checksum = cache(checksum)
        self._states = {path: _state(path) for path in self.paths if path.is_file() and path != STANDARD_INPUT}

    def names(self) -> list[Path]:
        """From the deepest folder that holds all that was given."""
        if odd := next((path for path in self.paths if is_pipe(path) or path.is_dir()), None):
            raise InputError(f"{odd}: each of several inputs must be a file or a folder of tables. Give this alone.")
        absolute = [Path(os.path.abspath(path)) for path in (*self.given, *self.paths)]  # noqa: PTH100 - keeps links
        root = os.path.commonpath([path if path.is_dir() else path.parent for path in absolute])
        return [path.relative_to(root) for path in absolute[len(self.given) :]]

    def sizes(self) -> list[int]:
        """In bytes. Asking shows a missing file before the work starts."""
        return [0 if is_pipe(path) else sum(_state(each)[0] for each in _files(path)) for path in self.paths]

    def digests(self) -> dict[str, str]:
        """A folder of texts has none, since one of its files may be mended before the job goes on."""
        found = {"the list of files": hashlib.sha256(os.fsencode(repr(list(map(str, self.paths))))).hexdigest()}
        return found | {str(path): self.checksum(path) for path in filter(Path.is_file, self.paths)}

    def files(self) -> Iterator[Path]:
        """With those inside a folder."""
        return (each for path in self.paths for each in _files(path))

    def fingerprint(self) -> str:
        """The same for the same contents. What a pipe holds cannot be known beforehand, so it gets a new one."""
        if not (self.are_files or self.texts):
            return secrets.token_hex()
        return hashlib.sha256(ascii(self.texts or list(map(self.checksum, self.files()))).encode()).hexdigest()

    def check_unchanged(self) -> None:
        """A file that is cut short while it is read just seems to end."""
        for path, state in self._states.items():
            if _state(path) != state:
                raise InputError(f"{path}: it changed while it was being read. Run again when it is whole.")


def check_distinct(paths: Sequence[Path], names: Sequence[Path]) -> None:
    """Some file systems ignore case."""
    counts = Counter(map(spelling, names))
    for path, name in zip(paths, names, strict=True):
        if counts[spelling(name)] > 1:
            raise InputError(f"{path}: this and another input would both be written as {name}. Rename one, or drop it.")


def _files(path: Path) -> Iterable[Path]:
    return files_in(path) if path.is_dir() else [path]


def _state(path: Path) -> tuple[int, int]:
    with reading_from(str(path)):
        return (status := path.stat()).st_size, status.st_mtime_ns
