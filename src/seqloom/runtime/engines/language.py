"""The probability of a text, token by token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from seqloom.data.example import Example
from seqloom.data.prose import open_prose
from seqloom.data.sources import Source
from seqloom.errors import InputError
from seqloom.evaluation.diagnosis import diagnose_language
from seqloom.evaluation.metrics import Evaluation, perplexity, score_language
from seqloom.io.reading import Reading
from seqloom.parallel.threads import usable_threads
from seqloom.runtime.engines.base import Embedder, Engine
from seqloom.runtime.folder import Folder
from seqloom.runtime.generation.stepping import Cursor, Stepper
from seqloom.runtime.generation.streams import TextStream
from seqloom.runtime.results import Embedded, Likelihood, Pooled, embedding_of
from seqloom.text.tokens import locate_words
from seqloom.text.units import END, UNKNOWN
from seqloom.text.windows import Indices

_END_MARK = "</s>"
_CHUNK_CHARACTERS = 2**16


class LanguageModel(Engine[Likelihood]):
    def __init__(self, folder: Folder, *, threads: int | None, truncate: int | None = None) -> None:
        if truncate is not None:
            raise InputError("--truncate: part of a text does not have the probability of the whole. Leave it out.")
        super().__init__(folder, threads=threads)
        self.units = folder.units()
        self.stepper = Stepper(folder, threads=usable_threads(threads))
        self.is_running: bool = folder.manifest.settings["stream"]

    def open_stream(self) -> TextStream:
        return TextStream(self.units, self.stepper, running=self.is_running)

    def evaluate(self, data: Source, reading: Reading) -> Evaluation:
        blocks = chain.from_iterable(open_prose(data, reading, stream=self.is_running))
        return diagnose_language(*self.score_lines(blocks))

    def score_lines(self, blocks: Iterable[str]) -> tuple[Evaluation, NDArray[np.float64]]:
        """The scores, and (lines, 2): each line's log probability and tokens."""
        cursor, by_line, counts = Cursor(self.stepper, running=self.is_running), [], Counter[str]()
        for chunk in _chunks(blocks, whole_lines=not self.is_running):
            ids = self.units.ids([unit for block in chunk for unit in self.units.split(block)])
            # Sentences that stand alone can go side by side, which is faster than one after another.
            log_probs = cursor.score(ids) if self.is_running else self._log_probs(np.roll(ids, 1), [0])
            line_at = np.cumsum(ids == END) - (ids == END)
            by_line.append(np.stack([np.bincount(line_at, log_probs), np.bincount(line_at)], axis=1))
            unknown, lines = int((ids == UNKNOWN).sum()), int((ids == END).sum())
            counts.update(tokens=len(ids), unknown=unknown, lines=lines, characters=sum(map(len, chunk)))
        sums = np.concatenate(by_line, dtype=np.float64)
        return score_language(float(sums[:, 0].sum()), **counts), sums

    def predict_chunk(self, examples: Sequence[Example], min_score: float) -> list[Likelihood]:
        texts, ids, starts = self.encode(examples)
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
        texts, ids, starts = self.encode(examples)
        if layer:
            vectors = np.empty((len(ids), self.manifest.encoder["output_width"]), dtype=np.float32)
            for stretch, states in self.stepper.read(ids, self._bounds(ids, starts), f"layer_{layer}"):
                vectors[stretch.positions[stretch.mask]] = states[stretch.mask]
        else:
            vectors = self.stepper.table[ids]
        return [
            embedding_of(example, units, locate_words(example.text, units) or (), own[1:], pooled=pooled)
            for example, units, own in zip(examples, texts, np.split(vectors, starts[1:]), strict=True)
        ]

    def encode(self, examples: Sequence[Example]) -> tuple[list[list[str]], Indices, list[int]]:
        """Each text's units; the ids of all, end to end, with `END` before each text; and where each starts."""
        texts = [self.units.split(example.text) for example in examples]
        ids = self.units.ids([unit for units in texts for unit in ("\n", *units)])
        return texts, ids, np.cumsum([0, *(len(units) + 1 for units in texts[:-1])]).tolist()

    def _bounds(self, ids: Indices, starts: list[int]) -> Indices:
        return np.append(starts if self.is_running else np.flatnonzero(ids == END), len(ids))

    def _log_probs(self, ids: Indices, starts: list[int]) -> NDArray[np.float64]:
        """Of the token after each. What follows a text's last is the `END` that stands before the next text."""
        targets, found = np.roll(ids, -1), np.empty(len(ids))
        for stretch, log_probs in self.stepper.read(ids, self._bounds(ids, starts), "log_probs"):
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
