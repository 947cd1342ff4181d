"""The probability of a text, token by token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqloom.data.diagnosis import diagnose_language
from seqloom.data.example import Example
from seqloom.data.metrics import Evaluation, perplexity, score_language
from seqloom.data.prose import open_prose
from seqloom.data.sources import Source
from seqloom.errors import InputError
from seqloom.runtime.folder import Folder
from seqloom.runtime.model import Embedder, Model
from seqloom.runtime.results import Embedded, Likelihood, Pooled, embedding_of
from seqloom.runtime.session import usable_threads
from seqloom.runtime.stepping import Stepper
from seqloom.runtime.streams import TextStream
from seqloom.text.tokens import locate_words
from seqloom.text.units import END, UNKNOWN
from seqloom.text.windows import Indices

_END_MARK = "</s>"
_CHUNK_CHARACTERS = 2**16


class LanguageModel(Model[Likelihood]):
    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None) -> None:
        if truncate is not None:
            raise InputError("--truncate: part of a text does not have the probability of the whole. Leave it out.")
        super().__init__(folder)
        self._units = folder.units()
        self._stepper = Stepper(folder, threads=usable_threads(threads))
        self._running: bool = folder.manifest.settings["stream"]

    def open_stream(self) -> TextStream:
        return TextStream(self._units, self._stepper, running=self._running)

    def evaluate(self, data: Source, **reading: Any) -> Evaluation:
        blocks = chain.from_iterable(open_prose(data, self._reading(reading), stream=self._running))
        return diagnose_language(*self._evaluate(blocks))

    def _evaluate(self, blocks: Iterable[str]) -> tuple[Evaluation, NDArray[np.float64]]:
        """The scores, and (lines, 2): each line's log probability and tokens."""
        stream, by_line, counts = self.open_stream(), [], Counter[str]()
        for chunk in _chunks(blocks, whole_lines=not self._running):
            ids = self._units.ids([unit for block in chunk for unit in self._units.split(block)])
            # Sentences that stand alone can go side by side, which is faster than one after another.
            log_probs = stream._score(ids) if self._running else self._log_probs(np.roll(ids, 1), [0])
            line_at = np.cumsum(ids == END) - (ids == END)
            by_line.append(np.stack([np.bincount(line_at, log_probs), np.bincount(line_at)], axis=1))
            unknown, lines = int((ids == UNKNOWN).sum()), int((ids == END).sum())
            counts.update(tokens=len(ids), unknown=unknown, lines=lines, characters=sum(map(len, chunk)))
        sums = np.concatenate(by_line, dtype=np.float64)
        return score_language(float(sums[:, 0].sum()), **counts), sums

    def _predict(self, examples: Sequence[Example], min_score: float) -> list[Likelihood]:
        texts, ids, starts = self._encode(examples)
        results = []
        by_text = (np.split(values, starts[1:]) for values in (ids, self._log_probs(ids, starts)))
        for example, units, own_ids, log_probs in zip(examples, texts, *by_text, strict=True):
            total = float(log_probs.sum())
            results.append(
                Likelihood(
                    text=example.text,
                    id=example.id,
                    log_prob=round(total, 6),
                    perplexity=round(perplexity(total, len(log_probs)), 6),
                    tokens=[*units, _END_MARK],
                    log_probs=log_probs.round(6).tolist(),
                    unknown_tokens=int((own_ids == UNKNOWN).sum()),
                )
            )
        return results

    def _embedder(self, layer: int, *, pooled: bool) -> Embedder:
        return partial(self._embed, layer=layer, pooled=pooled)

    def _embed(self, examples: Sequence[Example], *, layer: int, pooled: bool) -> list[Embedded | Pooled]:
        texts, ids, starts = self._encode(examples)
        if layer:
            vectors = np.empty((len(ids), self._manifest.encoder["output_width"]), dtype=np.float32)
            for stretch, states in self._stepper.read(ids, self._bounds(ids, starts), f"layer_{layer}"):
                vectors[stretch.positions[stretch.mask]] = states[stretch.mask]
        else:
            vectors = self._stepper.table[ids]
        return [
            embedding_of(example, units, locate_words(example.text, units) or (), own[1:], pooled=pooled)
            for example, units, own in zip(examples, texts, np.split(vectors, starts[1:]), strict=True)
        ]

    def _encode(self, examples: Sequence[Example]) -> tuple[list[list[str]], Indices, list[int]]:
        """Each text's units; the ids of all, end to end, with `END` before each text; and where each starts."""
        texts = [self._units.split(example.text) for example in examples]
        ids = self._units.ids([unit for units in texts for unit in ("\n", *units)])
        return texts, ids, np.cumsum([0, *(len(units) + 1 for units in texts[:-1])]).tolist()

    def _bounds(self, ids: Indices, starts: list[int]) -> Indices:
        return np.append(starts if self._running else np.flatnonzero(ids == END), len(ids))

    def _log_probs(self, ids: Indices, starts: list[int]) -> NDArray[np.float64]:
        """Of the token after each. What follows a text's last is the `END` that stands before the next text."""
        targets, found = np.roll(ids, -1), np.empty(len(ids))
        for stretch, log_probs in self._stepper.read(ids, self._bounds(ids, starts), "log_probs"):
            positions = stretch.positions[stretch.mask]
            found[positions] = log_probs[*stretch.mask.nonzero(), targets[positions]]
        return found


def _chunks(blocks: Iterable[str], *, whole_lines: bool) -> Iterator[list[str]]:
    chunk, characters = [], 0
    for block in blocks:
        chunk.append(block)
        characters += len(block)
        if characters >= _CHUNK_CHARACTERS and (block.endswith("\n") or not whole_lines):
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
