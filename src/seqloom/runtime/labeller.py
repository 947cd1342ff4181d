"""What taggers and classifiers share: they read our tokens in windows, and are scored against labels."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from seqloom.data.checks import check_against, check_corpus
from seqloom.data.corpus import load_corpus
from seqloom.data.diagnosis import Prediction, diagnose
from seqloom.data.example import Example
from seqloom.data.metrics import Evaluation
from seqloom.data.sources import Source
from seqloom.errors import InputError
from seqloom.runtime.embedding import WindowEmbedder
from seqloom.runtime.folder import Folder
from seqloom.runtime.lookup import Lookup
from seqloom.runtime.model import Answer, Embedder, Model, truncation_report
from seqloom.runtime.results import Result
from seqloom.runtime.session import Graph, usable_threads
from seqloom.text.features import Occurrences
from seqloom.text.windows import Windows

_Any = TypeVar("_Any", bound=Result)


class Labeller(Model[Answer]):
    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None) -> None:
        if truncate is not None and truncate < 1:
            raise InputError(f"--truncate: {truncate} tokens are too few. Give 1 or more, or leave it out.")
        super().__init__(folder)
        self._truncate = truncate
        self._lookup = Lookup(folder)
        self._graphs = {
            name: Graph(folder.path / graph["file"], threads=usable_threads(threads))
            for name, graph in folder.manifest.graphs.items()
        }

    def evaluate(self, data: Source, **reading: Any) -> Evaluation:
        corpus = load_corpus(data, self._reading(reading), self.task)
        corpus.check_kind(per_word=self._manifest.per_word, multi_label=self._manifest.multi_label)
        check_corpus(corpus)
        check_against(corpus, labels=set(self.labels))
        examples, warnings = corpus.examples, corpus.findings.warnings()
        results = self._results(examples)
        if dropped := [result.dropped_tokens for result in results if result.dropped_tokens]:
            warnings.append(truncation_report(sum(dropped), len(dropped)))
        evaluation = replace(self._score(examples, results), warnings=warnings)
        return diagnose(evaluation, examples, list(map(self._prediction, results)), kind=self._kind)

    def _results(self, examples: Sequence[Example]) -> list[Answer]:
        return list(self.stream(examples))  # type: ignore[arg-type]

    def _predict(self, examples: Sequence[Example], min_score: float) -> list[Answer]:
        return self._run(examples, partial(self._answer, min_score=min_score))

    def _embedder(self, layer: int, *, pooled: bool) -> Embedder:
        embedder = WindowEmbedder(self._manifest, self._lookup, self._graphs["encoder"], layer=layer, pooled=pooled)
        return lambda examples: self._run(examples, embedder)

    def _run(
        self, examples: Sequence[Example], answer: Callable[[Sequence[Example], Occurrences], list[_Any]]
    ) -> list[_Any]:
        whole = [example.tokenize(per_word=self._manifest.per_word) for example in examples]
        kept = whole if self._truncate is None else [tokens.first(self._truncate) for tokens in whole]
        settings = self._manifest.settings
        results = answer(examples, Occurrences(Windows(kept, size=settings["window"], margin=settings["margin"])))
        for result, all_tokens, read in zip(results, whole, kept, strict=True):
            result.dropped_tokens = len(all_tokens) - len(read)
        return results

    @abstractmethod
    def _answer(self, examples: Sequence[Example], tokens: Occurrences, *, min_score: float) -> list[Answer]: ...

    @abstractmethod
    def _score(self, examples: Sequence[Example], results: Sequence[Answer]) -> Evaluation: ...

    @abstractmethod
    def _prediction(self, result: Answer) -> Prediction: ...

    @property
    @abstractmethod
    def _kind(self) -> str:
        """Names its scoring rule."""
