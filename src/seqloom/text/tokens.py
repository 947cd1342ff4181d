"""The one tokenizer, for English and Chinese mixed in a line.

A token is a run of letters, a run of digits, an English clitic, or any other single character, so each
Chinese character is a token. Cutting this finely lets an entity end inside "5pm" or "U.S.-based", and gives
the same tokens for raw text as for text that someone has already split into words.

These rules are part of the model format: a saved model has learned on exactly these tokens.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

Extent = tuple[int, int]
"""A start and an exclusive end, in code points."""

LONGEST_TOKEN = 64

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""(
        [nN]['’][tT] (?!{_LETTER})
      | {_LETTER}{{1,{LONGEST_TOKEN}}} (?<! [nN] (?= ['’][tT] (?!{_LETTER}) ))    # "do" out of "don't"
      | \d{{1,{LONGEST_TOKEN}}}
      | ['’] (?: [sdmSDM] | re | ve | ll | RE | VE | LL ) (?!{_LETTER})
      | \S
    )""",
    regex.VERBOSE | regex.VERSION1,
)
_WRITTEN_UNSPACED = regex.compile(rf"[{_UNSPACED}\u3001-\u303f\uff01-\uff65]")


@dataclass(frozen=True, slots=True)
class Tokens:
    """The tokens of one text. `gaps` holds the white space before each, or None where that is not known."""

    strings: list[str]
    starts: list[int]
    ends: list[int]
    gaps: Sequence[str | None]

    def __len__(self) -> int:
        return len(self.strings)

    def first(self, count: int) -> "Tokens":
        return Tokens(self.strings[:count], self.starts[:count], self.ends[:count], self.gaps[:count])


def tokenize(text: str, *, cuts: Iterable[int] = (), real_spacing: bool = True) -> Tokens:
    """Split `text` so that every character but white space is in one token, and no token crosses a cut.

    Text that was rebuilt from a list of words does not have `real_spacing`, and a model must not learn it.
    """
    parts = [""]  # gap, token, gap, ..., token, gap
    for start, end in pairwise([0, *cuts, len(text)]):
        stretch = _TOKEN.split(text[start:end])
        stretch[0] = parts.pop() + stretch[0]
        parts += stretch
    edges = list(accumulate(map(len, parts)))
    strings = parts[1::2]
    return Tokens(strings, edges[:-1:2], edges[1::2], parts[:-1:2] if real_spacing else [None] * len(strings))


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
