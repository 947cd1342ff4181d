"""Unlabelled text for a language model, read a block at a time and as often as needed, so it may be of any size.

A block is a line with its line break, or a piece of a very long line.
"""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import regex

from seqloom.data.example import Example
from seqloom.data.files import Origin, display_name
from seqloom.data.reading import Reading
from seqloom.data.sources import Source, items_of, read_file, read_rows
from seqloom.errors import InputError
from seqloom.text.units import SAFE_CUT

_LONGEST_BLOCK = 2000
_LINE_BREAK = regex.compile(r"\r\n|[\r\n]")
_BLOCK = regex.compile(rf".{{1,{_LONGEST_BLOCK}}}(?:{SAFE_CUT})|.{{{_LONGEST_BLOCK}}}", regex.DOTALL)


class Prose:
    """The text of one file, or of rows in memory. Unless it is a `stream`, blank lines are left out."""

    def __init__(self, source: Path | list[Mapping[str, Any]], reading: Reading, *, stream: bool) -> None:
        self.name = display_name(source) if isinstance(source, Path) else "the given rows"
        self._source, self._reading, self._stream = source, reading, stream

    def __iter__(self) -> Iterator[str]:
        empty = True
        for example in self._examples():
            for line in _LINE_BREAK.split(example.text.removesuffix("\n").removesuffix("\r")):
                blank = not line.strip()
                empty &= blank
                if self._stream or not blank:
                    yield from _blocks(line + "\n")
        if empty:
            raise InputError(f"{self.name}: empty: there is no text in it. Check that this is the data you meant.")

    def _examples(self) -> Iterator[Example]:
        if isinstance(self._source, Path):
            return read_file(self._source, self._reading)
        return read_rows(self._source, Origin(self.name, self._reading, None))


def open_prose(source: Source, reading: Reading, *, stream: bool) -> list[Prose]:
    """One for each file; rows in memory count as one file."""
    items = items_of(source)
    sources: list[Any] = [Path(item) for item in items if isinstance(item, str | PathLike)]
    rows = [item for item in items if not isinstance(item, str | PathLike)]
    return [Prose(each, reading, stream=stream) for each in ([*sources, rows] if rows or not sources else sources)]


def _blocks(line: str) -> Iterable[str]:
    return [line] if len(line) <= _LONGEST_BLOCK else (found[0] for found in _BLOCK.finditer(line))
