"""What a model knows about a token besides its pretrained vector. Training and prediction both call this.

A feature is a 64-bit key, made with CRC-32 because Python's own `hash` changes between runs. The features
and their hash are part of the model format.
"""

import unicodedata
from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from seqloom.text.windows import Indices, Windows

Keys = NDArray[np.int64]

ABSENT = 0
"""The key of a feature that a token lacks, and the row of a feature that a model does not know."""
TOKEN_FEATURES = 6
FEATURES = ("word", "shape", "prefix 2", "prefix 3", "suffix 2", "suffix 3", "spacing", "pair before", "pair after")
"""The columns of `token_keys`, and then of `context_keys`."""

_SHAPES = {"Lu": "X", "Ll": "x", "Lo": "h", "Nd": "d"}
_LONGEST_SHAPE = 5
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"'} | dict.fromkeys(map(chr, range(0xD800, 0xE000)), "\ufffd")
)
_LINE_BREAK = regex.compile(r"[\n\r\v\f\x85\u2028\u2029]")
_MIXER = np.int64(0x5851F42D4C957F2D)


def normalise(token: str) -> str:
    """Full-width letters and curly quotes as their plain forms; a lone surrogate as U+FFFD."""
    return token if token.isascii() else unicodedata.normalize("NFKC", token.translate(_PLAIN))


def key(kind: int, text: str) -> int:
    return kind << 32 | crc32(text.encode())


def word_key(token: str) -> int:
    return key(1, token.lower())


def extend_key(keys: Keys, words: Keys) -> Keys:
    """The keys of sequences that are one word longer."""
    return keys * _MIXER + words


def token_keys(tokens: Sequence[str]) -> Keys:
    """(tokens, 6): each normalised token's word, shape, two prefixes and two suffixes."""
    rows = []
    for token in tokens:
        lower = token.lower()
        shape = "".join([_SHAPES.get(unicodedata.category(char), char) for char in token[:_LONGEST_SHAPE]])
        affixes = (
            (key(3, token[:2]), key(4, lower[:3]), key(5, lower[-2:]), key(6, lower[-3:]))
            if len(token) > 1
            else (ABSENT,) * 4
        )
        rows.append((word_key(token), key(2, shape), *affixes))
    return np.array(rows, dtype=np.int64).reshape(-1, TOKEN_FEATURES)


class Occurrences:
    """The tokens of some texts, as their distinct forms and which of those stands at each position."""

    def __init__(self, windows: Windows) -> None:
        index = {token: number for number, token in enumerate(dict.fromkeys(windows.strings))}
        self.windows = windows
        self.forms = [normalise(token) for token in index]
        self.form_at: Indices = np.fromiter(map(index.__getitem__, windows.strings), np.intp, len(windows.strings))
        self.words: Keys = np.fromiter(map(word_key, self.forms), np.int64, len(self.forms))[self.form_at]

    def pairs(self) -> tuple[Keys, Keys]:
        """A key for each word with the word before it, and with the word after. Pairs never join two texts."""
        bounds = self.windows.bounds
        before, after = np.roll(self.words, 1), np.roll(self.words, -1)
        filled = np.diff(bounds) > 0
        before[bounds[:-1][filled]] = after[bounds[1:][filled] - 1] = word_key("")
        return extend_key(before, self.words), extend_key(self.words, after)

    def context_keys(self) -> Keys:
        """(positions, 3): the features that depend on where a token stands."""
        gaps = list(chain.from_iterable(text.gaps for text in self.windows.texts))
        kinds = {gap: _gap_key(gap) for gap in set(gaps)}
        spacing = np.fromiter(map(kinds.__getitem__, gaps), np.int64, len(gaps))
        before, after = self.pairs()
        return np.stack([spacing, before, ~after], axis=1)


def _gap_key(gap: str | None) -> int:
    if gap is None:
        return ABSENT
    return key(7, "line break" if _LINE_BREAK.search(gap) else "space" if gap else "none")


class Vocabulary:
    """The keys that training saw, each with a row of a table. Unlike hashing into buckets, this has no
    collisions, ignores unseen features, and keeps the model of a small corpus small."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        """Sorted. `keys[i]` has row `i + 1`."""

    def __len__(self) -> int:
        return len(self.keys) + 1

    @classmethod
    def of_commonest(cls, keys: Keys, *, least_count: int, limit: int) -> "Vocabulary":
        distinct, counts = np.unique(keys[keys != ABSENT], return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:limit]
        return cls(np.sort(distinct[commonest[counts[commonest] >= least_count]]))

    def rows(self, keys: Keys) -> Indices:
        if not len(self.keys):
            return np.zeros(keys.shape, dtype=np.intp)
        found = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[found] == keys, found + 1, ABSENT)
