"""A spaCy component that sets `doc.ents`: `nlp.add_pipe("seqloom", config={"model": "ner"})`."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import filter_spans, minibatch

from seqloom.errors import InputError
from seqloom.runtime.loading import load, unpack
from seqloom.runtime.model import Model, engine_of

__all__: list[str] = []


@Language.factory(
    "seqloom",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={"model": "builtin:ner", "min_score": 0.0, "overwrite": False, "threads": None},
)
class _Entities:
    def __init__(
        self, nlp: Language, name: str, model: str, min_score: float, overwrite: bool, threads: int | None
    ) -> None:
        self._source, self._min_score, self._overwrite, self._threads = model, min_score, overwrite, threads

    @cached_property
    def _model(self) -> Model[Any]:
        """Opened when first used, since a saved pipeline brings its own copy after the component is made."""
        model = load(self._source, threads=self._threads)
        if model.task != "tag" or engine_of(model).manifest.per_word:
            raise InputError(f"{self._source}: this model does not find entities. Name one from `seqloom train tag`.")
        return model

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            results = self._model.predict([doc.text for doc in docs], min_score=self._min_score)
            for doc, result in zip(docs, results, strict=True):
                # spaCy's tokens are not ours, and an entity cannot end inside one of them.
                found = (
                    doc.char_span(each.start, each.end, each.label, alignment_mode="expand") for each in result.spans
                )
                kept = [] if self._overwrite else list(doc.ents)
                taken = {token.i for entity in kept for token in entity}
                free = [span for span in found if span and taken.isdisjoint(range(span.start, span.end))]
                doc.set_ents([*kept, *filter_spans(free)])
                yield doc

    def to_disk(self, path: Path, *, exclude: Collection[str] = ()) -> None:
        if engine_of(self._model).folder.path.resolve() != Path(path).resolve():
            self._model.save(path, overwrite=True)

    def from_disk(self, path: Path, *, exclude: Collection[str] = ()) -> Self:
        self._source = str(Path(path).absolute())
        vars(self).pop("_model", None)
        return self

    def to_bytes(self, *, exclude: Collection[str] = ()) -> bytes:
        return srsly.msgpack_dumps(engine_of(self._model).folder.read_files())

    def from_bytes(self, content: bytes, *, exclude: Collection[str] = ()) -> Self:
        self._model = unpack(srsly.msgpack_loads(content), self._threads, None)
        return self
