"""A folder in which each file is one text, perhaps in a folder for each class."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from seqloom.data.example import Example
from seqloom.data.formats.plain import refuse_columns
from seqloom.data.records.fields import read_labels
from seqloom.data.records.rewriting import Record, Rewriter, Wanted
from seqloom.errors import InputError
from seqloom.io.files import DataFile
from seqloom.io.folders import files_in, spelling

_NO_RECORD = object()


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
    """Each file has the rewriter of its own format. Their records go out together, since most files are small."""

    can_print = False
    drops_rows = True

    def __init__(self, file: DataFile, wanted: Wanted, open_file: Callable[[Path, Wanted], Rewriter]) -> None:
        super().__init__(file, wanted)
        self._open_file = open_file
        names = [path.relative_to(file.path) for path in files_in(file.path)]
        if not names:
            raise InputError(f"{file.name}: empty: there is no file in it. Check that this is the data you meant.")
        self.names = dict(zip(names, copy_names(names), strict=True))
        """That of each file's copy."""
        self._lossy: list[tuple[Path, Path]] = []

    def read(self) -> Iterator[Record]:
        if hidden := sum(path.is_file() for path in self.file.path.rglob("*")) - len(self.names):
            self.dropped["hidden file"] += hidden
        has_tables = False
        for number, (name, copy) in enumerate(self.names.items()):
            self.file.share_read, has_begun = number / len(self.names), False
            try:
                own = self._open_file(self.file.path / name, self.wanted._replace(name_in_folder=copy.as_posix()))
                for record in own.read():
                    record.own, has_begun = (own, copy, record.own), True
                    record.id = record.id if own.has_columns else name.as_posix()
                    yield record
            except InputError as error:
                if has_begun or isinstance(error, ImportError):  # a part of its copy may have been written
                    raise
                self.file.set_aside(error, name.as_posix())
                continue
            if not has_begun:
                yield Record(own.file.name, {}, (own, copy, _NO_RECORD))
            self.unscanned |= own.unscanned
            self.samples = own.samples | self.samples
            self.dropped += own.dropped
            has_tables |= own.has_columns
        if not has_tables:
            refuse_columns(self.file.name, self.wanted)

    def source_of(self, record: Record) -> Rewriter:
        return record.own[0]

    def as_given(self, record: Record) -> Any:
        return record.own[0].as_given(replace(record, own=record.own[2]))

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        assert out is not None
        for (rewriter, copy), group in groupby(records, key=lambda record: record.own[:2]):
            (out / copy).parent.mkdir(parents=True, exist_ok=True)
            rewriter.write(
                (replace(each, own=each.own[2]) for each in group if each.own[2] is not _NO_RECORD), out / copy
            )
            self._lossy += rewriter.lossy_copies(out / copy)

    def lossy_copies(self, out: Path) -> list[tuple[Path, Path]]:
        return self._lossy


def copy_names(names: Sequence[Path]) -> list[Path]:
    """A PDF's copy is a text file."""
    taken = set(map(spelling, names))

    def as_text(name: Path) -> Path:
        return Path(f"{name}.txt") if spelling(name.with_suffix(".txt")) in taken else name.with_suffix(".txt")

    return [as_text(name) if name.suffix.lower() == ".pdf" else name for name in names]
