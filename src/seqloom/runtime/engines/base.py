"""What every engine can do, whatever its task."""

import shutil
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from seqloom.data.example import Example
from seqloom.data.sources import Source
from seqloom.errors import InputError, counted
from seqloom.evaluation.metrics import Evaluation
from seqloom.io.reading import Reading
from seqloom.parallel.threads import map_in_threads
from seqloom.runtime.chunks import CHUNK_CHARACTERS, READ_AHEAD, chunked, chunks_ahead
from seqloom.runtime.folder import Folder
from seqloom.runtime.results import Embedded, Pooled, Result

Answer = TypeVar("Answer", bound=Result)
Embedder = Callable[[Sequence[Example]], list[Embedded | Pooled]]

_EMBEDDED_CHARACTERS = 2**15  # each token's result is a kilobyte


class Engine(ABC, Generic[Answer]):
    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None = None) -> None:
        self.folder, self.manifest, self.truncate = folder, folder.manifest, truncate
        self.task, self.labels = folder.manifest.task, list(folder.manifest.labels)
        self.threads = 1
        """How many chunks of texts it answers at once."""
        self.is_temporary = False

    def own_folder(self) -> None:
        """The folder goes when the engine does."""
        self.is_temporary = True
        weakref.finalize(self, shutil.rmtree, self.folder.path, ignore_errors=True)

    def reading(self, options: Mapping[str, Any]) -> Reading:
        return Reading(**options, learned_columns=self.manifest.training.get("text_columns", ()))

    def predictor(self, min_score: float) -> Callable[[Sequence[Example]], list[Answer]]:
        """For one chunk at a time. It can be pickled."""
        if not 0 <= min_score <= 1:
            raise InputError(f"--min-score: {min_score} is not a score. Give one between 0 and 1, such as 0.8.")
        if min_score and self.task == "lm":
            raise InputError("--min-score: a language model gives no answers to leave out. Filter on its perplexity.")
        return partial(self.predict_chunk, min_score=min_score)

    def stream(self, examples: Iterable[Example], *, ahead: int = READ_AHEAD, min_score: float = 0) -> Iterator[Answer]:
        return self._in_chunks(self.predictor(min_score), examples, ahead, CHUNK_CHARACTERS)

    def predict(self, examples: Iterable[Example]) -> list[Answer]:
        return list(self.stream(examples))

    def embed(self, examples: Iterable[Example], *, layer: int, pooled: bool) -> Iterator[Any]:
        top = self.manifest.depth
        if not -top - 1 <= layer <= top:
            raise InputError(f"--layer: this model has no layer {layer}. Give 0 for its static input, up to {top}.")
        embedder = self._embedder(layer % (top + 1), pooled=pooled)
        return self._in_chunks(embedder, examples, READ_AHEAD, _EMBEDDED_CHARACTERS)

    def _in_chunks(
        self, answer: Callable[[Sequence[Example]], list[Any]], examples: Iterable[Example], ahead: int, characters: int
    ) -> Iterator[Any]:
        chunks = chunked(examples, ahead, characters)
        for results in map_in_threads(answer, chunks, threads=self.threads, ahead=chunks_ahead(ahead)):
            yield from results

    @abstractmethod
    def predict_chunk(self, examples: Sequence[Example], min_score: float) -> list[Answer]: ...

    @abstractmethod
    def evaluate(self, data: Source, reading: Reading) -> Evaluation: ...

    @abstractmethod
    def _embedder(self, layer: int, *, pooled: bool) -> Embedder: ...


def truncation_report(tokens: int, texts: int) -> str:
    return f"Truncation dropped {counted(tokens, 'token')} from {counted(texts, 'text')}."
