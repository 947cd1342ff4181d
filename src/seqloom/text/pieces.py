"""A pretrained transformer reads pieces of words, and our models answer on tokens. This lays one beside the other.

These rules are part of model format 2.
"""

from collections.abc import Sequence
from itertools import chain
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.units import encodable
from seqloom.text.windows import Indices, Mask, Windows

PLAIN, CAPITALISED, CAPITALS, REPEATED = range(4)
MARKS = 4
"""A piece has a mark for its token's case, which many vocabularies lack, or for being a copy of the one before."""
MOST_PIECES = 12
"""Of one token."""
_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)
_LEFT_ALONE = 0.2
"""The share of documents whose texts training reads apart, since a user may give no documents."""


class Rows(NamedTuple):
    """Windows as rows of pieces, between the pieces that open and close a text."""

    ids: Indices  # (batch, pieces)
    marks: Indices
    mask: Mask
    shares: Floats  # (batch, tokens, pieces); a token's vector is the mean of its pieces'


class Pieces(NamedTuple):
    """Those of some texts, end to end. The token at position `i` has those from `starts[i]` up to `stops[i]`."""

    ids: Indices
    marks: Indices
    starts: Indices
    stops: Indices
    frame: tuple[int, int]

    def lengths(self, positions: Indices) -> Indices:
        """`positions` are a `Batch`'s."""
        return self.stops[positions[:, -1]] - self.starts[positions[:, 0]]

    def rows(self, positions: Indices) -> Rows:
        lengths = self.lengths(positions)[:, None]
        steps = np.arange(-1, lengths.max() + 1)
        places, inside = self.starts[positions[:, :1]] + steps, (steps >= 0) & (steps < lengths)
        ids = np.where(inside, self.ids.take(places, mode="clip"), np.where(steps < 0, *self.frame))
        own = (places[:, None] >= self.starts[positions][..., None]) & (
            places[:, None] < self.stops[positions][..., None]
        )
        shares = own / own.sum(axis=2, keepdims=True, dtype=np.float32)
        return Rows(ids, self.marks.take(places, mode="clip") * inside, steps <= lengths, shares)


class PieceCutter:
    """For a tagger, tokens that would share a piece each get a copy of it, or nothing could tell them apart."""

    def __init__(self, tokenizer_json: str, *, for_tags: bool) -> None:
        self._tokenizer = tokenizer = Tokenizer.from_str(tokenizer_json)
        tokenizer.encode_special_tokens = True  # [SEP] in a user's text is only text
        framed = tokenizer.encode("").ids
        self._frame, self._for_tags = (framed[0], framed[-1]), for_tags
        unknown = (tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>"))
        self.unknown = next((each for each in unknown if each is not None), framed[-1])
        # Chinese BERT keeps the case of its input, and has no piece with a capital in it.
        self._lowers = self.unknown in tokenizer.encode("Word").ids
        # In a byte-level vocabulary, a word's first piece holds the space before it.
        self._prefix = " " * (for_tags and type(tokenizer.pre_tokenizer).__name__ == "ByteLevel")

    def __call__(self, texts: Sequence[str], tokens: Occurrences) -> Pieces:
        origins = tokens.origins[tokens.owners]
        ids, extents = self._cut(texts, tokens)
        owners = np.searchsorted(tokens.ends + origins, extents[:, 0], side="right")
        kept = (np.arange(len(owners)) - np.searchsorted(owners, owners) < MOST_PIECES) & (owners < len(tokens))
        ids, extents, owners = ids[kept], extents[kept], owners[kept]

        # A token has no piece if one that began earlier covers it, or if the tokenizer dropped it.
        counts = np.bincount(owners, minlength=len(tokens))
        bare = np.flatnonzero(counts == 0)
        before = np.searchsorted(owners, bare) - 1
        is_covered = np.append(extents[:, 1], 0)[before] > (tokens.starts + origins)[bare]
        copies = np.where(is_covered, np.append(ids, 0)[before], self.unknown)
        given = np.ones(len(bare), dtype=bool) if self._for_tags else ~is_covered
        counts[bare[given]] = 1
        marks = np.fromiter(map(mark_of, tokens.forms), np.intp, len(tokens.forms))[tokens.form_at]
        marks[bare[is_covered]] = REPEATED
        stops = np.cumsum(counts)
        ids = np.insert(ids, before[given] + 1, copies[given])
        return Pieces(ids, np.repeat(marks, counts), stops - np.maximum(counts, 1), stops, self._frame)

    def _cut(self, texts: Sequence[str], tokens: Occurrences) -> tuple[Indices, Indices]:
        """Each piece's id, and where it would lie if a space joined the texts."""
        ends = np.append(0, tokens.ends)[tokens.bounds[1:]] * (np.diff(tokens.bounds) > 0)
        ids, extents = [], []
        for text, end in zip(texts, ends.tolist(), strict=True):
            read = encodable(text[:end].translate(_LOWER_CASE) if self._lowers else text[:end])
            found = self._tokenizer.encode(read and self._prefix + read, add_special_tokens=False)
            ids.append(found.ids)
            extents.append(found.offsets)
        places = np.fromiter(chain.from_iterable(chain.from_iterable(extents)), np.intp).reshape(-1, 2)
        origins = np.repeat(tokens.origins[:-1], list(map(len, ids)))[:, None]
        flat = np.fromiter(chain.from_iterable(ids), np.intp)
        flat[np.isin(flat, self._frame)] = self.unknown  # SentencePiece has </s> among its plain pieces
        return flat, np.maximum(places - len(self._prefix), 0) + origins


def mark_of(token: str) -> int:
    return PLAIN if not token[:1].isupper() else CAPITALS if token.isupper() and len(token) > 1 else CAPITALISED


def piece_windows(
    pieces: Pieces,
    bounds: Indices,
    documents: Sequence[str | None],
    *,
    size: int,
    margin: int,
    random: "np.random.Generator | None" = None,
) -> Windows:
    """Windows of tokens that hold `size` pieces at most. Texts of one document share a window where they fit.

    With `random`, they are packed differently each time.
    """
    edges: list[list[int]] = []
    starts, stops, packing, room = pieces.starts, pieces.stops, None, size
    for first, end, document in zip(bounds[:-1].tolist(), bounds[1:].tolist(), documents, strict=True):
        if first == end:
            continue
        if document and document == packing and stops[end - 1] - starts[edges[-1][0]] <= room:
            edges[-1][2:] = end, end
            continue
        is_long = stops[end - 1] - starts[first] > size
        edges += _cut_up(pieces, first, end, size, margin) if is_long else [[first, first, end, end]]
        if document != packing and random is not None:
            room = 0 if random.random() < _LEFT_ALONE else round(size * random.uniform(0.7, 1))
        packing = None if is_long else document
    return Windows.at(np.array(edges, dtype=np.intp).reshape(-1, 4), bounds)


def _cut_up(pieces: Pieces, first: int, end: int, size: int, margin: int) -> list[list[int]]:
    starts, stops, edges, left = pieces.starts[first:end], pieces.stops[first:end], [], 0
    while left < len(starts):
        start = min(int(starts.searchsorted(starts[left] - margin)), left)
        stop = max(int(stops.searchsorted(starts[start] + size, "right")), left + 1)
        right = (
            stop if stop == len(starts) else max(int(stops.searchsorted(stops[stop - 1] - margin, "right")), left + 1)
        )
        edges.append([first + start, first + left, first + right, first + stop])
        left = right
    return edges
