"""Unlabelled text for a language model, read a block at a time and as often as needed, so it may be of any size.

A block is a line with its line break, or a piece of a very long line.
"""

from collections.abc import Iterable, Iterator

import regex

from seqloom.data.sources import OneSource, Source, files_of, open_examples
from seqloom.io.files import no_text
from seqloom.io.reading import Reading
from seqloom.text.units import SAFE_CUT

_LONGEST_BLOCK = 2000
_LINE_BREAK = regex.compile(r"\r\n|[\r\n]")
_BLOCK = regex.compile(rf".{{1,{_LONGEST_BLOCK}}}(?:{SAFE_CUT})|.{{{_LONGEST_BLOCK}}}", regex.DOTALL)


class Prose:
    """The text of one file, or of rows in memory. Unless it is a `stream`, blank lines are left out."""

    def __init__(self, source: OneSource, reading: Reading, *, stream: bool) -> None:
        self.name = open_examples(source, reading)[0].name
        self._source, self._reading, self._stream = source, reading, stream

    def __iter__(self) -> Iterator[str]:
        empty = True
        for example in open_examples(self._source, self._reading)[1]:
            for line in _LINE_BREAK.split(example.text.removesuffix("\n").removesuffix("\r")):
                blank = not line.strip()
                empty &= blank
                if self._stream or not blank:
                    yield from blocks(line + "\n")
        if empty:
            raise no_text(self.name)


def open_prose(source: Source, reading: Reading, *, stream: bool) -> list[Prose]:
    return [Prose(file, reading, stream=stream) for file in files_of(source)]


def blocks(line: str) -> Iterable[str]:
    return [line] if len(line) <= _LONGEST_BLOCK else (found[0] for found in _BLOCK.finditer(line))
