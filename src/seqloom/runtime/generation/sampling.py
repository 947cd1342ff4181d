"""Choosing each token of a generated text, and where that text stops."""

import math
from collections.abc import Iterable, Iterator, Sequence
from random import Random

import numpy as np

from seqloom.errors import InputError
from seqloom.text.tables import Floats
from seqloom.text.units import UNKNOWN


class Sampler:
    """The temperature comes first, then `top_k`, then `top_p`. The unknown token is never chosen."""

    def __init__(self, *, temperature: float, top_k: int | None, top_p: float, seed: int | None) -> None:
        if not 0 <= temperature < math.inf:
            raise InputError(f"--temperature: {temperature} is out of range. Give 0 or more, such as 0.8.")
        if top_k is not None and top_k < 1:
            raise InputError(f"--top-k: {top_k} is too few. Give 1 or more, or leave it out.")
        if not 0 < top_p <= 1:
            raise InputError(f"--top-p: {top_p} is out of range. Give more than 0 and 1 at most, such as 0.9.")
        self._temperature, self._top_k, self._top_p = temperature, top_k, top_p
        self._random = Random(seed).random  # unlike NumPy's generators, this is the same in every version

    def __call__(self, log_probs: Floats) -> int:
        scores = log_probs.astype(np.float64)
        scores[UNKNOWN] = -np.inf
        best = int(scores.argmax())
        if self._temperature < 1e-30:  # as good as zero, and dividing by it could overflow
            return best
        weights = np.exp((scores - scores[best]) / self._temperature)
        if self._top_k is None and self._top_p == 1:
            totals = weights.cumsum()
            return int(totals.searchsorted(self._random() * totals[-1], side="right"))
        ranked = np.argsort(-scores, kind="stable")[: self._top_k]
        totals = weights[ranked].cumsum()
        enough = totals[totals.searchsorted(self._top_p * totals[-1])]
        return int(ranked[totals.searchsorted(self._random() * enough, side="right")])


def until(pieces: Iterable[str], stops: Sequence[str]) -> Iterator[str]:
    """The text of `pieces` before the first stop string. What may be the start of one is held back meanwhile."""
    held = ""
    for piece in pieces:
        held += piece
        if found := [held.index(stop) for stop in stops if stop in held]:
            held = held[: min(found)]
            break
        starts = (start for start in range(len(held)) if any(stop.startswith(held[start:]) for stop in stops))
        if safe := next(starts, len(held)):
            yield held[:safe]
            held = held[safe:]
    if held:
        yield held
