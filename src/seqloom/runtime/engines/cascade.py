"""Two models as one. The small one reads everything, and the large one only what the small one doubts."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from seqloom.data.example import Example
from seqloom.evaluation.calibration import Doubles, log_odds
from seqloom.runtime.engines.base import Answer
from seqloom.runtime.engines.classifier import Classifier
from seqloom.runtime.engines.labeller import Labeller, Scored
from seqloom.runtime.engines.tagger import Tagger
from seqloom.runtime.folder import Folder
from seqloom.runtime.inputs import VectorInputs
from seqloom.runtime.results import Classified, MultiLabelled, Tagged
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import Indices, gather_runs

_LEAST_PROBABILITY = 1e-12
_STOPS, _UNSPACED_STOPS = frozenset(".!?"), frozenset("。！？")
_SURELY_OUTSIDE = 0.9


class Parts(NamedTuple):
    """What may be passed on: each text or, for a tagger, each sentence. Part `i` has the rows of the probabilities
    from `bounds[i]` up to `bounds[i + 1]`."""

    bounds: Indices
    doubts: Doubles
    """Minus the log of the probability that the small model is right throughout."""
    sizes: Indices
    """In tokens."""


class Cascade(Labeller[Answer]):
    member: type[Labeller[Any]]

    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None = None) -> None:
        self.small, self.large = (self.member(part, threads=threads, truncate=truncate) for part in folder.parts)
        super().__init__(folder, threads=threads, truncate=truncate)
        self.bar, self.weight = (folder.manifest.cascade[name] for name in ("bar", "weight"))
        self._order = np.array([self.large.labels.index(label) for label in self.labels])

    def _open_inputs(self) -> VectorInputs:
        return self.small.inputs

    def embed(self, examples: Iterable[Example], *, layer: int, pooled: bool) -> Iterator[Any]:
        return self.large.embed(examples, layer=layer, pooled=pooled)

    def first_reading(self, examples: Sequence[Example]) -> tuple[Scored, Parts]:
        """Its scores are the small model's probabilities."""
        scored = self.small.scored(examples)
        scored = scored._replace(scores=self.small.probabilities(examples, scored))
        return scored, self._parts(examples, scored.tokens, scored.scores)

    def scored(self, examples: Sequence[Example]) -> Scored:
        (tokens, windows, probabilities), parts = self.first_reading(examples)
        if len(passed := np.flatnonzero((parts.doubts > self.bar) & (parts.sizes > 0))):
            asked = [self._example(examples, tokens, *parts.bounds[at : at + 2].tolist()) for at in passed.tolist()]
            second = self.large.probabilities(asked, self.large.scored(asked))[:, self._columns()]
            rows = gather_runs(parts.bounds, passed)[0]
            probabilities[rows] += self.weight * (second - probabilities[rows])
        is_apart = self.manifest.multi_label
        scores = log_odds(probabilities) if is_apart else np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
        return Scored(tokens, windows, scores.astype(np.float32))

    @abstractmethod
    def _parts(self, examples: Sequence[Example], tokens: Occurrences, probabilities: Floats) -> Parts: ...

    @abstractmethod
    def _example(self, examples: Sequence[Example], tokens: Occurrences, first: int, end: int) -> Example:
        """The part that has these rows."""

    def _columns(self) -> Indices:
        """The large model's, in the small one's order."""
        return self._order


class ClassifierCascade(Cascade[Classified | MultiLabelled], Classifier):
    member = Classifier

    def _parts(self, examples: Sequence[Example], tokens: Occurrences, probabilities: Floats) -> Parts:
        is_apart = self.manifest.multi_label
        chosen = np.maximum(probabilities, 1 - probabilities) if is_apart else probabilities.max(axis=1, keepdims=True)
        return Parts(
            np.arange(len(examples) + 1), -np.log(chosen, dtype=np.float64).sum(axis=1), np.diff(tokens.bounds)
        )

    def _example(self, examples: Sequence[Example], tokens: Occurrences, first: int, end: int) -> Example:
        return examples[first]


class TaggerCascade(Cascade[Tagged], Tagger):
    member = Tagger

    def _parts(self, examples: Sequence[Example], tokens: Occurrences, probabilities: Floats) -> Parts:
        bounds = np.union1d(tokens.bounds, self._sentence_starts(examples, tokens, probabilities))
        doubts = np.add.reduceat(-np.log(probabilities.max(axis=1), dtype=np.float64), bounds[:-1])
        return Parts(bounds, doubts, np.diff(bounds))

    def _sentence_starts(self, examples: Sequence[Example], tokens: Occurrences, probabilities: Floats) -> Indices:
        """Inside raw texts, where no span may cross. A short word with a capital, such as Mr, ends no sentence."""
        kinds = [
            (form in _STOPS, form in _UNSPACED_STOPS or form in "!?", len(form) < 5 and form[:1].isupper())
            for form in tokens.forms
        ]
        is_stop, needs_no_space, is_short = np.array(kinds, dtype=bool).reshape(-1, 3)[tokens.form_at].T
        ends = (
            needs_no_space
            | (is_stop & np.roll(tokens.spaced, -1) & ~np.roll(is_short, 1))
            | np.roll(tokens.on_new_line, -1)
        )
        ends &= np.array([example.words is None for example in examples])[tokens.owners]
        return np.flatnonzero(ends if self.tagset.per_word else ends & (probabilities[:, -1] > _SURELY_OUTSIDE)) + 1

    def _example(self, examples: Sequence[Example], tokens: Occurrences, first: int, end: int) -> Example:
        """The doubted sentences of one document are each other's context."""
        whole = examples[owner := tokens.owners[first]]
        if whole.words is not None:
            return whole
        text, document = whole.text[tokens.starts[first] : tokens.ends[end - 1]], whole.document or f"\0{owner}"
        return Example(text, document=document, real_spacing=whole.real_spacing)

    def _columns(self) -> Indices:
        roles = (4 * self._order[:, None] + np.arange(4)).ravel()
        return roles if self.tagset.per_word else np.append(roles, self.tagset.outside)
