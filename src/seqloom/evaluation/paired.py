"""Scores kept text by text, so that two models can be scored on the same redrawn texts: a paired bootstrap."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seqloom.evaluation.bootstrap import ROUNDS
from seqloom.evaluation.metrics import Item, label_of

Doubles = NDArray[np.float64]
Tally = Doubles
"""(2, texts, groups). A score is the mean, over the groups, of the first's sum over the second's."""


def tally(pairs: Sequence[tuple[set[Item], set[Item]]], metric: str, labels: Sequence[str], *, per_word: bool) -> Tally:
    """`pairs` has what was expected and what was predicted for each text."""
    if metric == "accuracy":
        rows = [(len(gold & guess), len(gold)) if per_word else (gold == guess, 1) for gold, guess in pairs]
        return np.array(rows, dtype=np.float64).T[..., None]
    group = {label: at for at, label in enumerate(labels)} if metric == "macro_f1" else {}
    counts = np.zeros((2, len(pairs), len(group) or 1))
    for text, (gold, guess) in enumerate(pairs):
        for item in (*gold, *guess):
            counts[:, text, group.get(label_of(item), 0)] += item in gold and item in guess, 1
    return counts


def score(counts: Tally, weights: Doubles | None = None) -> float:
    """`weights` says how often each text counts."""
    above, below = counts.sum(axis=1) if weights is None else weights @ counts
    return float((above[below > 0] / below[below > 0]).mean()) if below.any() else float("nan")


def redrawn(seeds: Sequence[Tally]) -> Doubles:
    """The mean score in each round. Every model gets the same draws of texts, and its seeds are drawn again too."""
    texts, of_texts, of_seeds = seeds[0].shape[1], np.random.default_rng(0), np.random.default_rng(1)
    scores = np.empty(ROUNDS)
    for at in range(ROUNDS):
        weights = np.bincount(of_texts.integers(texts, size=texts), minlength=texts).astype(np.float64)
        scores[at] = np.mean([score(seeds[seed], weights) for seed in of_seeds.integers(len(seeds), size=len(seeds))])
    return scores


def p_value(one: Tally, other: Tally) -> float:
    """How often chance gives as wide a gap, when the two models' answers on each text are swapped or not at random."""
    totals, differs = (one.sum(axis=1), other.sum(axis=1)), (one != other).any(axis=(0, 2))
    gaps, random = (other - one)[:, differs], np.random.default_rng(0)

    def gap(moved: Doubles) -> float:
        return abs(score((totals[0] + moved)[:, None]) - score((totals[1] - moved)[:, None]))

    seen = gap(0 * totals[0]) - 1e-12
    as_wide = sum(not gap(random.integers(2, size=gaps.shape[1]) @ gaps) < seen for _ in range(2 * ROUNDS))
    return (as_wide + 1) / (2 * ROUNDS + 1)


def middle(rounds: Doubles) -> list[float]:
    """The ends of the middle 95%."""
    return np.nanquantile(rounds, (0.025, 0.975)).tolist()


def by_length(seeds: Sequence[Tally], lengths: NDArray[np.intp]) -> list[dict[str, float | None]]:
    """For up to five groups of texts of about equal count."""
    tops = np.unique(np.quantile(lengths, (0.2, 0.4, 0.6, 0.8, 1), method="lower"))
    group_at, rows = np.searchsorted(tops, lengths), []
    for at, top in enumerate(tops.tolist()):
        inside = group_at == at
        mean = float(np.mean([score(each, inside.astype(np.float64)) for each in seeds]))
        rows.append(
            {
                "shortest": int(lengths[inside].min()),
                "longest": top,
                "texts": int(inside.sum()),
                "score": mean if mean == mean else None,
            }
        )
    return rows
