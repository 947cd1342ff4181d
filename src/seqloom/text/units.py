"""The units that a language model reads and predicts: characters, words or sub-words.

A line break is a unit too, the end of a sentence. These rules are part of the model format.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise, repeat
from typing import Any

import numpy as np
import regex
from tokenizers import Tokenizer
from tokenizers.models import BPE

from seqloom.text.spacing import needs_space
from seqloom.text.tokens import LONGEST_TOKEN, tokenize
from seqloom.text.windows import Indices

END, UNKNOWN = 0, 1
RESERVED = ("\n", "<unk>")
"""The strings of `END`, which also stands before every text, and of `UNKNOWN`."""
SEGMENTERS = ("jieba", "spaces", "none")
HAN = regex.compile(r"(\p{Han}+)")
SAFE_CUT = r"(?<=\S)(?=\s)|(?<=\n)|(?<=[，。！？；])"
"""Matches where a text can be cut in two without changing its units."""

_CHARACTER = regex.compile(r"\r\n|.", regex.DOTALL)
_WHOLE = regex.compile(r"(\r\n|[\r\n]|<unk>)")
_SPACED = regex.compile(r"\r\n|[\r\n]|\S+")
_STEM = regex.compile(rf"\r\n| ?(?:[\p{{L}}\p{{M}}]{{1,{LONGEST_TOKEN}}}|\d{{1,{LONGEST_TOKEN}}}|\S)|\s")
_SURROGATE = regex.compile("[\ud800-\udfff]")


class Units(ABC):
    """A way to cut text, and the strings that have an id. Any other is `UNKNOWN`."""

    _settled = regex.compile(f"(?r){SAFE_CUT}")

    def __init__(self, strings: Sequence[str] = RESERVED) -> None:
        self.strings = list(strings)
        self._ids = {string: index for index, string in enumerate(strings)} | {"\r": END, "\r\n": END}

    def __len__(self) -> int:
        return len(self.strings)

    @abstractmethod
    def split(self, text: str) -> list[str]:
        """The units, each as it stands in the text."""

    def ids(self, units: Sequence[str]) -> Indices:
        return np.fromiter(map(self._ids.get, units, repeat(UNKNOWN)), np.intp, len(units))

    def settled(self, text: str) -> int:
        """How much of `text` has the same units whatever follows it."""
        found = self._settled.search(text)
        return found.start() if found else 0

    def write(self, before: str, unit: str) -> str:
        """`unit` as it is written after the text `before`."""
        return unit

    def to_file(self) -> bytes:
        return json.dumps(self._record(), ensure_ascii=False).encode(errors="backslashreplace")

    def _record(self) -> dict[str, Any]:
        return {"strings": self.strings}


class Characters(Units):
    _settled = regex.compile(r"(?r)(?<!\r)")

    def split(self, text: str) -> list[str]:
        return _CHARACTER.findall(text) if "\r" in text else list(text)


class Words(Units):
    """A tagger's tokens, with Chinese characters joined into words by `jieba`; or whatever `spaces` part."""

    def __init__(self, strings: Sequence[str] = RESERVED, *, segmenter: str) -> None:
        super().__init__(strings)
        self.segmenter = segmenter
        if segmenter == "spaces":
            self._settled = regex.compile(r"(?r)(?<=\S)(?=\s)|(?<=\n)")

    def split(self, text: str) -> list[str]:
        if self.segmenter == "spaces":
            return _SPACED.findall(text)
        words: list[str] = []
        for index, part in enumerate(_WHOLE.split(text)):
            words += [part] if index % 2 else self._words(part)
        return words

    def _words(self, line: str) -> Iterable[str]:
        if self.segmenter == "none" or line.isascii():
            return tokenize(line).strings
        words: list[str] = []
        for index, run in enumerate(HAN.split(line)):
            words += _chinese_words(run) if index % 2 else tokenize(run).strings
        return words

    def write(self, before: str, unit: str) -> str:
        return " " + unit if needs_space(before, unit) else unit


class Subwords(Units):
    """Byte-pair merges over characters, so that every piece is whole text. A piece holds the space before it."""

    def __init__(self, strings: Sequence[str] = RESERVED, *, merges: Sequence[Sequence[str]] = ()) -> None:
        super().__init__(strings)
        self._merges = [(left, right) for left, right in merges]
        ids = {string: index for index, string in enumerate(strings)}
        tokenizer = Tokenizer(BPE(ids, self._merges, unk_token=RESERVED[UNKNOWN]))

        @lru_cache(2**16)
        def pieces(stem: str) -> list[str]:
            if stem.isspace():
                return [stem]
            return [stem[start:end] for start, end in tokenizer.encode(encodable(stem)).offsets]

        self._pieces = pieces

    def split(self, text: str) -> list[str]:
        return [piece for stem in stems(text) for piece in self._pieces(stem)]

    def _record(self) -> dict[str, Any]:
        return super()._record() | {"merges": self._merges}


def stems(text: str) -> list[str]:
    """The stretches that no sub-word crosses."""
    return _STEM.findall(text)


def encodable(text: str) -> str:
    """Libraries written in Rust refuse a lone surrogate."""
    return _SURROGATE.sub("\ufffd", text)


def make_units(unit: str, segmenter: str, **record: Any) -> Units:
    """`record` is the content of `Units.to_file`; without it they only cut text."""
    if unit == "word":
        return Words(**record, segmenter=segmenter)
    return Characters(**record) if unit == "char" else Subwords(**record)


def _chinese_words(run: str) -> Iterator[str]:
    """jieba's dictionary is in Simplified characters, so the cuts are found in those."""
    import rjieba

    edges = [0, *accumulate(map(len, rjieba.cut("".join(map(_simplified, run)))))]
    return (run[start:end] for start, end in pairwise(edges))


@cache
def _simplified(character: str) -> str:
    """One at a time, so that the text keeps its length."""
    return _converter().convert(character)[0]


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
