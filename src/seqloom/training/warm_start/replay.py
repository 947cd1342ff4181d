"""Adapting an entity tagger to data that marks only some of its types, without teaching that the others are gone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from seqloom.data.corpus import Corpus, count_labels
from seqloom.data.example import Example, Span, recased
from seqloom.data.sources import read_file
from seqloom.io.reading import Reading
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.engines.tagger import Tagger
from seqloom.runtime.folder import BUILT_IN
from seqloom.training.soft_targets import SoftTargets
from seqloom.training.warm_start.parent import Parent

_LIKELY, _SURE, _CERTAIN = 0.5, 0.8, 0.9
_NAMES_AND_PLACES = frozenset(("PERSON", "GPE", "FACILITY", "ORG", "ADDRESS"))


def replay_file(model: Path) -> Path:
    """Texts of the kind that a built-in model was trained on."""
    return model.with_name(f"{model.name}.rehearsal.jsonl.gz")


class Replay:
    def __init__(self, parent: Parent, corpus: Corpus, *, threads: int) -> None:
        self._parent, folder = parent, parent.folder
        self._tagger = Tagger(folder, threads=threads)
        self._marked = frozenset(count_labels(corpus.examples))
        self.unmarked = [label for label in parent.labels if label not in self._marked]
        """The old types that the new data never shows."""
        inherited = folder.manifest.training.get("built_in")
        self.built_in: str | None = folder.path.name if folder.path.parent == BUILT_IN else inherited
        """The built-in model that this one is, or was adapted from."""
        # Whoever marks the names in a note has read its other words, so a type that they never mark is rare there.
        # Left unasked, it would keep all the drugs and eponyms that the old model takes for towns and firms.
        is_read = self.built_in and self._marked & _NAMES_AND_PLACES
        self._settled = _NAMES_AND_PLACES.intersection(self.unmarked) if is_read else frozenset[str]()
        texts = (example.text for example in corpus.examples if is_read and not example.text.islower())
        self._plain_words = {word for text in texts for word in re.findall(r"\b[a-z]+\b", text)}

    def completed(self, corpus: Corpus) -> Corpus:
        """Each text answers only for the types that the data marks, and gains what the old model is sure of besides."""
        if not self.unmarked:
            return corpus
        parts = [replace(part, examples=list(self._completed(part.examples))) for part in corpus.parts]
        return Corpus(parts, corpus.findings)

    def completed_dev(self, dev: Corpus) -> Corpus:
        """Dev data that marks the other types is the one check on them."""
        return dev if count_labels(dev.examples).keys() & {*self.unmarked} else self.completed(dev)

    def _completed(self, examples: list[Example]) -> Iterator[Example]:
        others = [
            self._found([recased(each, case) for each in examples]) for case in (str.upper, str.lower) if self._settled
        ]
        for example, found, *in_other_cases in zip(examples, self._found(examples), *others, strict=True):
            settled = self._settled if example.annotated is None else frozenset[str]()
            asked, own = self._marked if example.annotated is None else example.annotated, example.spans or ()
            added = [
                span
                for span, score in found.items()
                if span.label in self.unmarked
                and span.label not in asked
                and not _touches(span, own)
                and (
                    self._holds(example.text, span, score, in_other_cases) if span.label in settled else score >= _SURE
                )
            ]
            yield replace(example, spans=tuple(sorted([*own, *added])), tags=None, annotated=asked | settled)

    def _found(self, examples: Sequence[Example]) -> list[dict[Span, float]]:
        return [dict(each.renamed(self._parent.names).scores) for each in self._tagger.predictions(examples)]

    def _holds(self, text: str, span: Span, score: float, in_other_cases: Sequence[dict[Span, float]]) -> bool:
        """A true name is one in any case. A false one tends to rest on its capital, or to be a plain word elsewhere."""
        is_plain = text[span.start : span.end].lower() in self._plain_words and not text[span.start].islower()
        is_in_any_case = any(_touches(span, list(found)) for found in in_other_cases)
        return not is_plain and score >= (_LIKELY if is_in_any_case else _CERTAIN)

    def replayed(self, corpus: Corpus) -> SoftTargets:
        """The old model's answers, for the new one to keep to.

        A built-in model gives them on its own kinds of text, or notes in one language and one case would undo the
        others. Any other gives them on the new texts, for the types that those do not mark (Li and Hoiem, 2016).
        """
        if self.built_in is not None:
            texts = read_file(replay_file(BUILT_IN / self.built_in), Reading())
            return SoftTargets(examples=list(self._answered(texts, self._parent.labels)), in_any_case=True)
        return SoftTargets(examples=list(self._answered(corpus.examples, self.unmarked)) if self.unmarked else ())

    def _answered(self, examples: Iterable[Example], types: Sequence[str]) -> Iterator[Example]:
        labels = self._parent.labels_with(self._marked)
        carried = self._parent.carried(labels)
        others = np.flatnonzero(np.repeat([label not in types for label in labels], 4))
        carried[:, -1] += carried[:, others].sum(axis=1)
        carried[:, others] = 0
        for chunk in chunked(examples, READ_AHEAD):
            tokens, marginals = self._tagger.marginals(chunk)
            for at, example in enumerate(chunk):
                here = tokens.of_text(at)
                soft = marginals[here] @ carried
                for start, end, _ in example.spans or ():  # where a person has said otherwise
                    soft[(tokens.ends[here] > start) & (tokens.starts[here] < end)] = 0
                yield replace(example, spans=(), tags=None, annotated=frozenset(types), soft=soft)


def _touches(span: Span, others: Sequence[Span]) -> bool:
    return any(span.start < other.end and other.start < span.end for other in others)
