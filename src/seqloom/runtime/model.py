"""What every loaded model can do, whatever its task."""

import shutil
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from seqloom.data.example import Example
from seqloom.data.files import Origin
from seqloom.data.metrics import Evaluation
from seqloom.data.reading import Reading
from seqloom.data.sources import FilePath, Source, read_rows
from seqloom.errors import InputError, counted, require_extra
from seqloom.runtime.chunks import CHUNK_CHARACTERS, READ_AHEAD, chunked, chunks_ahead
from seqloom.runtime.folder import Folder
from seqloom.runtime.results import Embedded, Pooled, Result
from seqloom.runtime.staging import staged
from seqloom.runtime.workers import spread

if TYPE_CHECKING:
    import torch

    from seqloom.runtime.streams import TextStream

Text = str | Mapping[str, Any]
"""A string, or a row with `text` or `tokens` and perhaps an `id`."""
Answer = TypeVar("Answer", bound=Result)
Embedder = Callable[[Sequence[Example]], list[Embedded | Pooled]]

_EMBEDDED_CHARACTERS = 2**15  # each token's result is a kilobyte


class Model(ABC, Generic[Answer]):
    """A trained model. Get one from `seqloom.load` or `seqloom.train`."""

    _threads = 1
    """How many chunks of texts it answers at once."""
    _truncate: int | None = None
    _is_temporary = False

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._manifest = folder.manifest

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

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the folder's name, and opens it anew. A temporary folder may be gone by then."""
        from seqloom.runtime.loading import reopen

        if self._is_temporary:
            return self._packed()
        return reopen, (self._folder.path.absolute(), self._folder.fingerprint, self._threads, self._truncate)

    def _packed(self) -> tuple[Any, ...]:
        """For a pickle that holds the whole model."""
        from seqloom.runtime.loading import unpack

        return unpack, (self._folder.read_files(), self._threads, self._truncate)

    def _own_folder(self) -> None:
        """The folder goes when the model does."""
        self._is_temporary = True
        weakref.finalize(self, shutil.rmtree, self._folder.path, ignore_errors=True)

    def __repr__(self) -> str:
        labels = f" with {len(self.labels)} labels" if self.labels else ""
        return f"<seqloom {self.task} model{labels} at {self._folder.path}>"

    @overload
    def predict(self, texts: Text, *, min_score: float = 0) -> Answer: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[Text], *, min_score: float = 0) -> list[Answer]: ...
    def predict(self, texts: Text | Iterable[Text], *, min_score: float = 0) -> Answer | list[Answer]:
        """One result for one text; for several, a list in the same order. Answers under `min_score` are left out."""
        results = list(self.stream(texts, min_score=min_score))
        return results[0] if isinstance(texts, str | Mapping) else results

    def stream(
        self, texts: Text | Iterable[Text], *, batch_size: int = READ_AHEAD, min_score: float = 0
    ) -> Iterator[Answer]:
        """Results in order, reading no more than `batch_size` texts ahead."""
        return self._in_chunks(self._predictor(min_score), texts, batch_size, CHUNK_CHARACTERS)

    def _predictor(self, min_score: float) -> Callable[[Sequence[Example]], list[Answer]]:
        if not 0 <= min_score <= 1:
            raise InputError(f"--min-score: {min_score} is not a score. Give one between 0 and 1, such as 0.8.")
        if min_score and self.task == "lm":
            raise InputError("--min-score: a language model gives no answers to leave out. Filter on its perplexity.")
        return partial(self._predict, min_score=min_score)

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

    def generate(self, prompt: str = "", **choosing: Any) -> str:
        """What a language model writes after `prompt`. `choosing` is as for `TextStream.generate`."""
        stream = self.open_stream()
        stream.feed(prompt)
        return "".join(stream.generate(**choosing))

    def open_stream(self) -> "TextStream":
        """A language model's place in a new text, which can be fed and continued piece by piece."""
        raise InputError(
            f"{self._folder.path}: this model's task is '{self.task}', and only a language model can generate. "
            "Make one with `seqloom train lm`."
        )

    @abstractmethod
    def evaluate(self, data: Source, **reading: Any) -> Evaluation:
        """Score the model on files or rows. `reading` takes the flags for reading files, such as `encoding`."""

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, as `seqloom info --json` prints it."""
        return describe(self._folder)

    def save(self, out: FilePath, *, overwrite: bool = False) -> None:
        """Copy the model to a folder, as for one that was trained without `out`."""
        with staged(Path(out), overwrite=overwrite, inputs=[self._folder.path]) as stage:
            stage.write_model(self._folder.read_files())
            stage.publish()

    def _reading(self, options: Mapping[str, Any]) -> Reading:
        return Reading(**options, learned_columns=self._manifest.training.get("text_columns", ()))

    def _stream_embeddings(
        self, texts: Text | Iterable[Text], *, layer: int, pooled: bool
    ) -> Iterator[Embedded | Pooled]:
        top = self._manifest.settings.get("layers", 1)
        if not -top - 1 <= layer <= top:
            raise InputError(f"--layer: this model has no layer {layer}. Give 0 for its static input, up to {top}.")
        embedder = self._embedder(layer % (top + 1), pooled=pooled)
        return self._in_chunks(embedder, texts, READ_AHEAD, _EMBEDDED_CHARACTERS)

    def _in_chunks(
        self,
        answer: Callable[[Sequence[Example]], list[Any]],
        texts: Text | Iterable[Text],
        ahead: int,
        characters: int,
    ) -> Iterator[Any]:
        chunks = chunked(_examples(texts), ahead, characters)
        for results in spread(answer, chunks, threads=self._threads, ahead=chunks_ahead(ahead)):
            yield from results

    @abstractmethod
    def _predict(self, examples: Sequence[Example], min_score: float) -> list[Answer]: ...

    @abstractmethod
    def _embedder(self, layer: int, *, pooled: bool) -> Embedder: ...


def describe(folder: Folder) -> dict[str, Any]:
    manifest = folder.manifest
    kind = {"tag": "per_word", "classify": "multi_label", "lm": "vocabulary"}.get(manifest.task)
    return {
        "task": manifest.task,
        "labels": list(manifest.labels),
        **({kind: getattr(manifest, kind)} if kind else {}),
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
    return f"Truncation dropped {counted(tokens, 'token')} from {counted(texts, 'text')}."


def _examples(texts: Text | Iterable[Text]) -> Iterator[Example]:
    rows = [texts] if isinstance(texts, str | Mapping) else texts
    return read_rows(rows, Origin("the given texts", Reading(), None), called="text")
