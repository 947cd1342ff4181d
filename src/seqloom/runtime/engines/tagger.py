"""Entities and parts of speech."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from seqloom.data.example import Example, Span
from seqloom.evaluation.calibration import Doubles
from seqloom.evaluation.diagnosis import Prediction
from seqloom.runtime.decoding.consistency import with_votes
from seqloom.runtime.decoding.spans import SpanFinder
from seqloom.runtime.engines.labeller import Labeller, Scored
from seqloom.runtime.results import ScoredSpan, Tagged
from seqloom.text.occurrences import Occurrences
from seqloom.text.schemes import OUTSIDE, spans_to_tags
from seqloom.text.tables import Floats
from seqloom.text.tagset import TagSet
from seqloom.text.tokens import Extent
from seqloom.text.windows import Windows, join_middles

COST_OF_A_TEXT = 15
"""In tokens. Without it, fragments of a word or two would be chosen for labelling before any sentence."""


class Tagger(Labeller[Tagged]):
    @cached_property
    def tagset(self) -> TagSet:
        return TagSet(self.labels, per_word=self.manifest.per_word)

    @cached_property
    def _find_spans(self) -> SpanFinder:
        return SpanFinder(self.tagset, self.folder.tensors.get("head.transitions"), self.calibration)

    def tag_scores(self, tokens: Occurrences, windows: Windows) -> Floats:
        batches = windows.batches()
        return join_middles(batches, self.encode(tokens, batches), width=self.tagset.size)

    def scored(self, examples: Sequence[Example]) -> Scored:
        tokens, windows = self.inputs.read(examples)
        scores = with_votes(examples, tokens, self.tag_scores(tokens, windows), self.manifest.consistency)
        return Scored(tokens, windows, scores)

    def probabilities(self, examples: Sequence[Example], scored: Scored) -> Floats:
        return self._find_spans.marginals(examples, *scored)

    def marginals(self, examples: Sequence[Example]) -> tuple[Occurrences, Floats]:
        """The tokens, and each tag's probability at each."""
        scored = self.scored(examples)
        return scored.tokens, self.probabilities(examples, scored)

    def doubts(self, examples: Sequence[Example]) -> Doubles:
        tokens, marginals = self.marginals(examples)
        errors = np.bincount(tokens.owners, (1 - marginals.max(axis=1)).clip(min=0), len(examples))
        return errors / (np.diff(tokens.bounds) + COST_OF_A_TEXT)

    def _answer(self, examples: Sequence[Example], scored: Scored, *, min_score: float) -> list[Tagged]:
        found = self._find_spans(examples, *scored)
        results = []
        for example, spans in zip(examples, found, strict=True):
            sure = [span for span in spans if span.score >= min_score] if min_score else spans
            result = Tagged(text=example.text, id=example.id, spans=sure)
            words = example.words
            if words is None and self.tagset.per_word:
                words = tuple((span.start, span.end) for span in spans)
            if words is not None:
                result.tokens = [example.text[start:end] for start, end in words]
                result.tags = self._tags(words, sure, min_score=min_score)
            results.append(result)
        return results

    def _tags(self, words: Sequence[Extent], spans: list[ScoredSpan], *, min_score: float) -> list[str | None]:
        # O may be a part of speech, so it cannot stand for a tag that was left out.
        per_word = self.tagset.per_word
        return spans_to_tags(
            words, unscored(spans), per_word=per_word, outside=None if per_word and min_score else OUTSIDE
        )

    def prediction(self, result: Tagged) -> Prediction:
        return prediction_of(result.spans)

    @property
    def kind(self) -> str:
        return "per-word" if self.tagset.per_word else "entities"


def prediction_of(found: Sequence[ScoredSpan]) -> Prediction:
    spans = unscored(found)
    return Prediction(spans, dict(zip(spans, (span.score for span in found), strict=True)))


def unscored(spans: Sequence[ScoredSpan]) -> list[Span]:
    return [Span(span.start, span.end, span.label) for span in spans]
