"""A language model's text as ids in a memory-mapped file, so that its size is bounded by the disk alone."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO

import numpy as np

from seqloom.data.prose import Prose
from seqloom.text.units import END, HAN, Units
from seqloom.text.windows import Indices

# Past this, more dev text chooses the epoch no better, and is only missing from train.
_MOST_HELD_OUT = 500_000
_BLOCKS_AT_ONCE = 500


class Split:
    """Holds out the last `share` of each file's characters. Text from the middle would leak, through its neighbours."""

    def __init__(self, files: Sequence[Prose], share: float) -> None:
        self._files, sizes = files, []
        self.has_chinese = False
        for file in files:
            sizes.append(0)
            for block in file:
                sizes[-1] += len(block)
                self.has_chinese = self.has_chinese or bool(HAN.search(block))
        self._kept = [size * (1 - min(share, _MOST_HELD_OUT / sum(sizes))) for size in sizes]
        self.held_out: list[str] = []
        """Filled by reading `train`."""

    def train(self) -> Iterator[str]:
        self.held_out = []
        for file, kept in zip(self._files, self._kept, strict=True):
            read = 0
            for block in file:
                if read < kept:
                    yield block
                else:
                    self.held_out.append(block)
                read += len(block)


class TokenFile:
    """Position `i` reads `ids[i]` and predicts `ids[i + 1]`. The first id is `END`."""

    def __init__(self, blocks: Iterable[str], units: Units, file: IO[bytes], *, stream: bool) -> None:
        """The ids are added to the end of `file`."""
        kind, offset = np.min_scalar_type(len(units)), file.tell()
        self.counts = np.zeros(len(units), dtype=np.int64)
        self.size, line_ends, blocks = 0, [np.zeros(1, np.intp)], iter(blocks)
        file.write(kind.type(END).tobytes())
        while chunk := list(islice(blocks, _BLOCKS_AT_ONCE)):
            ids = units.ids([unit for block in chunk for unit in units.split(block)])
            file.write(ids.astype(kind).tobytes())
            if not stream:
                line_ends.append(self.size + 1 + np.flatnonzero(ids == END))
            self.counts += np.bincount(ids, minlength=len(units))
            self.size += len(ids)
        file.flush()
        self.ids = np.memmap(file, kind, "r", offset, self.size + 1)
        self._lines = None if stream else np.union1d(np.concatenate(line_ends), [self.size])

    def bounds(self, length: int, *, shift: int = 0) -> Indices:
        """Of the runs that are each read from a fresh state: the lines, or pieces of a stream that are this long."""
        if self._lines is not None:
            return self._lines
        return np.union1d(np.arange(shift, self.size, length), [0, self.size])
