"""Scores that mean what they say: of the answers that score 0.8, about four in five are right."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

_NEAREST = 1e-6  # to 0 and to 1, where the odds have no logarithm; scores are rounded to this too


class Calibration(NamedTuple):
    """A line through log odds, fitted on dev. It changes no answer, and no order of answers."""

    slope: float = 1.0
    shift: float = 0.0

    def of_probabilities(self, probabilities: Doubles) -> Doubles:
        return np.exp(-np.logaddexp(0, -self.slope * log_odds(probabilities) - self.shift))

    def of_logits(self, logits: NDArray[Any], *, multi_label: bool) -> Doubles:
        """A classifier's probabilities."""
        scaled = self.slope * logits.astype(np.float64)
        if multi_label:
            return np.exp(-np.logaddexp(0, -scaled - self.shift))
        weights = np.exp(scaled - scaled.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)


def log_odds(probabilities: NDArray[Any]) -> Doubles:
    bounded = np.minimum(np.maximum(probabilities, _NEAREST), 1 - _NEAREST)
    return np.log(bounded / (1 - bounded))
