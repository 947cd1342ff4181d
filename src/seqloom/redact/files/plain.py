"""Plain text: a file or a folder of files, each one document; or a document a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from seqloom.data.files import DataFile
from seqloom.data.formats.folders import NOT_ONE_TEXT, files_in
from seqloom.errors import InputError, counted
from seqloom.redact.files.records import Cell, Container, Record, TextContainer, Wanted, write_like


def refuse_columns(name: str, wanted: Wanted) -> None:
    if wanted.columns or wanted.reading.text_columns or wanted.reading.sheet:
        raise InputError(
            f"{name}: this is read as plain text, which has no columns or sheets. If it is a table, name its --format."
        )


def _record(place: str, content: str) -> Record:
    if "\0" in content:
        raise InputError(
            f"{place}: holds a NUL character, so it is no plain text and its identifiers would be missed. Save it as "
            "UTF-8 text or, if it is UTF-16, add --encoding utf-16-le."
        )
    text = content.rstrip("\r\n")
    return Record(place, {"text": Cell(text)}, own=content[len(text) :])


class _Plain(TextContainer):
    def written(self, records: Iterable[Record]) -> Iterator[str]:
        return (record.cells["text"].text + record.own for record in records)


class WholeText(_Plain):
    def read(self) -> Iterator[Record]:
        refuse_columns(self.file.name, self.wanted)
        yield _record(self.file.name, self.file.whole())


class Lines(_Plain):
    drops_rows = True

    def read(self) -> Iterator[Record]:
        refuse_columns(self.file.name, self.wanted)
        return self.by_line(_record)


class GivenTexts(_Plain):
    """Those of `--text`."""

    def __init__(self, texts: list[str], wanted: Wanted) -> None:
        super().__init__(DataFile(Path("--text"), wanted.reading), wanted)
        self._texts = texts

    def read(self) -> Iterator[Record]:
        refuse_columns("--text", self.wanted)
        return (Record(f"text {number}", {"text": Cell(text)}, "\n") for number, text in enumerate(self._texts, 1))


class Folder(Container):
    is_binary = True

    def __init__(self, file: DataFile, wanted: Wanted) -> None:
        super().__init__(file, wanted)
        self.names = [path.relative_to(file.path) for path in files_in(file.path)]
        if not self.names:
            raise InputError(f"{file.name}: empty: there is no file in it. Check that this is the data you meant.")
        if wanted.reading.format not in (None, "text"):
            raise InputError(f"{file.name}: in a folder each file is one text. Leave --format out, or name one file.")

    def read(self) -> Iterator[Record]:
        refuse_columns(self.file.name, self.wanted)
        self.unscanned["the names of the files and folders"] = None
        if hidden := sum(path.is_file() for path in self.file.path.rglob("*")) - len(self.names):
            self.unscanned[f"{counted(hidden, 'hidden file')}, which stayed behind"] = None
        for number, name in enumerate(self.names):
            self.file.share_read = number / len(self.names)
            file = DataFile(self.file.path / name, self.wanted.reading)
            if file.suffix in NOT_ONE_TEXT:
                raise InputError(f"{file.name}: in a folder each file is one text, and this is not. Redact it alone.")
            record = _record(file.name, file.whole())
            record.own, record.rest, record.id = (file, record.own), name.as_posix(), name.as_posix()
            yield record

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        assert out is not None
        for record in records:
            (file, ending), path = record.own, out / record.rest
            path.parent.mkdir(parents=True, exist_ok=True)
            write_like(file, [record.cells["text"].text, ending], path)
