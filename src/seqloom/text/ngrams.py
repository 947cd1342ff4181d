"""A whole text as TF-IDF weights over its words, word pairs and character n-grams."""

from array import array
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqloom.text.features import ABSENT, Keys, Vocabulary, key
from seqloom.text.occurrences import Occurrences
from seqloom.text.windows import Indices, bounds_of, gather_runs


class Bags(NamedTuple):
    """Text `i` has the rows and weights from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: Indices
    rows: Indices
    weights: NDArray[np.float32]


class NGrams:
    def __init__(self, vocabulary: Vocabulary, rarity: NDArray[np.float32]) -> None:
        self.vocabulary = vocabulary
        self.rarity = rarity
        """The inverse document frequency of each row."""

    @classmethod
    def learn(cls, texts: Occurrences, *, limit: int) -> "NGrams":
        owners, keys = map(np.concatenate, zip(*_families(texts, lambda keys: keys), strict=True))
        vocabulary = Vocabulary.of_commonest(keys, least_count=1, limit=limit)
        _, rows, _ = _count(owners, vocabulary.rows(keys))
        holding = np.maximum(np.bincount(rows, minlength=len(vocabulary)), 1)
        return cls(vocabulary, (1 + np.log((len(texts.bounds) - 1) / holding)).astype(np.float32))

    def bags(self, texts: Occurrences) -> Bags:
        """Each family has unit length, so that a word's many character n-grams do not drown the word."""
        families = []
        for family in _families(texts, self.vocabulary.rows):
            owners, rows, counts = _count(*family)
            weights = (1 + np.log(counts, dtype=np.float32)) * self.rarity[rows]
            families.append((owners, rows, weights / np.sqrt(np.bincount(owners, weights**2))[owners]))
        owners, rows, weights = map(np.concatenate, zip(*families, strict=True))
        order = np.argsort(owners, kind="stable")
        bounds = np.searchsorted(owners[order], np.arange(len(texts.bounds)))
        return Bags(bounds, rows[order], weights[order].astype(np.float32))


def _families(texts: Occurrences, find: Callable[[Keys], Indices]) -> list[tuple[Indices, Indices]]:
    """What `find` gives for the words and pairs, then for the character n-grams, each with the text that it is in."""
    owners, last = texts.owners, texts.bounds[1:][np.diff(texts.bounds) > 0] - 1
    before, after = texts.pairs
    words = np.concatenate([owners, owners, owners[last]]), find(np.concatenate([texts.words, before, after[last]]))
    packed = list(map(_character_keys, texts.forms))
    found = find(np.frombuffer(b"".join(packed), dtype=np.int64))
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) // found.itemsize
    entries = gather_runs(bounds_of(sizes), texts.form_at)[0]
    return [words, (np.repeat(owners, sizes[texts.form_at]), found[entries])]


@lru_cache(maxsize=2**16)
def _character_keys(token: str) -> bytes:
    if len(token) == 1:
        return b""
    marked = f"<{token.lower()}>"
    grams = (marked[start : start + size] for size in (3, 4, 5) for start in range(len(marked) - size + 1))
    return array("q", [key(8, gram) for gram in grams]).tobytes()


def _count(owners: Indices, rows: Indices) -> tuple[Indices, Indices, Indices]:
    """Each distinct pair of a text and a known row, and how often it occurs."""
    distinct, counts = np.unique((owners << 32 | rows)[rows != ABSENT], return_counts=True)
    return distinct >> 32, distinct & 0xFFFFFFFF, counts
