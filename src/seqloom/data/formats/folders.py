"""A folder in which each file is one text, perhaps in a folder for each class."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from seqloom.data.example import Example
from seqloom.data.formats.plain import refuse_columns, text_record
from seqloom.data.records.fields import read_labels
from seqloom.data.records.rewriting import Record, Rewriter, Wanted
from seqloom.errors import InputError, counted
from seqloom.io.files import DataFile
from seqloom.io.folders import files_in
from seqloom.io.output import write_like


def read_folders(folder: DataFile, other_formats: Collection[str]) -> Iterator[Example]:
    """`other_formats` are the suffixes of files that are more than one text."""
    paths = list(files_in(folder.path))
    for number, path in enumerate(paths):
        folder.share_read = number / len(paths)
        file, relative = DataFile(path, folder.reading), path.relative_to(folder.path)
        classes = relative.parts[:-1]
        if folder.task and len(classes) > 1:
            raise InputError(
                f"{path}: lies two folders deep, so its class is unclear. Name the folder that holds a folder for "
                f"each class, such as {path.parents[1]}."
            )
        if folder.task and not classes:
            folder.findings.add("ignored_file", str(path))
            continue
        try:
            text = _whole(file, other_formats).rstrip("\r\n")
        except InputError as error:
            folder.set_aside(error, relative.as_posix())
            continue
        labels, multi_label = read_labels(classes, folder.reading) if folder.task else (None, False)
        yield Example(text, str(path), id=relative.as_posix(), labels=labels, multi_label=multi_label)


def _whole(file: DataFile, other_formats: Collection[str]) -> str:
    if file.suffix in other_formats:
        raise InputError(f"{file.name}: in a folder each file is one text, and this is not. Name the file itself.")
    return file.whole()


class FolderRewriter(Rewriter):
    can_print = False
    drops_rows = True

    def __init__(self, file: DataFile, wanted: Wanted, other_formats: Collection[str]) -> None:
        super().__init__(file, wanted)
        self._other_formats = other_formats
        self.names = [path.relative_to(file.path) for path in files_in(file.path)]
        if not self.names:
            raise InputError(f"{file.name}: empty: there is no file in it. Check that this is the data you meant.")

    def read(self) -> Iterator[Record]:
        refuse_columns(self.file.name, self.wanted)
        self.unscanned["the names of the files and folders"] = None
        if hidden := sum(path.is_file() for path in self.file.path.rglob("*")) - len(self.names):
            self.unscanned[f"{counted(hidden, 'hidden file')}, which stayed behind"] = None
        for number, name in enumerate(self.names):
            self.file.share_read = number / len(self.names)
            file = DataFile(self.file.path / name, self.wanted.reading)
            file.is_exact = self.file.is_exact
            try:
                record = text_record(file.name, _whole(file, self._other_formats))
            except InputError as error:
                self.file.set_aside(error, name.as_posix())
                continue
            record.own, record.rest, record.id = (file, record.own), name.as_posix(), name.as_posix()
            yield record

    def as_given(self, record: Record) -> Any:
        return record.rest

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        assert out is not None
        for record in records:
            (file, ending), path = record.own, out / record.rest
            path.parent.mkdir(parents=True, exist_ok=True)
            write_like(file, [record.cells["text"].text, ending], path)
