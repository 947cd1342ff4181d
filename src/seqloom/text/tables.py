"""Tables of vectors, kept at a byte a number, and looking a token up in a pretrained one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from seqloom.text.windows import Indices

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Table:
    """Row `i` is `codes[i] * scales[i]`."""

    codes: NDArray[np.int8]
    scales: Floats

    @classmethod
    def quantise(cls, rows: Floats) -> "Table":
        scales = (np.abs(rows).max(axis=1) / 127).astype(np.float32)
        return cls(np.rint(rows / np.where(scales > 0, scales, 1)[:, None]).astype(np.int8), scales)

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    def __getitem__(self, rows: Indices) -> Floats:
        return self.codes[rows] * self.scales[rows][..., None]


class PieceTable:
    """Another model's input embeddings, with the tokenizer that cuts a word into that model's pieces."""

    def __init__(self, source: str, tokenizer_json: str, table: Table) -> None:
        self.source = source
        self.tokenizer_json = tokenizer_json
        self.table = table
        self._tokenizer = Tokenizer.from_str(tokenizer_json)

    def vectors(self, tokens: Sequence[str]) -> Floats:
        """(tokens, width): the mean over each token's pieces. The unknown piece's row is zero."""
        # Byte-level vocabularies write a word with the space before it; the others ignore that space.
        pieces = [self._tokenizer.encode(" " + token, add_special_tokens=False).ids for token in tokens]
        counts = np.array([len(ids) for ids in pieces], dtype=np.intp)
        rows = self.table[np.fromiter(chain.from_iterable(pieces), np.intp)]
        firsts = np.cumsum(counts) - counts
        total = np.zeros((len(tokens), self.table.width), dtype=np.float32)
        for nth in range(counts.max(initial=0)):
            longer = np.flatnonzero(counts > nth)
            total[longer] += rows[firsts[longer] + nth]
        return total / np.maximum(counts, 1).astype(np.float32)[:, None]


def pretrained_vectors(tables: Sequence[PieceTable], tokens: Sequence[str]) -> Floats:
    """Each table's vector for each token, side by side."""
    nothing = np.zeros((len(tokens), 0), dtype=np.float32)
    return np.concatenate([nothing, *(table.vectors(tokens) for table in tables)], axis=1)
