"""How far a score might move on other data of the same kind: score again on texts drawn with replacement."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from seqloom.evaluation.metrics import Item, label_of

ROUNDS = 1000
_ENDS = (0.025, 0.975)

Weights = NDArray[np.float64]


def intervals(texts: int, score: Callable[[Weights], dict[str, float]]) -> dict[str, list[float]]:
    """The middle 95% of each score. `score` is told how often each text was drawn. The draws are always the same."""
    random = np.random.default_rng(0)
    draws = (np.bincount(random.integers(texts, size=texts), minlength=texts) for _ in range(ROUNDS))
    rounds = [score(weights.astype(np.float64)) for weights in draws]
    return {name: np.quantile([each[name] for each in rounds], _ENDS).tolist() for name in rounds[0]}


def label_intervals(pairs: Sequence[tuple[set[Item], set[Item]]]) -> dict[str, list[float]]:
    """`pairs` has what was expected and what was predicted for each text."""
    names = sorted({label_of(item) for pair in pairs for items in pair for item in items})
    number = {label: index for index, label in enumerate(names)}

    def counter(items_by_text: list[set[Item]]) -> Callable[[Weights], NDArray[np.float64]]:
        entries = [(text, number[label_of(item)]) for text, items in enumerate(items_by_text) for item in items]
        texts, labels = np.array(entries, dtype=np.intp).reshape(-1, 2).T.copy()
        return lambda weights: np.bincount(labels, weights[texts], len(names)).astype(np.float64)

    counters = [counter([pick(*pair) for pair in pairs]) for pick in (set.__and__, lambda a, _: a, lambda _, b: b)]
    exact = np.array([expected == predicted for expected, predicted in pairs])

    def score(weights: Weights) -> dict[str, float]:
        right, wanted, guessed = (count(weights) for count in counters)
        met = wanted + guessed > 0
        return {
            "f1": 2 * right.sum() / max((wanted + guessed).sum(), 1),
            "precision": right.sum() / max(guessed.sum(), 1),
            "recall": right.sum() / max(wanted.sum(), 1),
            "accuracy": weights[exact].sum() / len(pairs),
            "macro_f1": (2 * right[met] / (wanted + guessed)[met]).sum() / max(met.sum(), 1),
        }

    # A few texts, all right, would give an interval of no width.
    ones = np.ones(len(pairs))
    wanted, guessed = (count(ones).sum() for count in counters[1:])
    trials = {
        "accuracy": len(pairs),
        "precision": guessed,
        "recall": wanted,
        "f1": max(wanted, guessed),
        "macro_f1": wanted,
    }
    found = intervals(len(pairs), score)
    for name, share in score(ones).items():
        low, high = wilson(share, trials[name])
        found[name] = [min(found[name][0], low), max(found[name][1], high)]
    return found


def wilson(share: float, trials: float) -> tuple[float, float]:
    """The 95% interval of a share of independent trials."""
    doubt = 1.96**2 / max(float(trials), 1)
    middle, reach = share + doubt / 2, math.sqrt(doubt * share * (1 - share) + doubt**2 / 4)
    return max(float(middle - reach) / (1 + doubt), 0), min(float(middle + reach) / (1 + doubt), 1)
