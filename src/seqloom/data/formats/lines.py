"""One text a line: alone, or with fastText's `__label__` words."""

import re
from collections.abc import Iterator

from seqloom.data.example import Example
from seqloom.data.files import DataFile
from seqloom.data.formats.fields import read_labels
from seqloom.errors import InputError

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)[ \t]*")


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
        text = FASTTEXT_LABEL.sub("", line.text).strip()
        labels, multi_label = read_labels(FASTTEXT_LABEL.findall(line.text), file.reading)
        if file.task is None:
            yield Example(text, line.place)
        elif labels or text:
            yield Example(text, line.place, labels=labels, multi_label=multi_label)
