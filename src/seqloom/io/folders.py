"""What a folder holds, and what lies inside what."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from seqloom.io.files import reading_from

MANIFEST_ENDING = ".manifest.json"
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX"}
"""What file browsers leave behind."""


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, by name, without what is hidden, or what a file browser or a job left behind."""
    with reading_from(str(folder)):
        entries = sorted(entry for entry in folder.iterdir() if entry.name[0] != "." and entry.name not in LITTER)
    for entry in entries:
        if entry.name.endswith(MANIFEST_ENDING):
            continue
        if not entry.is_dir():
            yield entry
        elif not folder.resolve().is_relative_to(entry.resolve()):  # else a link that leads back up
            yield from files_in(entry)


def is_inside(path: Path, folder: Path) -> bool:
    """Or is it. On Windows and macOS, Notes.csv may be another name for notes.csv."""
    path, folder = path.resolve(), folder.resolve()
    start = Path(*path.parts[: len(folder.parts)])
    if start == folder:
        return True
    if spelling(start) != spelling(folder):
        return False
    # Of two names that nothing has yet, the file system cannot be asked.
    return start.samefile(folder) if start.exists() and folder.exists() else start.exists() == folder.exists()


def spelling(path: Path) -> str:
    """The same for all the names that some file system takes for one."""
    return unicodedata.normalize("NFC", os.fspath(path)).casefold()
