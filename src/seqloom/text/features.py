"""What a model knows about a token besides its pretrained vector. Training and prediction both call this.

A feature is a 64-bit key, made with CRC-32 because Python's own `hash` changes between runs. The features
and their hash are part of the model format.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from seqloom.text.tokens import Translation
from seqloom.text.windows import Indices

Keys = NDArray[np.int64]

ABSENT = 0
"""The key of a feature that a token lacks, and the row of a feature that a model does not know."""
FEATURES = (
    "word",
    "shape",
    "prefix 2",
    "prefix 3",
    "suffix 2",
    "suffix 3",
    "spacing",
    "joining",
    "pair before",
    "pair after",
)
"""The columns of `token_keys`, and then of `Occurrences.context_keys`."""

_CATEGORIES = {"Lu": "X", "Ll": "x", "Lo": "h", "Nd": "d"}
_SHAPES = Translation(lambda char: _CATEGORIES.get(unicodedata.category(char), char))
_LONGEST_SHAPE = 5
_TOKEN_KINDS = np.arange(1, 7) << 32
_MANY_KEYS = 1000
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"'} | dict.fromkeys(map(chr, range(0xD800, 0xE000)), "\ufffd")
)
_MIXER = np.int64(0x5851F42D4C957F2D)


def normalise(token: str) -> str:
    """Full-width letters and curly quotes as their plain forms; a lone surrogate as U+FFFD."""
    return token if token.isascii() else unicodedata.normalize("NFKC", token.translate(_PLAIN))


def key(kind: int, text: str) -> int:
    return kind << 32 | crc32(text.encode())


def keys_of(kind: int, texts: Iterable[str]) -> Keys:
    return np.fromiter(map(crc32, map(str.encode, texts)), np.int64) | kind << 32


def word_keys(tokens: Iterable[str]) -> Keys:
    return keys_of(1, map(str.lower, tokens))


def extend_key(keys: Keys, words: Keys) -> Keys:
    """The keys of sequences that are one word longer."""
    return keys * _MIXER + words


def token_keys(tokens: Sequence[str]) -> Keys:
    """(tokens, 6): each normalised token's word, shape, two prefixes and two suffixes."""
    lower = list(map(str.lower, tokens))
    columns = [
        lower,
        [token[:_LONGEST_SHAPE].translate(_SHAPES) for token in tokens],
        [token[:2] for token in tokens],
        [token[:3] for token in lower],
        [token[-2:] for token in lower],
        [token[-3:] for token in lower],
    ]
    keys = keys_of(0, chain.from_iterable(columns)).reshape(len(columns), len(tokens)).T | _TOKEN_KINDS
    keys[np.fromiter(map(len, tokens), np.intp) == 1, 2:] = ABSENT
    return keys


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
        if keys.size < _MANY_KEYS:
            return self._searched(keys)
        slots, padded = self._hash_table
        rows = slots.take(self._slot_of(keys)).astype(np.intp)
        shared = rows < 0
        rows[shared] = self._searched(keys[shared])
        return rows * (padded.take(rows) == keys)

    def _searched(self, keys: Keys) -> Indices:
        before = self.keys.searchsorted(keys)
        return (before + 1) * (self.keys.take(before, mode="clip") == keys)

    def _slot_of(self, keys: Keys) -> Indices:
        return ((keys * _MIXER).view(np.uint64) >> np.uint64(61 - len(self.keys).bit_length())).view(np.int64)

    @cached_property
    def _hash_table(self) -> tuple[NDArray[np.int32], Keys]:
        """Each slot's row, or -1 if keys share it; and each row's key. It is several times as fast as searching."""
        slots, own = np.zeros(8 << len(self.keys).bit_length(), dtype=np.int32), self._slot_of(self.keys)
        slots[own] = rows = np.arange(1, len(self))
        slots[own[slots[own] != rows]] = -1
        return slots, np.append(ABSENT, self.keys)
