"""Tables of vectors, kept at a byte a number, and looking tokens up in a pretrained one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from seqloom.text.features import ABSENT, Vocabulary, extend_key, key
from seqloom.text.occurrences import Occurrences
from seqloom.text.windows import Indices

Floats = NDArray[np.float32]

LONGEST_PHRASE = 8
"""The most tokens in a key of a word table."""
_BERT_STAGES = ["BertNormalizer", "BertPreTokenizer", "WordPiece"]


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
        values = self.codes.take(rows, axis=0).astype(np.float32)
        values *= self.scales[rows][..., None]
        return values

    def moved(self, rows: Indices, by: Floats) -> "Table":
        """A copy with `by` added to some rows. The others keep their bits."""
        codes, scales, changed = self.codes.copy(), self.scales.copy(), Table.quantise(self[rows] + by)
        codes[rows], scales[rows] = changed.codes, changed.scales
        return Table(codes, scales)


@dataclass
class Pretrained(ABC):
    source: str
    table: Table

    @abstractmethod
    def rows(self, tokens: Sequence[str]) -> tuple[Indices, Indices]:
        """How many rows each token has, and all those rows end to end. An unknown token's row is zero."""

    def vectors(self, tokens: Sequence[str]) -> Floats:
        """(tokens, width): the mean of each token's rows."""
        counts, indices = self.rows(tokens)
        if not len(indices):
            return np.zeros((len(tokens), self.table.width), dtype=np.float32)
        if len(indices) == len(counts) and counts.all():
            return self.table[indices]
        firsts = counts.cumsum() - counts
        mean = self.table[indices.take(firsts, mode="clip")]
        mean[counts == 0] = 0
        for nth in range(1, counts.max()):
            [longer] = (counts > nth).nonzero()
            mean[longer] += self.table[indices[firsts[longer] + nth]]
        mean /= np.maximum(counts, 1).astype(np.float32)[:, None]
        return mean


@dataclass
class PieceTable(Pretrained):
    """Another model's input embeddings, with the tokenizer that cuts a word into that model's pieces."""

    tokenizer_json: str

    def __post_init__(self) -> None:
        self._tokenizer = tokenizer = Tokenizer.from_str(self.tokenizer_json)
        stages = [type(stage).__name__ for stage in (tokenizer.normalizer, tokenizer.pre_tokenizer, tokenizer.model)]
        added = tokenizer.get_added_tokens_decoder().values()
        self._is_bert = stages == _BERT_STAGES and not any(token.content.isalnum() for token in added)

    def rows(self, tokens: Sequence[str]) -> tuple[Indices, Indices]:
        pieces = list(map(self._plain_pieces, tokens)) if self._is_bert else [[] for _ in tokens]
        if others := [index for index, own in enumerate(pieces) if not own]:
            # Byte-level vocabularies write a word with the space before it; the others ignore that space.
            words = [" " + tokens[index] for index in others]
            found = self._tokenizer.encode(words, is_pretokenized=True, add_special_tokens=False)
            owners = np.take(others, np.array(found.word_ids, dtype=np.intp)).tolist()
            for index, row in zip(owners, found.ids, strict=True):
                pieces[index].append(row)
        return np.fromiter(map(len, pieces), np.intp, len(pieces)), np.fromiter(chain.from_iterable(pieces), np.intp)

    @cached_property
    def _plain_pieces(self) -> Callable[[str], list[int]]:
        """BERT's first stages leave ASCII letters and digits as they are, case aside, and take most of its time."""
        model, lowercase = self._tokenizer.model, self._tokenizer.normalizer.lowercase
        whole, split = model.token_to_id, model.tokenize

        def pieces(token: str) -> list[int]:
            if not (token.isascii() and token.isalnum()):
                return []
            word = token.lower() if lowercase else token
            return [piece.id for piece in split(word)] if (row := whole(word)) is None else [row]

        return pieces


@dataclass
class WordTable(Pretrained):
    """Vectors of whole words. A word of several of our tokens, such as 學校 or New York, is a phrase."""

    vocabulary: Vocabulary

    def rows(self, tokens: Sequence[str]) -> tuple[Indices, Indices]:
        """A token that the table lacks is tried in lower case."""
        keys = np.array([(spelling_key(token), spelling_key(token.lower())) for token in tokens], dtype=np.int64)
        exact, lower = self.vocabulary.rows(keys.reshape(-1, 2)).T
        return np.ones(len(tokens), dtype=np.intp), np.where(exact != ABSENT, exact, lower)

    def phrase_rows(self, tokens: Occurrences) -> Indices:
        """For each position, the row of the longest phrase that covers it, in any case."""
        bounds = tokens.bounds
        left_in_text = bounds[1:][tokens.owners] - np.arange(bounds[-1])
        rows, keys = np.zeros(bounds[-1], dtype=np.intp), tokens.words
        for length in range(2, min(LONGEST_PHRASE, len(rows)) + 1):
            keys = extend_key(keys[:-1], tokens.words[length - 1 :])
            found = self.vocabulary.rows(keys) * (left_in_text[: len(keys)] >= length)
            [starts] = found.nonzero()
            for offset in range(length if len(starts) else 0):
                rows[starts + offset] = found[starts]
        return rows


def spelling_key(token: str) -> int:
    return key(9, token)


def word_tables(tables: Sequence[Pretrained]) -> list[WordTable]:
    return [table for table in tables if isinstance(table, WordTable)]


def pretrained_width(tables: Sequence[Pretrained]) -> int:
    """A token's own vector from each table, and then its phrase's from each word table."""
    return sum(each.table.width for each in (*tables, *word_tables(tables)))


def pretrained_vectors(tables: Sequence[Pretrained], tokens: Sequence[str]) -> Floats:
    """Each table's vector for each token, side by side."""
    nothing = np.zeros((len(tokens), 0), dtype=np.float32)
    return np.concatenate([nothing, *(table.vectors(tokens) for table in tables)], axis=1)
