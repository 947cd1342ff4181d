"""Entities and parts of speech."""

from collections.abc import Callable, Sequence
from functools import cached_property

from seqloom.data.example import Example, Span
from seqloom.data.metrics import Evaluation, score_spans
from seqloom.runtime.labeller import Labeller
from seqloom.runtime.results import ScoredSpan, Tagged
from seqloom.runtime.spans import find_spans
from seqloom.text.features import Occurrences
from seqloom.text.schemes import spans_to_tags
from seqloom.text.tables import Floats
from seqloom.text.tagset import TagSet
from seqloom.text.windows import Batch


class Tagger(Labeller[Tagged]):
    @cached_property
    def _tagset(self) -> TagSet:
        return TagSet(self.labels, per_word=self._manifest.per_word)

    def _scorer(self, tokens: Occurrences) -> Callable[[Batch], Floats]:
        vectors_at = self._lookup.embed(tokens)
        return lambda batch: self._graphs["encoder"](vectors=vectors_at(batch.positions), mask=batch.mask)

    def _answer(self, examples: Sequence[Example], tokens: Occurrences) -> list[Tagged]:
        transitions = self._folder.tensors.get("head.transitions")
        found = find_spans(examples, tokens.windows, self._scorer(tokens), self._tagset, transitions)
        results = []
        for example, spans in zip(examples, found, strict=True):
            result = Tagged(text=example.text, id=example.id, spans=spans)
            if example.words is not None:
                result.tokens = example.word_strings()
                result.tags = spans_to_tags(example.words, unscored(spans), per_word=self._tagset.per_word)
            elif self._tagset.per_word:
                result.tokens, result.tags = [span.text for span in spans], [span.label for span in spans]
            results.append(result)
        return results

    def _score(self, examples: Sequence[Example], results: Sequence[Tagged]) -> Evaluation:
        return score_spans(examples, (unscored(result.spans) for result in results), per_word=self._tagset.per_word)


def unscored(spans: Sequence[ScoredSpan]) -> list[Span]:
    return [Span(span.start, span.end, span.label) for span in spans]
