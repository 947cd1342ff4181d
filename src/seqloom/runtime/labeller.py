"""What taggers and classifiers share: they read our tokens in windows, and are scored against labels."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from seqloom.data.checks import check_against, check_corpus
from seqloom.data.corpus import load_corpus
from seqloom.data.diagnosis import Prediction, diagnose
from seqloom.data.example import Example, read_tokens
from seqloom.data.metrics import Evaluation, calibration_error, judged
from seqloom.data.sources import Source
from seqloom.errors import InputError
from seqloom.runtime.calibration import Calibration
from seqloom.runtime.embedding import WindowEmbedder
from seqloom.runtime.folder import Folder
from seqloom.runtime.lookup import Lookup
from seqloom.runtime.model import Answer, Embedder, Model, truncation_report
from seqloom.runtime.results import Result
from seqloom.runtime.session import Graph, usable_threads
from seqloom.runtime.workers import spread
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import Batch, Windows

_Any = TypeVar("_Any", bound=Result)


class Labeller(Model[Answer]):
    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None) -> None:
        if truncate is not None and truncate < 1:
            raise InputError(f"--truncate: {truncate} tokens are too few. Give 1 or more, or leave it out.")
        super().__init__(folder)
        self._truncate = truncate
        self._threads = usable_threads(threads)
        self._lookup = Lookup(folder)
        self._calibration = Calibration(*folder.manifest.calibration)
        # Whole batches run side by side, which gains more than sharing out each small product.
        self._graphs = {
            name: Graph(folder.path / graph["file"], threads=1) for name, graph in folder.manifest.graphs.items()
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
        evaluation = replace(self._assess(examples, results), warnings=warnings)
        return diagnose(evaluation, examples, list(map(self._prediction, results)), kind=self._kind)

    def _assess(self, examples: Sequence[Example], results: Sequence[Answer]) -> Evaluation:
        error = calibration_error(*self._outcomes(examples, results))
        return replace(self._score(examples, results), calibration_error=error)

    def _outcomes(self, examples: Sequence[Example], results: Sequence[Answer]) -> tuple[list[float], list[bool]]:
        """The score of each answer that can be judged, and whether it is right."""
        scores, right = [], []
        for example, (answers, scored) in zip(examples, map(self._prediction, results), strict=True):
            expected, predicted = judged(example, answers)
            scores += [scored[answer] for answer in answers if answer in predicted]
            right += [answer in expected for answer in answers if answer in predicted]
        return scores, right

    def _results(self, examples: Sequence[Example]) -> list[Answer]:
        return list(self.stream(examples))  # type: ignore[arg-type]

    def _predict(self, examples: Sequence[Example], min_score: float) -> list[Answer]:
        return self._run(examples, partial(self._answer, min_score=min_score))

    def _embedder(self, layer: int, *, pooled: bool) -> Embedder:
        embedder = WindowEmbedder(self._manifest, self._lookup, self._encode, layer=layer, pooled=pooled)
        return lambda examples: self._run(examples, embedder)

    def _run(
        self, examples: Sequence[Example], answer: Callable[[Sequence[Example], Occurrences, Windows], list[_Any]]
    ) -> list[_Any]:
        tokens, windows = self._read(examples)
        results = answer(examples, tokens, windows)
        for index in np.flatnonzero(tokens.dropped).tolist():
            results[index].dropped_tokens = int(tokens.dropped[index])
        return results

    def _read(self, examples: Sequence[Example]) -> tuple[Occurrences, Windows]:
        tokens = read_tokens(examples, per_word=self._manifest.per_word, limit=self._truncate or 0)
        settings = self._manifest.settings
        return tokens, Windows(tokens.bounds, size=settings["window"], margin=settings["margin"])

    def _encode(self, tokens: Occurrences, batches: list[Batch], output: str | None = None) -> Iterator[Floats]:
        """The encoder graph's named output, or else its first, for each batch."""
        vectors_at, graph = self._lookup.embed(tokens), self._graphs["encoder"]
        names = self._manifest.graphs["encoder"]["inputs"]

        def run(batch: Batch) -> Floats:
            inputs = {"vectors": vectors_at(batch.positions), "mask": batch.mask, "middle": batch.middle}
            return graph(output, **{name: inputs[name] for name in names})

        return spread(run, batches, threads=self._threads, ahead=len(batches))

    @abstractmethod
    def _answer(
        self, examples: Sequence[Example], tokens: Occurrences, windows: Windows, *, min_score: float
    ) -> list[Answer]: ...

    @abstractmethod
    def _score(self, examples: Sequence[Example], results: Sequence[Answer]) -> Evaluation: ...

    @abstractmethod
    def _prediction(self, result: Answer) -> Prediction: ...

    @property
    @abstractmethod
    def _kind(self) -> str:
        """Names its scoring rule."""
