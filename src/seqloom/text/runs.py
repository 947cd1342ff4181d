"""Runs of a language model's tokens as batches. A run is read from a fresh state, a few steps at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqloom.text.windows import Indices, Mask, group_by_length

# Every row has a state, which may outweigh a few tokens, so a short run is counted as this long.
_LEAST_LENGTH = 8


class Stretch(NamedTuple):
    """The next steps of some runs."""

    positions: Indices  # (batch, time); padding repeats the run's last position
    mask: Mask  # (batch, time); true at a real step
    fresh: bool
    """Whether the runs begin here. If not, they go on from the stretch before."""


class Stretches:
    """Runs of similar length side by side, cut every `time` steps. Each position is in exactly one stretch.

    Run `i` holds the positions from `bounds[i]` up to `bounds[i + 1]`. With `random`, the runs are shuffled.
    """

    def __init__(self, bounds: Indices, *, time: int, budget: int, random: "np.random.Generator | None" = None) -> None:
        self._bounds, self._time = bounds, time
        lengths = np.diff(bounds)
        noise = 1 if random is None else random.uniform(0.9, 1.1, len(lengths))
        order = np.argsort(lengths * noise, kind="stable")
        sizes = np.minimum(np.maximum(lengths, _LEAST_LENGTH), time) * (lengths > 0)
        self._groups = group_by_length(sizes, budget, order)
        if random is not None:
            random.shuffle(self._groups)
        self._firsts = np.cumsum([0, *(-(-lengths[group].max() // time) for group in self._groups)])

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def __iter__(self) -> Iterator[Stretch]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Stretch:
        group = int(np.searchsorted(self._firsts, index, side="right")) - 1
        runs, done = self._groups[group], (index - self._firsts[group]) * self._time
        starts, ends = self._bounds[runs, None] + done, self._bounds[runs + 1, None]
        positions = starts + np.arange(min(self._time, (ends - starts).max()))
        return Stretch(np.minimum(positions, ends - 1), positions < ends, fresh=not done)
