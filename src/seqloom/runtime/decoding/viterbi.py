"""From tag scores to the best legal sequence, and how probable each step of it is.

A sequence scores the sum of its tags' scores and of the transitions between them, and its probability is its
share of exp(score) among all legal sequences. A softmax head is the case where legal transitions score zero.

Many sequences are decoded at once, packed: every sequence's first step, then every second step, and so on, with the
longest sequence first. Each step is then one slice of a (tags, tokens) array, and nothing is padding.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from seqloom.evaluation.calibration import Doubles
from seqloom.text.tables import Floats
from seqloom.text.windows import Indices, Mask

Steps = list[tuple[slice, slice]]
"""For each step but the first: the tokens before it that it continues, and its own."""

# No tag falls further than this behind its token's best, so a forced one cannot underflow to probability 0.
_DEEPEST = 100.0


class Path(NamedTuple):
    """Each has an entry for each token. Tags are a Markov chain, so a span's probability is its first tag's `alone`
    times the others' `given_previous`."""

    tags: Indices
    alone: Doubles
    given_previous: Doubles


def decode(scores: Floats, possible: Mask, going: Indices, transitions: Floats) -> Path:
    """`scores` and `possible` are (tags, tokens), and `going` counts the sequences that reach each step.
    `transitions` is -inf where one tag cannot follow another."""
    scores, steps = _prepared(scores, possible, going)
    tags = _viterbi(scores, steps, transitions)
    previous = np.arange(going[0], len(tags)) - np.repeat(going[:-1], going[1:])
    return Path(tags, *_probabilities(np.exp(scores, dtype=np.float64), steps, transitions, tags, previous))


def decode_if_clear(scores: Floats, possible: Mask, moves: Doubles) -> Path | None:
    """For one short sequence, (tokens, tags), in a fraction of the calls. `moves` is exp(transitions).

    If the path through each token's likeliest tag holds over half the probability, no other can beat it. If not,
    or if the weights underflow for want of rescaling, this gives None.
    """
    weights = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -_DEEPEST), dtype=np.float64) * possible
    steps = list(moves * weights[1:, None])
    forward = np.array(list(accumulate(steps, np.ndarray.dot, initial=weights[0])))
    backward = np.array(
        list(accumulate(steps[::-1], lambda after, step: step.dot(after), initial=np.ones(len(moves))))[::-1]
    )
    if not 1e-150 < (total := forward[-1].sum()) < 1e150:
        return None
    through = forward * backward
    chosen = np.arange(len(through)), (tags := through.argmax(axis=1))
    alone, leaving = through[chosen] / total, backward[chosen]
    given_previous = alone.copy()
    given_previous[1:] = moves[tags[:-1], tags[1:]] * (weights[chosen] * leaving)[1:] / leaving[:-1]
    return Path(tags, alone, given_previous) if given_previous.prod() > 0.5 + 1e-6 else None


def marginals(scores: Floats, possible: Mask, going: Indices, transitions: Floats) -> Doubles:
    """(tags, tokens): the probability of each tag at each token. The arguments are those of `decode`."""
    scores, steps = _prepared(scores, possible, going)
    forward, backward = _both_ways(np.exp(scores, dtype=np.float64), steps, np.exp(transitions, dtype=np.float64))
    forward *= backward
    return forward / forward.sum(axis=0)


def _prepared(scores: Floats, possible: Mask, going: Indices) -> tuple[Floats, Steps]:
    edges = [0, *np.cumsum(going).tolist()]
    own = [slice(start, stop) for start, stop in pairwise(edges)]
    steps = [(slice(before.start, before.start + now.stop - now.start), now) for before, now in pairwise(own)]
    return np.where(possible, np.maximum(scores - scores.max(axis=0), -_DEEPEST), -np.inf), steps


def _viterbi(scores: Floats, steps: Steps, transitions: Floats) -> Indices:
    best = scores.copy()  # becomes the score of the best sequence that ends in each tag
    for before, now in steps:
        best[:, now] += (best[:, None, before] + transitions[:, :, None]).max(axis=0)
    # Finding the way back for the chosen tag alone is cheaper than remembering it for every tag.
    tags = best.argmax(axis=0)
    for before, now in reversed(steps):
        tags[before] = (best[:, before] + transitions[:, tags[now]]).argmax(axis=0)
    return tags


def _both_ways(weights: Doubles, steps: Steps, moves: Doubles) -> tuple[Doubles, Doubles]:
    """The forward-backward algorithm, rescaled at each step.

    After each sequence's first step, `weights` becomes the backward weight times the tag's own, summing to one.
    """
    forward = weights.copy()  # the weight of all ways to reach each tag
    for before, now in steps:
        reached = forward[:, before]
        forward[:, now] *= moves.T @ (reached / reached.sum(axis=0))
    backward = np.ones_like(weights)  # the weight of all ways to go on from each tag
    for before, now in reversed(steps):
        leaving = weights[:, now]
        leaving *= backward[:, now]
        leaving /= leaving.sum(axis=0)
        backward[:, before] = moves @ leaving
    return forward, backward


def _probabilities(
    onward: Doubles, steps: Steps, transitions: Floats, tags: Indices, previous: Indices
) -> tuple[Doubles, Doubles]:
    """`onward` starts as each tag's weight. `previous` is the token before each that has one."""
    moves = np.exp(transitions, dtype=np.float64)
    forward, backward = _both_ways(onward, steps, moves)
    chosen = tags, np.arange(len(tags))
    alone = forward[chosen] * backward[chosen] / np.einsum("tn,tn->n", forward, backward)
    given_previous, later = alone.copy(), slice(len(tags) - len(previous), None)
    given_previous[later] = moves[tags[previous], tags[later]] * onward[chosen][later] / backward[chosen][previous]
    return alone, given_previous
