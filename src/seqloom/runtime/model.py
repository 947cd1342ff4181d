"""The public face of a trained model. The work is its engine's."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, overload

from seqloom.data.example import Example
from seqloom.data.sources import FilePath, Source, items_of, read_rows
from seqloom.errors import InputError, require_extra
from seqloom.evaluation.metrics import Evaluation
from seqloom.io.files import Origin
from seqloom.io.reading import Reading
from seqloom.io.staging import staged
from seqloom.runtime.chunks import READ_AHEAD
from seqloom.runtime.engines.base import Answer, Engine
from seqloom.runtime.engines.choice import engine_for
from seqloom.runtime.engines.language import LanguageModel
from seqloom.runtime.folder import Folder, is_model_file, write_files
from seqloom.runtime.generation.streams import TextStream

if TYPE_CHECKING:
    import torch

Text = str | Mapping[str, Any]
"""A string, or a row with `text` or `tokens` and perhaps an `id`."""


class Model(Generic[Answer]):
    """A trained model. Get one from `seqloom.load` or `seqloom.train`."""

    def __init__(self, engine: Engine[Answer]) -> None:
        self._engine = engine

    @property
    def task(self) -> str:
        """Which of "tag", "classify" and "lm" it was trained for."""
        return self._engine.task

    @property
    def labels(self) -> list[str]:
        """The types or classes that it can give."""
        return list(self._engine.labels)

    @property
    def history(self) -> list[dict[str, float]]:
        """The learning curve: for each `epoch`, the training `loss` and the `dev` score."""
        return [dict(entry) for entry in self._engine.manifest.training["history"]]

    def __repr__(self) -> str:
        labels = f" with {len(self.labels)} labels" if self.labels else ""
        return f"<seqloom {self.task} model{labels} at {self._engine.folder.path}>"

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
        return self._engine.stream(_examples(texts), ahead=batch_size, min_score=min_score)

    def embed(self, texts: Text | Iterable[Text], *, layer: int = -1, pooled: bool = False) -> Any:
        """An `Embedded` with a vector for each token or, if `pooled`, a `Pooled`; for several texts, a list.

        Layer 0 is the static input, and -1 the top.
        """
        results = list(self._engine.embed(_examples(texts), layer=layer, pooled=pooled))
        return results[0] if isinstance(texts, str | Mapping) else results

    def to_torch(self) -> "torch.nn.Module":
        """A copy of the network, with its `embedding`, `encoder` and `head`."""
        require_extra("to_torch", "train", ["torch"])
        from seqloom.training.networks import rebuild

        return rebuild(self._engine.folder)

    def generate(self, prompt: str = "", **choosing: Any) -> str:
        """What a language model writes after `prompt`. `choosing` is as for `TextStream.generate`."""
        stream = self.open_stream()
        stream.feed(prompt)
        return "".join(stream.generate(**choosing))

    def open_stream(self) -> TextStream:
        """A language model's place in a new text, which can be fed and continued piece by piece."""
        if not isinstance(self._engine, LanguageModel):
            raise InputError(
                f"{self._engine.folder.path}: this model's task is '{self.task}', and only a language model can "
                "generate. Make one with `seqloom train lm`."
            )
        return self._engine.open_stream()

    def evaluate(
        self,
        data: Source,
        *,
        errors: FilePath | None = None,
        report: FilePath | None = None,
        against: "FilePath | Model[Any] | None" = None,
        precision: float | None = None,
        overwrite: bool = False,
        **reading: Any,
    ) -> Evaluation:
        """Score the model on files or rows, and perhaps write its mistakes to the file `errors` or the page `report`.

        `against` is an older model to test it against, and `precision` a share of right answers to find the
        `min_score` for. `reading` takes the ways to read a file, such as `encoding`.
        """
        from seqloom.runtime.evaluating import evaluate  # which `predict` need not wait for

        engine, older = self._engine, engine_of(against) if isinstance(against, Model) else None
        if against is not None and not isinstance(against, Model):
            older = engine_for(Folder(against), threads=engine.threads, truncate=engine.truncate)
        errors, report = (None if each is None else Path(each) for each in (errors, report))
        return evaluate(
            engine,
            items_of(data),
            engine.reading(reading),
            errors=errors,
            report=report,
            older=older,
            precision=precision,
            overwrite=overwrite,
        )

    def info(self) -> dict[str, Any]:
        """What the model is and how it was trained, as `seqloom info --json` prints it."""
        return self._engine.folder.describe()

    def save(self, out: FilePath, *, overwrite: bool = False) -> None:
        """Copy the model to a folder, as for one that was trained without `out`."""
        folder = self._engine.folder
        with staged(Path(out), overwrite=overwrite, inputs=[folder.path], owns=is_model_file) as stage:
            write_files(stage.path, folder.read_files())


def engine_of(model: Model[Answer]) -> Engine[Answer]:
    """For the rest of the package. It is no attribute, since an engine is not part of the public interface."""
    return model._engine  # noqa: SLF001


def _examples(texts: Text | Iterable[Text]) -> Iterator[Example]:
    return read_rows(texts, Origin("the given texts", Reading(), None), called="text")
