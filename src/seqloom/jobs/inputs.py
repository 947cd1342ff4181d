"""The files of a job, and the name that each one's output takes in a folder."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from seqloom.data.files import STANDARD_INPUT, is_pipe, reading_from
from seqloom.data.formats.folders import files_in, shards_in
from seqloom.errors import InputError


class Inputs:
    """A folder of tables stands for its files. With no file, the input is standard input or `--text`."""

    def __init__(self, given: Sequence[Path] | None) -> None:
        self.given = list(given or ())
        shards = {path: shards_in(path) for path in self.given if path.is_dir()}
        self.paths = [each for path in self.given for each in shards.get(path) or [path]] or [STANDARD_INPUT]
        self.are_several = len(self.given) > 1 or any(shards.values())
        self.are_files = not any(map(is_pipe, self.paths))

    def names(self) -> list[Path]:
        """From the deepest folder that holds all that was given."""
        if odd := next((path for path in self.paths if is_pipe(path) or path.is_dir()), None):
            raise InputError(f"{odd}: each of several inputs must be a file or a folder of tables. Give this alone.")
        absolute = [Path(os.path.abspath(path)) for path in (*self.given, *self.paths)]  # noqa: PTH100 - keeps links
        root = os.path.commonpath([path if path.is_dir() else path.parent for path in absolute])
        return [path.relative_to(root) for path in absolute[len(self.given) :]]

    def sizes(self) -> list[int]:
        """In bytes. Asking shows a missing file before the work starts."""
        return [sum(size for _, size in _sized(path)) if not is_pipe(path) else 0 for path in self.paths]

    def digests(self) -> dict[str, str]:
        found = {"the list of files": repr(list(map(str, self.paths)))}
        for path in self.paths:
            whole = hashlib.sha256()
            for each, _ in _sized(path):
                with reading_from(str(each)), each.open("rb") as file:
                    whole.update(os.fsencode(each) + hashlib.file_digest(file, "sha256").digest())
            found[str(path)] = whole.hexdigest()
        return found


def check_distinct(paths: Sequence[Path], names: Sequence[Path]) -> None:
    """Some file systems ignore case."""
    counts = Counter(str(name).casefold() for name in names)
    for path, name in zip(paths, names, strict=True):
        if counts[str(name).casefold()] > 1:
            raise InputError(f"{path}: this and another input would both be written as {name}. Rename one, or drop it.")


def _sized(path: Path) -> list[tuple[Path, int]]:
    with reading_from(str(path)):
        return [(each, each.stat().st_size) for each in (files_in(path) if path.is_dir() else [path])]
