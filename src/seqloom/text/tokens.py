"""The one tokenizer, for English and Chinese mixed in a line.

A token is a run of letters, a run of digits, an English clitic, or any other single character, so each
Chinese character is a token. Cutting this finely lets an entity end inside "5pm" or "U.S.-based", and gives
the same tokens for raw text as for text that someone has already split into words.

These rules are part of the model format: a saved model has learned on exactly these tokens.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

Extent = tuple[int, int]
"""A start and an exclusive end, in code points."""

LONGEST_TOKEN = 64

_TOKEN = re.compile(
    rf"""(
        [a-zA-Z]{{1,{LONGEST_TOKEN}}} (?! (?<=[nN]) '[tT] (?![a-zA-Z]) )    # "do" out of "don't"
      | [nN]'[tT]
      | [0-9]{{1,{LONGEST_TOKEN}}}
      | ' (?: [sdmSDM] | re | ve | ll | RE | VE | LL ) (?![a-zA-Z])
      | \S
    )""",
    re.VERBOSE | re.ASCII,
)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}"
_STAND_INS = {
    "x": regex.compile(rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]", regex.VERSION1),
    "0": regex.compile(r"\d"),
    "'": regex.compile("’"),
    "\n": regex.compile(r"[\x85\u2028\u2029]"),
    " ": regex.compile(r"\s"),
}
_WRITTEN_UNSPACED = regex.compile(rf"[{_UNSPACED}\u3001-\u303f\uff01-\uff65]")


class Translation(dict[int, str]):
    """A table for `str.translate` that asks `rule` about each character once."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._rule(chr(code)))


def _stand_in(char: str) -> str:
    """An ASCII character that the rules treat as they would this one."""
    return char if char.isascii() else next((plain for plain, kind in _STAND_INS.items() if kind.match(char)), "#")


_OUTLINES = Translation(_stand_in)


@dataclass(frozen=True, slots=True)
class Tokens:
    """The tokens of one text."""

    strings: list[str]
    starts: list[int]
    ends: list[int]

    def __len__(self) -> int:
        return len(self.strings)


def outline(text: str) -> str:
    """The text in ASCII, character for character. Matching on that is several times faster than on Unicode's sets."""
    return text if text.isascii() else text.translate(_OUTLINES)


def split_outline(outlined: str, cuts: Iterable[int]) -> list[str]:
    """Gap, token, gap, ..., token, gap. Only white space is in a gap, and no token crosses a cut."""
    parts = [""]
    for start, end in pairwise([0, *cuts, len(outlined)]):
        stretch = _TOKEN.split(outlined[start:end])
        stretch[0] = parts.pop() + stretch[0]
        parts += stretch
    return parts


def tokenize(text: str, *, cuts: Iterable[int] = ()) -> Tokens:
    """One text's tokens. `Occurrences` finds those of many at once."""
    edges = list(accumulate(map(len, split_outline(outline(text), cuts))))
    starts, ends = edges[:-1:2], edges[1::2]
    return Tokens([text[start:end] for start, end in zip(starts, ends, strict=True)], starts, ends)


def is_unspaced(word: str) -> bool:
    """Whether a word is in a script that puts no spaces between words."""
    return not word.isascii() and bool(_WRITTEN_UNSPACED.search(word))


def join_words(words: Sequence[str]) -> tuple[str, tuple[Extent, ...]]:
    """Rebuild a text from given words, with no spaces beside Chinese, and say where each word lies."""
    unspaced = list(map(is_unspaced, words))
    # Corpora of single characters spell out "1963" and "CEO" too. Raw text will not.
    spelled_out = any(unspaced) and all(len(word) <= 1 for word in words)
    pieces, extents, position = [], [], 0
    for index, word in enumerate(words):
        if index and not (spelled_out or unspaced[index - 1] or unspaced[index]):
            pieces.append(" ")
            position += 1
        pieces.append(word)
        extents.append((position, position + len(word)))
        position += len(word)
    return "".join(pieces), tuple(extents)


def locate_words(text: str, words: Sequence[str]) -> tuple[Extent, ...] | None:
    """Where each word lies in `text`, or None unless the words spell the text, white space aside."""
    extents, position = [], 0
    for word in words:
        while not text.startswith(word, position):
            if not text[position : position + 1].isspace():
                return None
            position += 1
        extents.append((position, position + len(word)))
        position += len(word)
    return None if text[position:].strip() else tuple(extents)
