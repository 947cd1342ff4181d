"""The tokens of many texts at once, in flat arrays, so that no later step loops over texts or tokens."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seqloom.text.features import ABSENT, Keys, extend_key, key, normalise, word_keys
from seqloom.text.tokens import Extent, outline, split_outline
from seqloom.text.windows import Indices, Mask, bounds_of

if TYPE_CHECKING:
    from seqloom.text.pieces import Pieces

_SPACINGS, _JOINING = np.array([key(7, name) for name in ("none", "space", "line break")]), key(7, "joining")
_IS_LINE_BREAK = np.array(["\n" <= chr(code) <= "\r" for code in range(128)])
_NEIGHBOURS = np.array([[-1], [0], [1]])
_IS_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(128)])
_EDGE_OF_TEXT = word_keys([""])[0]


class Occurrences:
    """Texts laid end to end, so that each token has one position.

    No token crosses one of its text's `cuts`. A text that was rebuilt from a list of words does not have
    `real_spacing`, and a model must not learn it. Unless `limit` is 0, a text keeps only that many tokens.
    """

    def __init__(
        self,
        texts: Sequence[str],
        *,
        cuts: Sequence[Iterable[int]] = (),
        real_spacing: Sequence[bool] = (),
        limit: int = 0,
    ) -> None:
        # NumPy's methods, since for one sentence the checks in its functions take longer than the work.
        joined = " ".join(texts)
        outlined = joined if joined.isascii() else " ".join(map(outline, texts))
        self.origins: Indices = bounds_of(_lengths(texts) + 1)
        """Where each text would begin if a space joined them all."""
        shifted = (origin + cut for origin, own in zip(self.origins.tolist(), cuts, strict=False) for cut in own)
        parts = split_outline(outlined, shifted)
        edges = _lengths(parts).cumsum()
        starts, ends = edges[:-1:2], edges[1::2]
        self.bounds: Indices = starts.searchsorted(self.origins)
        """Text `i` holds the positions from `bounds[i]` up to `bounds[i + 1]`."""
        counts = self.bounds[1:] - self.bounds[:-1]
        self.dropped: Indices = np.maximum(counts - limit, 0) if limit else 0 * counts
        """How many tokens each text lost to `limit`."""
        if limit and self.dropped.any():
            kept = np.arange(len(starts)) < np.repeat(self.bounds[1:] - self.dropped, counts)
            starts, ends, counts = starts[kept], ends[kept], counts - self.dropped
            self.bounds = bounds_of(counts)
        if outlined is joined and 2 * len(starts) + 1 == len(parts):
            strings = parts[1::2]
        else:
            strings = list(map(joined.__getitem__, map(slice, starts.tolist(), ends.tolist())))

        self.owners: Indices = np.arange(len(texts)).repeat(counts)
        """The text that each position is in."""
        origin = self.origins[self.owners]
        self.starts: Indices = starts - origin
        self.ends: Indices = ends - origin

        gap_starts = origin
        np.maximum(origin[1:], ends[:-1], out=gap_starts[1:])
        self.spaced: Mask = gap_starts < starts
        """Whether white space stands before each token."""
        codes = np.frombuffer(f"{outlined} ".encode(), dtype=np.uint8)
        [breaks] = _IS_LINE_BREAK.take(codes).nonzero()
        self.on_new_line: Mask = breaks.searchsorted(gap_starts) < breaks.searchsorted(starts)
        self._spacing = _SPACINGS.take(np.add(self.spaced, self.on_new_line, dtype=np.intp))
        if not all(real_spacing):
            self._spacing[~np.array(real_spacing)[self.owners]] = ABSENT
        # The hyphen of "Jean-Luc" is no dash. That much shows in given words too.
        before, own, after = _IS_ALPHANUMERIC.take(codes.take(starts + _NEIGHBOURS))
        self._joining = before & ~own & after & (ends == starts + 1)

        index = dict.fromkeys(strings, 0)
        index.update(zip(index, range(len(index)), strict=True))
        self.forms = list(index) if joined.isascii() else list(map(normalise, index))
        """Each distinct token, normalised."""
        self.pieces: Pieces | None = None
        """For a model with a backbone."""
        self.form_at: Indices = np.fromiter(map(index.__getitem__, strings), np.intp, len(strings))

    def __len__(self) -> int:
        return len(self.form_at)

    def of_text(self, index: int) -> slice:
        return slice(self.bounds[index], self.bounds[index + 1])

    def extents(self, index: int) -> list[Extent]:
        """Where a text's tokens lie in it."""
        own = self.of_text(index)
        return list(zip(self.starts[own].tolist(), self.ends[own].tolist(), strict=True))

    @cached_property
    def words(self) -> Keys:
        """The key of the word at each position, in any case."""
        return word_keys(self.forms)[self.form_at]

    @cached_property
    def pairs(self) -> tuple[Keys, Keys]:
        """A key for each word with the word before it, and with the word after. Pairs never join two texts."""
        # The words in a row, with an edge before and after each text.
        row, places = _EDGE_OF_TEXT.repeat(len(self) + len(self.bounds)), np.arange(len(self)) + self.owners
        row[1:][places] = self.words
        keys = extend_key(row[:-1], row[1:])
        return keys[places], keys[1:][places]

    def context_keys(self) -> Keys:
        """(positions, 4): the features that depend on where a token stands."""
        before, after = self.pairs
        return np.array([self._spacing, self._joining * _JOINING, before, ~after]).T


def _lengths(strings: Sequence[str]) -> Indices:
    return np.fromiter(map(len, strings), np.intp, len(strings))
