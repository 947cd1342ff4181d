"""From tag scores to the best legal sequence, and how probable each step of it is.

A sequence scores the sum of its tags' scores and of the transitions between them, and its probability is its
share of exp(score) among all legal sequences. A softmax head is the case where legal transitions score zero.

Arrays are laid out (time, tags, batch) here, so that each step works on the whole batch in contiguous memory.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqloom.text.tables import Floats
from seqloom.text.windows import Indices, Mask

Doubles = NDArray[np.float64]

# No tag falls further than this behind its token's best, so a forced one cannot underflow to probability 0.
_DEEPEST = 100.0


class Path(NamedTuple):
    """Each is (batch, time). Tags are a Markov chain, so a span's probability is its first tag's `alone`
    times the others' `given_previous`."""

    tags: Indices
    alone: Doubles
    given_previous: Doubles


def decode(scores: Floats, possible: Mask, mask: Mask, transitions: Floats) -> Path:
    """`scores` and `possible` are (batch, time, tags); `transitions` is -inf where one tag cannot follow another."""
    real = mask.T
    scores = np.ascontiguousarray(scores.transpose(1, 2, 0))
    scores = np.maximum(scores - scores.max(axis=1, keepdims=True), -_DEEPEST)
    scores[~possible.transpose(1, 2, 0) & real[:, None]] = -np.inf
    tags = _viterbi(scores, real, transitions)
    alone, given_previous = _probabilities(np.exp(scores, dtype=np.float64), real, transitions, tags)
    return Path(tags.T, alone.T, given_previous.T)


def _viterbi(scores: Floats, real: Mask, transitions: Floats) -> Indices:
    best = scores.copy()  # becomes the score of the best sequence that ends in each tag
    for step in range(1, len(best)):
        best[step] += (best[step - 1, :, None] + transitions[:, :, None]).max(axis=0)
    # Finding the way back for the chosen tag alone is cheaper than remembering it for every tag.
    tags = np.empty(real.shape, dtype=np.intp)
    tags[-1] = best[-1].argmax(axis=0)
    for step in range(len(best) - 2, -1, -1):
        onward = np.where(real[step + 1], transitions[:, tags[step + 1]], 0)
        tags[step] = (best[step] + onward).argmax(axis=0)
    return tags


def _probabilities(weights: Doubles, real: Mask, transitions: Floats, tags: Indices) -> tuple[Doubles, Doubles]:
    """The forward-backward algorithm, rescaled at each step. einsum keeps BLAS and its threads out of it."""
    moves = np.exp(transitions, dtype=np.float64)
    forward = weights.copy()  # the weight of all ways to reach each tag
    for step in range(1, len(weights)):
        forward[step] *= np.einsum("ij,ib->jb", moves, forward[step - 1] / forward[step - 1].sum(axis=0))
    backward = np.ones_like(weights)  # the weight of all ways to go on from each tag
    onward = weights.copy()  # the same with the tag's own weight, summing to one
    for step in range(len(weights) - 1, 0, -1):
        onward[step] *= backward[step]
        onward[step] /= onward[step].sum(axis=0)
        backward[step - 1] = np.where(real[step], np.einsum("ij,jb->ib", moves, onward[step]), 1)

    def chosen(values: Doubles) -> Doubles:
        return np.take_along_axis(values, tags[:, None], axis=1)[:, 0]

    through = forward * backward
    alone = chosen(through) / through.sum(axis=1)
    given_previous = alone.copy()
    given_previous[1:] = moves[tags[:-1], tags[1:]] * chosen(onward)[1:] / chosen(backward)[:-1]
    return alone, given_previous
