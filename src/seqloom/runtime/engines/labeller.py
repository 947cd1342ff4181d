"""What taggers and classifiers share: they read our tokens in windows, and are scored against labels."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from numpy.typing import NDArray

from seqloom.data.checks import check_against, check_corpus
from seqloom.data.corpus import Corpus
from seqloom.data.example import Example
from seqloom.data.loading import load_corpus
from seqloom.data.sources import Source
from seqloom.data.split import text_keys
from seqloom.errors import InputError
from seqloom.evaluation.calibration import Calibration
from seqloom.evaluation.diagnosis import PRECISIONS, Prediction, diagnose
from seqloom.evaluation.metrics import Evaluation, score_answers
from seqloom.io.reading import Reading
from seqloom.parallel.threads import map_in_threads, usable_threads
from seqloom.runtime.backbone import BackboneInputs
from seqloom.runtime.engines.base import Answer, Embedder, Engine, truncation_report
from seqloom.runtime.engines.embedding import WindowEmbedder
from seqloom.runtime.folder import Folder
from seqloom.runtime.graph import Graph
from seqloom.runtime.inputs import VectorInputs
from seqloom.runtime.results import Result
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Floats
from seqloom.text.windows import Batch, Mask, Windows

_Any = TypeVar("_Any", bound=Result)
_FEW_COPIES = 0.1
"""Short texts recur in any data."""


class Scored(NamedTuple):
    tokens: Occurrences
    windows: Windows
    scores: Floats
    """(positions, tags), or (texts, labels)"""


class Labeller(Engine[Answer]):
    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None = None) -> None:
        if truncate is not None and truncate < 1:
            raise InputError(f"--truncate: {truncate} tokens are too few. Give 1 or more, or leave it out.")
        super().__init__(folder, threads=threads, truncate=truncate)
        self.threads = usable_threads(threads)
        self.inputs = self._open_inputs()
        self.calibration = Calibration(*folder.manifest.calibration)
        # Whole batches run side by side, which gains more than sharing out each small product.
        self._graphs = {
            name: Graph(folder.path / graph["file"], threads=1) for name, graph in folder.manifest.graphs.items()
        }

    def _open_inputs(self) -> VectorInputs:
        return (BackboneInputs if self.manifest.backbone else VectorInputs)(self.folder, self.truncate)

    def evaluate(self, data: Source, reading: Reading) -> Evaluation:
        return self.examine(self.labelled(data, reading))[0]

    def labelled(self, data: Source, reading: Reading) -> Corpus:
        """Data that this model can be scored on."""
        corpus = load_corpus(data, reading, self.task)
        corpus.check_kind(per_word=self.manifest.per_word, multi_label=self.manifest.multi_label)
        check_corpus(corpus)
        check_against(corpus, labels=set(self.labels))
        return corpus

    def examine(self, corpus: Corpus, precisions: Sequence[float] = PRECISIONS) -> tuple[Evaluation, list[Prediction]]:
        results, warnings = self.predict(corpus.examples), corpus.findings.warnings()
        if dropped := [result.dropped_tokens for result in results if result.dropped_tokens]:
            warnings.append(truncation_report(sum(dropped), len(dropped)))
        if learned := int(self.has_learned(corpus.examples).sum()):
            warnings += [f"The model was trained on {learned:,} of these texts, which flatters its scores."] * (
                learned > _FEW_COPIES * len(results)
            )
        predictions = list(map(self.prediction, results))
        return replace(diagnose(corpus.examples, predictions, self.kind, precisions), warnings=warnings), predictions

    def has_learned(self, examples: Sequence[Example]) -> Mask:
        return self.folder.has_learned(text_keys(examples))

    def predictions(self, examples: Sequence[Example]) -> list[Prediction]:
        return list(map(self.prediction, self.predict(examples)))

    def score(self, examples: Sequence[Example], results: Sequence[Answer]) -> Evaluation:
        return score_answers(examples, (self.prediction(each).answers for each in results), self.kind)

    def predict_chunk(self, examples: Sequence[Example], min_score: float) -> list[Answer]:
        scored = self.scored(examples)
        return _with_dropped(self._answer(examples, scored, min_score=min_score), scored.tokens)

    def _embedder(self, layer: int, *, pooled: bool) -> Embedder:
        embedder = WindowEmbedder(self.manifest, self.inputs, self.encode, layer=layer, pooled=pooled)

        def embed(examples: Sequence[Example]) -> list[Any]:
            tokens, windows = self.inputs.read(examples)
            return _with_dropped(embedder(examples, tokens, windows), tokens)

        return embed

    def encode(self, tokens: Occurrences, batches: list[Batch], output: str | None = None) -> Iterator[Floats]:
        """The encoder graph's named output, or else its first, for each batch."""
        feed, graph = self.inputs.feed(tokens), self._graphs["encoder"]
        names = self.manifest.graphs["encoder"]["inputs"]

        def run(batch: Batch) -> Floats:
            inputs = feed(batch)
            return graph(output, **{name: inputs[name] for name in names})

        return map_in_threads(run, batches, threads=self.threads, ahead=len(batches))

    @abstractmethod
    def scored(self, examples: Sequence[Example]) -> Scored: ...

    @abstractmethod
    def probabilities(self, examples: Sequence[Example], scored: Scored) -> NDArray[Any]:
        """In the shape of its scores."""

    @abstractmethod
    def doubts(self, examples: Sequence[Example]) -> NDArray[Any]:
        """For each text, how much its true labels would teach, for the work of giving them. None is under 0."""

    @abstractmethod
    def _answer(self, examples: Sequence[Example], scored: Scored, *, min_score: float) -> list[Answer]: ...

    @abstractmethod
    def prediction(self, result: Answer) -> Prediction: ...

    @property
    @abstractmethod
    def kind(self) -> str:
        """Names its scoring rule."""


def _with_dropped(results: list[_Any], tokens: Occurrences) -> list[_Any]:
    for index in tokens.dropped.nonzero()[0].tolist():
        results[index].dropped_tokens = int(tokens.dropped[index])
    return results
