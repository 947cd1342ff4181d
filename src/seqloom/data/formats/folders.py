"""A file for each text, in a folder for each class."""

from collections.abc import Iterator
from pathlib import Path

from seqloom.data.example import Example
from seqloom.data.files import DataFile, reading_from, suffix_of
from seqloom.data.formats.fields import read_labels
from seqloom.errors import InputError

MANIFEST_ENDING = ".manifest.json"
_LITTER = {"Thumbs.db", "desktop.ini", "__MACOSX"}
NOT_ONE_TEXT = {".csv", ".tsv", ".json", ".jsonl", ".conll", ".conllu", ".xlsx", ".parquet", ".ann"}
_SHARDS = {".csv", ".tsv", ".jsonl", ".parquet"}


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, by name, without what is hidden, or what a file browser or a job left behind."""
    with reading_from(str(folder)):
        entries = sorted(entry for entry in folder.iterdir() if entry.name[0] != "." and entry.name not in _LITTER)
    for entry in entries:
        if entry.name.endswith(MANIFEST_ENDING):
            continue
        if not entry.is_dir():
            yield entry
        elif not folder.resolve().is_relative_to(entry.resolve()):  # else a link that leads back up
            yield from files_in(entry)


def shards_in(folder: Path) -> list[Path]:
    """The files of a folder that holds tables and nothing else, but for markers such as Spark's _SUCCESS."""
    files = [path for path in files_in(folder) if not path.name.startswith("_")]
    return files if all(suffix_of(path) in _SHARDS for path in files) else []


def read_folders(folder: DataFile) -> Iterator[Example]:
    paths = list(files_in(folder.path))
    for number, path in enumerate(paths):
        folder.share_read = number / len(paths)
        file, relative = DataFile(path, folder.reading), path.relative_to(folder.path)
        classes = relative.parts[:-1]
        if file.suffix in NOT_ONE_TEXT and (classes or not folder.task):
            raise InputError(f"{path}: in a folder each file is one text, and this is not. Name the file itself.")
        if folder.task and len(classes) > 1:
            raise InputError(
                f"{path}: lies two folders deep, so its class is unclear. Name the folder that holds a folder for "
                f"each class, such as {path.parents[1]}."
            )
        if folder.task and not classes:
            folder.findings.add("ignored_file", str(path))
            continue
        labels, multi_label = read_labels(classes, folder.reading) if folder.task else (None, False)
        text = file.whole().rstrip("\r\n")
        yield Example(text, str(path), id=relative.as_posix(), labels=labels, multi_label=multi_label)
