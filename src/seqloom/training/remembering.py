"""Adapting an entity tagger to data that marks only some of its types, without teaching that the others are gone."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from seqloom.data.corpus import Corpus, count_labels
from seqloom.data.example import Example, Span
from seqloom.data.reading import Reading
from seqloom.data.sources import read_file
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.folder import BUILT_IN, Folder
from seqloom.runtime.tagger import Tagger
from seqloom.training.labelled import Taught

_SURE = 0.8


def rehearsal_file(model: Path) -> Path:
    """Texts of the kind that a built-in model was trained on."""
    return model.with_name(f"{model.name}.rehearsal.jsonl.gz")


class Memory:
    def __init__(self, folder: Folder, corpus: Corpus, *, threads: int) -> None:
        self._tagger, self._path = Tagger(folder, threads=threads, truncate=None), folder.path
        self._marked = frozenset(count_labels(corpus.examples))
        self.unmarked = [label for label in self._tagger.labels if label not in self._marked]
        """The old types that the new data never shows."""

    def completed(self, corpus: Corpus) -> Corpus:
        """Each text answers only for the types that the data marks, and gains what the old model is sure of besides."""
        if not self.unmarked:
            return corpus
        parts = [replace(part, examples=self._completed(part.examples)) for part in corpus.parts]
        return Corpus(parts, corpus.findings)

    def _completed(self, examples: list[Example]) -> list[Example]:
        done = []
        for example, result in zip(examples, self._tagger._results(examples), strict=True):
            asked, own = self._marked if example.annotated is None else example.annotated, example.spans or ()
            taken = {at for span in own for at in range(span.start, span.end)}
            found = (
                Span(span.start, span.end, span.label)
                for span in result.spans
                if span.score >= _SURE and span.label in self.unmarked and span.label not in asked
            )
            added = [span for span in found if taken.isdisjoint(range(span.start, span.end))]
            done.append(replace(example, spans=tuple(sorted([*own, *added])), tags=None, annotated=asked))
        return done

    def rehearsal(self) -> Taught:
        """A built-in model teaches its heir on its own kind of text, or notes in one language would undo the others."""
        if self._path.parent != BUILT_IN:
            return Taught()
        old, taught = frozenset(self._tagger.labels), list[Example]()
        new_tags = np.zeros(4 * len(self._marked - old), dtype=np.intp) + 4 * len(old)  # they go before Outside
        for chunk in chunked(read_file(rehearsal_file(self._path), Reading()), READ_AHEAD):
            tokens, marginals = self._tagger._marginals(chunk)
            soft = np.insert(marginals, new_tags, 0, axis=1)
            taught += (
                replace(example, spans=(), annotated=old, soft=soft[tokens.of_text(at)])
                for at, example in enumerate(chunk)
            )
        return Taught(examples=taught)
