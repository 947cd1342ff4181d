"""Tables from any source, brought to one size and scale so that the same settings suit them all."""

import numpy as np

from seqloom.text.tables import Floats

_TINY = np.finfo(np.float32).tiny


def principal_components(rows: Floats, width: int) -> Floats:
    """Centred, of equal length, turned to the directions that vary most, and scaled to a deviation of 1."""
    rows = rows - rows.mean(axis=0)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _TINY)
    _, directions = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    reduced = rows @ directions[:, ::-1][:, :width].astype(np.float32)
    return reduced / max(reduced.std(), _TINY)
