"""Embeddings as NumPy files, written without holding the vectors in memory."""

from array import array
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from seqloom.runtime.results import Embedded, Pooled


def write_arrays(results: Iterable[Embedded | Pooled], path: Path) -> None:
    """A .npy file holds `vectors`, a row for each text or token. For tokens, a .npz file also holds their
    `offsets`, and `bounds`: text `i` has the rows from `bounds[i]` up to `bounds[i + 1]`."""
    raw = path.with_name(f"{path.name}.floats")
    bounds, offsets, width, pooled = array("q", [0]), array("q"), 0, False
    with raw.open("wb") as file:
        for result in results:
            if isinstance(result, Pooled):
                rows, pooled = result.vector[None], True
            else:
                rows = result.vectors
                offsets.extend(chain.from_iterable(result.offsets))
            file.write(rows.tobytes())
            bounds.append(bounds[-1] + len(rows))
            width = rows.shape[1]
    shape = bounds[-1], width
    vectors = np.memmap(raw, np.float32, "r", shape=shape) if bounds[-1] else np.zeros(shape, np.float32)
    if path.suffix == ".npy":
        np.save(path, vectors)
    elif pooled:
        np.savez(path, vectors=vectors)
    else:
        np.savez(path, vectors=vectors, offsets=np.array(offsets).reshape(-1, 2), bounds=np.array(bounds))
