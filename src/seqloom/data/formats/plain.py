"""Plain text: a text a line, perhaps with fastText's `__label__` words, or a whole file as one text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from seqloom.data.example import Example
from seqloom.data.records.fields import read_labels
from seqloom.data.records.rewriting import Cell, Record, TextRewriter, Wanted
from seqloom.errors import InputError
from seqloom.io.files import DataFile
from seqloom.io.findings import quote

FASTTEXT_LABEL = re.compile(r"(?<![^\s,，])__label__((?:(?!__label__)\S)*)[ \t]*")
# fastText would keep a comma in the label, which nobody means.
_UP_TO_A_COMMA = re.compile(r"(?<![^\s,，])__label__([^\s,，]*)(?:[,，]|[ \t]+[,，](?!\S))?[ \t]*")
_RUNS_ON = re.compile(r"(?!__label__)\S")


def read_text(file: DataFile) -> Iterator[Example]:
    for number, line in enumerate(file.lines(), 1):
        try:
            file.check_bytes(line, place := f"{file.name}:{number}")
        except InputError as error:
            file.set_aside(error, line)
        else:
            yield Example(line.rstrip("\r\n"), place)


def read_fasttext(file: DataFile) -> Iterator[Example]:
    for line in read_text(file):
        pattern = FASTTEXT_LABEL if file.reading.label_separator else _UP_TO_A_COMMA
        text, found = pattern.sub("", line.text).strip(), list(pattern.finditer(line.text))
        labels, multi_label = read_labels([each[1] for each in found], file.reading)
        if file.task and any(each[0][-1] in ",，" and _RUNS_ON.match(line.text, each.end()) for each in found):
            file.findings.add("comma_in_label", line.place, quote(line.text))
        if file.task is None:
            yield Example(text, line.place)
        elif labels or text:
            yield Example(text, line.place, labels=labels, multi_label=multi_label)


def refuse_columns(name: str, wanted: Wanted) -> None:
    if wanted.columns or wanted.reading.text_columns or wanted.reading.sheet:
        raise InputError(
            f"{name}: this is read as plain text, which has no columns or sheets. If it is a table, name its --format."
        )


def text_record(place: str, content: str) -> Record:
    if "\0" in content:
        raise InputError(
            f"{place}: holds a NUL character, so it is no plain text and its identifiers would be missed. Save it as "
            "UTF-8 text or, if it is UTF-16, add --encoding utf-16-le."
        )
    text = content.rstrip("\r\n")
    return Record(place, {"text": Cell(text)}, own=content[len(text) :])


class _Plain(TextRewriter):
    has_columns = False

    def written(self, records: Iterable[Record]) -> Iterator[str]:
        return (record.cells["text"].text + record.own for record in records)


class TextFileRewriter(_Plain):
    def read(self) -> Iterator[Record]:
        refuse_columns(self.file.name, self.wanted)
        record = text_record(self.file.name, self.file.whole())
        record.rest = self.wanted.name_in_folder
        yield record


class LinesRewriter(_Plain):
    drops_rows = True

    def read(self) -> Iterator[Record]:
        refuse_columns(self.file.name, self.wanted)
        return self.by_line(text_record)


class GivenTexts(_Plain):
    """Those of `--text`."""

    def __init__(self, texts: list[str], wanted: Wanted) -> None:
        super().__init__(DataFile(Path("--text"), wanted.reading), wanted)
        self._texts = texts

    def read(self) -> Iterator[Record]:
        refuse_columns("--text", self.wanted)
        return (Record(f"text {number}", {"text": Cell(text)}, "\n") for number, text in enumerate(self._texts, 1))
