"""Texts of any length as batches of overlapping windows.

A window may begin in the middle of a name, so only its middle is kept, and the margins serve as context.
The middles of a text's windows hold each of its tokens exactly once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

BATCH_TOKENS = 768
"""How many tokens go through a network at once, outside training. More would be no faster, and more often padding."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Windows padded to one length. Indexing a per-token array with `positions` gives (batch, time, ...)."""

    positions: Indices  # (batch, time); padding repeats the window's last token
    mask: Mask  # (batch, time); true at a real token
    middle: Mask  # (batch, time); true at the tokens that this window answers for


class Windows:
    """Texts cut into windows. Text `i` holds the positions from `bounds[i]` up to `bounds[i + 1]`."""

    counts: Indices
    """How many windows each text has. An empty text has none."""
    lengths: Indices

    def __init__(self, bounds: Indices, *, size: int, margin: int) -> None:
        lengths = bounds[1:] - bounds[:-1]
        self.is_lone = len(lengths) == 1 and 0 < lengths[0] <= size
        """Whether one window holds all there is. Sorting and padding would then take longer than the network."""
        if self.is_lone:
            self.counts, self._first, self.lengths = np.ones(1, np.intp), np.zeros(1, np.intp), lengths
            self._edges = bounds.repeat(2)[None]
            return
        self.counts = np.where(lengths > size, -(-lengths // (size - 2 * margin)), np.minimum(lengths, 1))
        self._first = np.cumsum(self.counts) - self.counts
        text = np.repeat(np.arange(len(lengths)), self.counts)
        start, length, count, nth = (
            bounds[text],
            lengths[text],
            self.counts[text],
            np.arange(len(text)) - self._first[text],
        )
        left, right = start + length * nth // count, start + length * (nth + 1) // count  # middles are equally long
        self._edges = np.stack(
            [np.maximum(start, left - margin), left, right, np.minimum(start + length, right + margin)], axis=1
        )
        self.lengths = self._edges[:, 3] - self._edges[:, 0]

    @classmethod
    def at(cls, edges: Indices, bounds: Indices) -> "Windows":
        """Each row of `edges` is a start, the start and the end of a middle, and an end. A window may hold several
        texts, and then counts for the first."""
        windows = cls.__new__(cls)
        firsts = np.searchsorted(edges[:, 1], bounds)
        windows.counts, windows._first, windows._edges = np.diff(firsts), firsts[:-1], edges  # noqa: SLF001
        windows.lengths, windows.is_lone = edges[:, 3] - edges[:, 0], False
        return windows

    def batch(self, windows: Indices) -> Batch:
        start, middle_start, middle_end, end = self._edges[windows].T[:, :, None]
        positions = start + np.arange((end - start).max())
        return Batch(
            positions=np.minimum(positions, end - 1),
            mask=positions < end,
            middle=(positions >= middle_start) & (positions < middle_end),
        )

    def batches(self, budget: int = BATCH_TOKENS) -> list[Batch]:
        """Every window, among others of like length."""
        if self.is_lone:
            positions = np.arange(self._edges[0, 0], self._edges[0, 3])[None]
            return [Batch(positions, real := positions >= 0, real)]
        return [self.batch(group) for group in group_by_length(self.lengths, budget)]

    def of_texts(self, texts: Indices) -> tuple[Indices, Mask]:
        """The windows of each of some non-empty texts, padded to (texts, windows), and the mask."""
        counts = self.counts[texts, None]
        steps = np.arange(counts.max())
        return self._first[texts, None] + np.minimum(steps, counts - 1), steps < counts


def group_by_length(lengths: Indices, budget: int, order: Indices | None = None, *, most: int = 0) -> list[Indices]:
    """Group the non-empty items so that no group, padded, exceeds `budget`, unless one item alone does.

    Items are taken shortest first, or in a given, roughly sorted `order`. Unless it is 0, `most` bounds their number.
    """
    if order is None:
        order = np.argsort(lengths, kind="stable")
    order = order[lengths[order] > 0]
    ordered, groups, first = lengths[order], [], 0
    while first < len(order):
        longest = np.maximum.accumulate(ordered[first : first + min(budget // ordered[first], most or budget)])
        size = max(int(np.searchsorted(longest * np.arange(1, len(longest) + 1), budget, side="right")), 1)
        groups.append(order[first : first + size])
        first += size
    return groups


def join_middles(batches: Sequence[Batch], outputs: Iterable[NDArray[Any]], *, width: int) -> NDArray[np.float32]:
    """From (batch, time, width) for every batch to (positions, width), each from the window that answers for it."""
    if len(batches) == len(batches[0].mask if batches else ()) == 1 and batches[0].middle.all():
        return next(iter(outputs))[0]
    joined = np.empty((sum(np.count_nonzero(batch.middle) for batch in batches), width), dtype=np.float32)
    for batch, output in zip(batches, outputs, strict=True):
        joined[batch.positions[batch.middle]] = output[batch.middle]
    return joined


def bounds_of(sizes: Indices) -> Indices:
    """Where runs of these sizes begin when they lie end to end, and where the last ends."""
    bounds = np.zeros(len(sizes) + 1, dtype=np.intp)
    sizes.cumsum(out=bounds[1:])
    return bounds


def gather_runs(bounds: Indices, chosen: Indices) -> tuple[Indices, Indices]:
    """Run `i` lies from `bounds[i]` up to `bounds[i + 1]`. Lay the chosen ones end to end: gives the place of
    each entry, and where each run now starts."""
    sizes = bounds[chosen + 1] - bounds[chosen]
    starts = np.cumsum(sizes) - sizes
    return np.repeat(bounds[chosen] - starts, sizes) + np.arange(sizes.sum()), starts
