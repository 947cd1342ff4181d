"""From the scores of overlapping windows to each text's spans. Training's dev scores come this way too."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from seqloom.data.example import Example
from seqloom.runtime.decode import decode
from seqloom.runtime.results import ScoredSpan, rounded
from seqloom.text.tables import Floats
from seqloom.text.tagset import TagSet
from seqloom.text.tokens import is_unspaced
from seqloom.text.windows import BATCH_TOKENS, Batch, Indices, Windows, group_by_length

# What is known about the edge between two tokens.
_FREE, _BREAK, _JOIN = range(3)


def find_spans(
    examples: Sequence[Example],
    windows: Windows,
    score: Callable[[Batch], Floats],
    tagset: TagSet,
    transitions: Floats | None,
) -> list[list[ScoredSpan]]:
    """`score` gives (batch, time, tags); a CRF head also has learned `transitions`."""
    moves = np.where(tagset.legal, 0 if transitions is None else transitions, -np.inf).astype(np.float32)
    is_outside = np.arange(tagset.size) == tagset.outside
    anything = np.ones(tagset.size, dtype=bool)
    may_follow = np.stack([anything, tagset.opens, ~tagset.opens | is_outside])
    may_precede = np.stack([anything, tagset.closes, ~tagset.closes | is_outside])
    edges = _known_edges(examples, windows, per_word=tagset.per_word)

    count = len(windows.strings)
    tags, alone, given_previous = np.empty(count, dtype=np.intp), np.empty(count), np.empty(count)
    for group in group_by_length(windows.lengths, BATCH_TOKENS):
        batch = windows.batch(group)
        possible = may_follow[edges[batch.positions]] & may_precede[edges[batch.positions + 1]]
        path = decode(score(batch), possible, batch.mask, moves)
        for whole, part in zip((tags, alone, given_previous), path, strict=True):
            whole[batch.positions[batch.middle]] = part[batch.middle]

    # Within a window every step is legal. Where two windows disagree at their seam, a new span begins.
    begins = tagset.opens[tags] | ~tagset.legal[np.roll(tags, 1), tags]
    begins &= edges[:-1] != _JOIN
    firsts = np.flatnonzero(begins)
    lasts = np.append(firsts[1:], count)[: len(firsts)] - 1
    probabilities = np.multiply.reduceat(np.where(begins, alone, given_previous), firsts)
    marked = tags[firsts] != tagset.outside
    firsts, lasts = firsts[marked], lasts[marked]
    found = list(
        zip(
            firsts.tolist(),
            lasts.tolist(),
            (tags[firsts] // 4).tolist(),
            rounded(probabilities[marked]),
            strict=True,
        )
    )

    results = []
    ranges = pairwise(np.searchsorted(firsts, windows.bounds).tolist())
    for example, tokens, base, (low, high) in zip(
        examples, windows.texts, windows.bounds[:-1].tolist(), ranges, strict=True
    ):
        spans = []
        for first, last, label, probability in found[low:high]:
            start, end = tokens.starts[first - base], tokens.ends[last - base]
            spans.append(ScoredSpan(start, end, tagset.labels[label], example.text[start:end], probability))
        results.append(spans)
    return results


def _known_edges(examples: Sequence[Example], windows: Windows, *, per_word: bool) -> Indices:
    """The edge before each position, and after the last. No span leaves its text or cuts a given word.

    Given Chinese words do not bind entities. Raw text has no such edges, and a corpus's own give the answers
    away, so scores that used them would promise more than the model does on raw text.
    """
    edges = np.full(len(windows.strings) + 1, _FREE)
    for example, tokens, base in zip(examples, windows.texts, windows.bounds[:-1].tolist(), strict=True):
        here = slice(base, base + len(tokens))
        if example.words is not None:
            word_of = np.searchsorted([end for _, end in example.words], tokens.starts, side="right")
            edges[here] = np.where(np.diff(word_of, prepend=-1), _BREAK if per_word else _FREE, _JOIN)
            if not per_word:
                unspaced = np.array(list(map(is_unspaced, example.word_strings())), dtype=bool)
                edges[here][unspaced[word_of]] = _FREE
        elif per_word:
            edges[here] = np.where([bool(gap) for gap in tokens.gaps], _BREAK, _FREE)
    edges[windows.bounds] = _BREAK
    return edges
