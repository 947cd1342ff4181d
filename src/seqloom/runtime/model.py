"""What every loaded model can do, whatever its task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from seqloom.data.corpus import Corpus, load_corpus
from seqloom.data.example import Example
from seqloom.data.files import Reading
from seqloom.data.metrics import Evaluation
from seqloom.data.rows import row_to_example
from seqloom.data.sources import FilePath, Source
from seqloom.errors import InputError, require_extra
from seqloom.runtime.embedding import Embedder
from seqloom.runtime.folder import Folder
from seqloom.runtime.lookup import Lookup
from seqloom.runtime.results import Embedded, Pooled, Result
from seqloom.runtime.session import Graph, usable_threads
from seqloom.runtime.staging import staged
from seqloom.text.features import Occurrences
from seqloom.text.windows import Windows

if TYPE_CHECKING:
    import torch

Text = str | Mapping[str, Any]
"""A string, or a row with `text` or `tokens` and perhaps an `id`."""
Answer = TypeVar("Answer", bound=Result)
_Any = TypeVar("_Any", bound=Result)

# Texts are sorted into batches within a chunk, which ends at this many texts or characters.
CHUNK_TEXTS = 2048
CHUNK_CHARACTERS = 2**18
_EMBEDDED_CHARACTERS = 2**15  # each token's result is a kilobyte


class Model(ABC, Generic[Answer]):
    """A trained model. Get one from `seqloom.load` or `seqloom.train`."""

    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None) -> None:
        if truncate is not None and truncate < 1:
            raise InputError(f"--truncate: {truncate} tokens are too few. Give 1 or more, or leave it out.")
        self._folder = folder
        self._manifest = folder.manifest
        self._truncate = truncate
        self._lookup = Lookup(folder)
        self._graphs = {
            name: Graph(folder.path / graph["file"], threads=usable_threads(threads))
            for name, graph in folder.manifest.graphs.items()
        }

    @property
    def task(self) -> str:
        return self._manifest.task

    @property
    def labels(self) -> list[str]:
        return list(self._manifest.labels)

    @property
    def history(self) -> list[dict[str, float]]:
        """The learning curve: for each `epoch`, the training `loss` and the `dev` score."""
        return [dict(entry) for entry in self._manifest.training["history"]]

    def __repr__(self) -> str:
        return f"<seqloom {self.task} model with {len(self.labels)} labels at {self._folder.path}>"

    @overload
    def predict(self, texts: Text) -> Answer: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[Text]) -> list[Answer]: ...
    def predict(self, texts: Text | Iterable[Text]) -> Answer | list[Answer]:
        """One result for one text; for several, a list in the same order."""
        results = list(self.stream(texts))
        return results[0] if isinstance(texts, str | Mapping) else results

    def stream(self, texts: Text | Iterable[Text], *, batch_size: int = CHUNK_TEXTS) -> Iterator[Answer]:
        """Results in order, reading no more than `batch_size` texts ahead."""
        for chunk in _chunks(_examples(texts), batch_size, CHUNK_CHARACTERS):
            yield from self._run(chunk, self._answer)

    def embed(self, texts: Text | Iterable[Text], *, layer: int = -1, pooled: bool = False) -> Any:
        """An `Embedded` with a vector for each token or, if `pooled`, a `Pooled`; for several texts, a list.

        Layer 0 is the static input, and -1 the top.
        """
        results = list(self._stream_embeddings(texts, layer=layer, pooled=pooled))
        return results[0] if isinstance(texts, str | Mapping) else results

    def to_torch(self) -> "torch.nn.Module":
        """A copy of the network, with its `embedding`, `encoder` and `head`."""
        require_extra("to_torch", "train", ["torch"])
        from seqloom.training.networks import rebuild

        return rebuild(self._folder)

    def evaluate(self, data: Source, **reading: Any) -> Evaluation:
        """Score the model on labelled files or rows. `reading` takes `encoding`, `format` and the columns."""
        return self._evaluate(load_corpus(data, Reading(**reading), self.task))

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, as `seqloom info --json` prints it."""
        return describe(self._folder)

    def save(self, out: FilePath, *, overwrite: bool = False) -> None:
        """Copy the model to a folder, as for one that was trained without `out`."""
        source = self._folder
        with staged(Path(out), overwrite=overwrite, inputs=[source.path]) as stage:
            stage.write_model({name: (source.path / name).read_bytes() for name in source.file_names})
            stage.publish()

    def _evaluate(self, corpus: Corpus) -> Evaluation:
        corpus.check_kind(per_word=self._manifest.per_word, multi_label=self._manifest.multi_label)
        results = list(self.stream(corpus.examples))  # type: ignore[arg-type]
        warnings = corpus.warnings_for(self.labels)
        if dropped := [result.dropped_tokens for result in results if result.dropped_tokens]:
            warnings.append(truncation_report(sum(dropped), len(dropped)))
        return replace(self._score(corpus.examples, results), warnings=warnings)

    def _stream_embeddings(
        self, texts: Text | Iterable[Text], *, layer: int, pooled: bool
    ) -> Iterator[Embedded | Pooled]:
        embedder = Embedder(self._manifest, self._lookup, self._graphs["encoder"], layer=layer, pooled=pooled)
        chunks = _chunks(_examples(texts), CHUNK_TEXTS, _EMBEDDED_CHARACTERS)
        return (result for chunk in chunks for result in self._run(chunk, embedder))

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
    def _answer(self, examples: Sequence[Example], tokens: Occurrences) -> list[Answer]: ...

    @abstractmethod
    def _score(self, examples: Sequence[Example], results: Sequence[Answer]) -> Evaluation: ...


def describe(folder: Folder) -> dict[str, Any]:
    manifest = folder.manifest
    return {
        "task": manifest.task,
        "labels": list(manifest.labels),
        **({"per_word": manifest.per_word} if manifest.task == "tag" else {"multi_label": manifest.multi_label}),
        "encoder": manifest.settings["encoder"],
        **manifest.encoder,
        "vectors": list(manifest.vectors),
        "parameters": manifest.parameters,
        "bytes": folder.size,
        "format": folder.format,
        "written_by": folder.written_by,
        "fingerprint": folder.fingerprint,
        "settings": dict(manifest.settings),
        "training": dict(manifest.training),
    }


def truncation_report(tokens: int, texts: int) -> str:
    return f"Truncation dropped {tokens:,} token{'s' * (tokens != 1)} from {texts:,} text{'s' * (texts != 1)}."


def _examples(texts: Text | Iterable[Text]) -> Iterator[Example]:
    reading = Reading()
    for number, row in enumerate([texts] if isinstance(texts, str | Mapping) else texts, 1):
        yield row if isinstance(row, Example) else row_to_example(row, f"text {number}", reading, labels_for=None)


def _chunks(examples: Iterable[Example], most_texts: int, most_characters: int) -> Iterator[list[Example]]:
    """Chunks depend on the input alone, so the same input always gives the same batches."""
    chunk: list[Example] = []
    characters = 0
    try:
        for example in examples:
            chunk.append(example)
            characters += len(example.text)
            if len(chunk) >= most_texts or characters >= most_characters:
                yield chunk
                chunk, characters = [], 0
    except InputError:
        if chunk:
            yield chunk  # the rows before a bad one still get their results
        raise
    if chunk:
        yield chunk
