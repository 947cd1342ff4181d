"""Texts of any length as batches of overlapping windows.

A window may begin in the middle of a name, so only its middle is kept, and the margins serve as context.
The middles of a text's windows hold each of its tokens exactly once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from seqloom.text.tokens import Tokens

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

BATCH_TOKENS = 2048
"""How many tokens go through a network at once, outside training. More would spill out of the processor's cache."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Windows padded to one length. Indexing a per-token array with `positions` gives (batch, time, ...)."""

    positions: Indices  # (batch, time); padding repeats the window's last token
    mask: Mask  # (batch, time); true at a real token
    middle: Mask  # (batch, time); true at the tokens that this window answers for


class Windows:
    """Several texts laid end to end, so that each token has one position, and cut into windows."""

    def __init__(self, texts: Sequence[Tokens], *, size: int, margin: int) -> None:
        self.texts = texts
        self.strings = list(chain.from_iterable(text.strings for text in texts))
        self.bounds: Indices = np.cumsum([0, *map(len, texts)])
        """Text `i` holds the positions from `bounds[i]` up to `bounds[i + 1]`."""
        cut = [list(cut_windows(start, end, size=size, margin=margin)) for start, end in pairwise(self.bounds.tolist())]
        self.counts: Indices = np.array([len(windows) for windows in cut], dtype=np.intp)
        """How many windows each text has. An empty text has none."""
        self._first = np.cumsum(self.counts) - self.counts
        self._edges = np.array(list(chain.from_iterable(cut)), dtype=np.intp).reshape(-1, 4)
        self.lengths: Indices = self._edges[:, 3] - self._edges[:, 0]

    def batch(self, windows: Indices) -> Batch:
        start, middle_start, middle_end, end = self._edges[windows].T[:, :, None]
        positions = start + np.arange((end - start).max())
        return Batch(
            positions=np.minimum(positions, end - 1),
            mask=positions < end,
            middle=(positions >= middle_start) & (positions < middle_end),
        )

    def of_texts(self, texts: Indices) -> tuple[Indices, Mask]:
        """The windows of each of some non-empty texts, padded to (texts, windows), and the mask."""
        counts = self.counts[texts, None]
        steps = np.arange(counts.max())
        return self._first[texts, None] + np.minimum(steps, counts - 1), steps < counts


def cut_windows(start: int, end: int, *, size: int, margin: int) -> Iterator[tuple[int, int, int, int]]:
    """Each window's start, the start and end of its middle, and its end. Middles are equally long."""
    length = end - start
    if length > size:
        count = -(-length // (size - 2 * margin))
        for left, right in pairwise(start + length * index // count for index in range(count + 1)):
            yield max(start, left - margin), left, right, min(end, right + margin)
    elif length:
        yield start, start, end, end


def group_by_length(lengths: Indices, budget: int, order: Indices | None = None) -> list[Indices]:
    """Group the non-empty items so that no group, padded, exceeds `budget`, unless one item alone does.

    Items are taken shortest first, or in a given, roughly sorted `order`.
    """
    if order is None:
        order = np.argsort(lengths, kind="stable")
    order = order[lengths[order] > 0]
    groups, first, longest = [], 0, 0
    for index, length in enumerate(lengths[order].tolist()):
        longest = max(longest, length)
        if index > first and longest * (index - first + 1) > budget:
            groups.append(order[first:index])
            first, longest = index, length
    return [*groups, order[first:]] if len(order) else []


def gather_runs(bounds: Indices, chosen: Indices) -> tuple[Indices, Indices]:
    """Run `i` lies from `bounds[i]` up to `bounds[i + 1]`. Lay the chosen ones end to end: gives the place of
    each entry, and where each run now starts."""
    sizes = bounds[chosen + 1] - bounds[chosen]
    starts = np.cumsum(sizes) - sizes
    return np.repeat(bounds[chosen] - starts, sizes) + np.arange(sizes.sum()), starts
