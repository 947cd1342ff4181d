"""Tables from any source, brought to one size and scale so that the same settings suit them all."""

import numpy as np

from seqloom.text.tables import Floats

_TINY = np.finfo(np.float32).tiny
_DEVIATION = 0.5  # louder vectors drown the learned features and the context


def principal_components(rows: Floats, width: int) -> Floats:
    """Centred, of equal length, turned to the directions that vary most, and scaled to one deviation."""
    rows = rows - rows.mean(axis=0)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), _TINY)
    _, directions = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    reduced = rows @ directions[:, ::-1][:, :width].astype(np.float32)
    return _DEVIATION * reduced / max(reduced.std(), _TINY)
