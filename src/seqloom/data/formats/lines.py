"""One text a line: alone, after its label, or with fastText's `__label__` words."""

import re
from collections.abc import Iterator

from seqloom.data.example import Example
from seqloom.data.files import DataFile
from seqloom.data.formats.fields import read_labels

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)[ \t]*")
_CODE = re.compile(r"[-+]?\d{1,4}|\w+[:_]\w+")


def read_text(file: DataFile) -> Iterator[Example]:
    for number, line in enumerate(file.lines(), 1):
        yield Example(line.rstrip("\r\n"), f"{file.name}:{number}")


def read_fasttext(file: DataFile) -> Iterator[Example]:
    for line in read_text(file):
        yield from _labelled(FASTTEXT_LABEL.sub("", line.text), FASTTEXT_LABEL.findall(line.text), line.place, file)


def read_label_first(file: DataFile) -> Iterator[Example]:
    for line in read_text(file):
        label, text, *_ = *line.text.split("\t" if "\t" in line.text[:1] else None, 1), "", ""
        yield from _labelled(text, [label], line.place, file)


def looks_label_first(top: list[str]) -> bool:
    """Each line begins with one of a few codes, such as 0 or LOC:city. Mere words might be the text's own."""
    firsts = [line.partition(" ")[0] for line in top if line.strip()]
    return all(map(_CODE.fullmatch, firsts)) and len(set(firsts)) <= len(firsts) / 2


def _labelled(text: str, names: list[str], place: str, file: DataFile) -> Iterator[Example]:
    labels, multi_label = read_labels(names, file.reading)
    if file.task is None:
        yield Example(text.strip(), place)
    elif labels or text.strip():
        yield Example(text.strip(), place, labels=labels, multi_label=multi_label)
