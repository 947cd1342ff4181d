"""From each token's tag scores to each text's spans. Training's dev scores come this way too."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from seqloom.data.example import Example
from seqloom.evaluation.calibration import Calibration
from seqloom.runtime.decoding.viterbi import Path, decode, decode_if_clear, marginals
from seqloom.runtime.results import DECIMALS, ScoredSpan
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.tagset import TagSet
from seqloom.text.tokens import is_unspaced
from seqloom.text.windows import Indices, Mask, Windows, group_by_length

# What is known about the edge between two tokens.
FREE, BREAK, JOIN = range(3)

# A step of decoding weighs every pair of tags in every window. This many such sums fit in the processor's cache,
# and are too few for BLAS to start threads of its own.
_STEP_SUMS = 2**18
_DECODED_TOKENS = 2**15


class SpanFinder:
    """A CRF head has learned `transitions`."""

    def __init__(self, tagset: TagSet, transitions: Floats | None, calibration: Calibration | None = None) -> None:
        self.tagset = tagset
        self._calibration = calibration or Calibration()
        self._moves = np.where(tagset.legal, 0 if transitions is None else transitions, -np.inf).astype(np.float32)
        self._weights = np.exp(self._moves, dtype=np.float64)
        is_outside, anything = np.arange(tagset.size) == tagset.outside, np.ones(tagset.size, dtype=bool)
        may_follow = np.stack([anything, tagset.opens, ~tagset.opens | is_outside], axis=1)
        may_precede = np.stack([anything, tagset.closes, ~tagset.closes | is_outside], axis=1)
        self._possible = (may_follow[:, :, None] & may_precede[:, None, :]).reshape(tagset.size, -1)
        """(tags, 3 * the edge before a token + the edge after it)"""
        self._most_windows = max(_STEP_SUMS // tagset.size**2, 8)

    def __call__(
        self, examples: Sequence[Example], tokens: Occurrences, windows: Windows, scores: Floats
    ) -> list[list[ScoredSpan]]:
        """`scores` is (positions, tags)."""
        tagset, edges = self.tagset, known_edges(examples, tokens, per_word=self.tagset.per_word)
        tags, alone, given_previous = self.best_path(windows, scores, 3 * edges[:-1] + edges[1:])

        # Within a window every step is legal. Where two windows disagree at their seam, a new span begins.
        begins = tagset.opens[tags]
        begins[1:] |= ~tagset.legal[tags[:-1], tags[1:]]
        begins &= edges[:-1] != JOIN
        [firsts] = begins.nonzero()
        [marked] = (tags[firsts] != tagset.outside).nonzero()
        if not len(marked):
            return [[] for _ in examples]
        probabilities = np.multiply.reduceat(np.where(begins, alone, given_previous), firsts)
        firsts, lasts = firsts[marked], np.concatenate([firsts, [len(tokens)]])[marked + 1] - 1
        spans = [
            ScoredSpan(start, end, tagset.labels[label], examples[owner].text[start:end], probability)
            for owner, start, end, label, probability in zip(
                tokens.owners[firsts].tolist(),
                tokens.starts[firsts].tolist(),
                tokens.ends[lasts].tolist(),
                (tags[firsts] // 4).tolist(),
                self._calibration.of_probabilities(probabilities[marked]).round(DECIMALS).tolist(),
                strict=True,
            )
        ]
        return [spans[low:high] for low, high in pairwise(firsts.searchsorted(tokens.bounds).tolist())]

    def marginals(self, examples: Sequence[Example], tokens: Occurrences, windows: Windows, scores: Floats) -> Floats:
        """(positions, tags): each tag's probability."""
        edges, whole = known_edges(examples, tokens, per_word=self.tagset.per_word), np.empty_like(scores)
        for positions, middle, packed in self._packed(windows, scores, 3 * edges[:-1] + edges[1:]):
            whole[positions[middle]] = marginals(*packed, self._moves).T[middle]
        return whole

    def best_path(self, windows: Windows, scores: Floats, edges: Indices) -> Path:
        is_short = windows.is_lone and len(edges) * self.tagset.size**2 <= _STEP_SUMS // 8
        if is_short and (path := decode_if_clear(scores, self._possible.T[edges], self._weights)):
            return path
        whole = Path(np.empty(len(edges), dtype=np.intp), np.empty(len(edges)), np.empty(len(edges)))
        for positions, middle, packed in self._packed(windows, scores, edges):
            for everywhere, here in zip(whole, decode(*packed, self._moves), strict=True):
                everywhere[positions[middle]] = here[middle]
        return whole

    def _packed(
        self, windows: Windows, scores: Floats, edges: Indices
    ) -> Iterator[tuple[Indices, Mask, tuple[Floats, Mask, Indices]]]:
        """Some windows at a time: their positions, which of those they answer for, and what `decode` takes."""
        for group in group_by_length(windows.lengths, _DECODED_TOKENS, most=self._most_windows):
            batch = windows.batch(group[::-1])
            positions, middle = batch.positions.T[batch.mask.T], batch.middle.T[batch.mask.T]
            possible = self._possible.take(edges[positions], axis=1)
            yield positions, middle, (np.ascontiguousarray(scores[positions].T), possible, batch.mask.sum(axis=0))


def known_edges(examples: Sequence[Example], tokens: Occurrences, *, per_word: bool) -> Indices:
    """The edge before each position, and after the last. No span leaves its text or cuts a given word.

    Given Chinese words do not bind entities. Raw text has no such edges, and a corpus's own give the answers
    away, so scores that used them would promise more than the model does on raw text.
    """
    edges = np.zeros(len(tokens) + 1, dtype=np.intp) + FREE
    if per_word:
        edges[:-1][tokens.spaced] = BREAK
    if worded := [(index, example) for index, example in enumerate(examples) if example.words is not None]:
        origins = tokens.origins.tolist()
        ends = [origins[index] + end for index, example in worded for _, end in example.words or ()]
        given = np.flatnonzero(np.isin(tokens.owners, [index for index, _ in worded]))
        word_of = np.searchsorted(ends, tokens.origins[tokens.owners[given]] + tokens.starts[given], side="right")
        edges[given] = np.where(np.diff(word_of, prepend=-1), BREAK if per_word else FREE, JOIN)
        if not per_word and not all(example.text.isascii() for _, example in worded):
            words = chain.from_iterable(example.word_strings() for _, example in worded)
            edges[given[np.fromiter(map(is_unspaced, words), bool)[word_of]]] = FREE
    edges[tokens.bounds] = BREAK
    return edges
