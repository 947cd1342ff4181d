"""The texts most worth labelling: those that a model doubts, and that are unlike each other."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from typing import Any
from zlib import crc32

import numpy as np

from seqloom.data.example import Example
from seqloom.data.records.tables import Row
from seqloom.data.split import folded
from seqloom.evaluation.calibration import Doubles
from seqloom.parallel.threads import map_in_threads
from seqloom.runtime.chunks import READ_AHEAD, chunked, chunks_ahead
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.engines.tagger import unscored
from seqloom.runtime.results import Classified, MultiLabelled, Tagged
from seqloom.text.features import normalise

_HELD = 50
"""Doubted rows that are kept in memory for each that is wanted, since many may prove to be near-duplicates."""
_CANDIDATES = 1.5
"""For each row that is wanted. With more, variety is bought with texts that teach less."""
_SHINGLE = 4
_NEAR = 0.6
"""The share of their runs of characters that near-duplicates have in common."""
_BUCKETS = 6
_DIGITS = re.compile(r"\d+")


def select(model: Labeller[Any], rows: Iterable[Row], count: int) -> list[Row]:
    """The most worthwhile first. Texts that the model was trained on are passed over."""
    doubted = _most_doubted(model, rows, max(_HELD * count, 2000))
    candidates = list(_distinct(doubted, math.ceil(_CANDIDATES * count)))
    if len(candidates) <= count:
        return [row for _, row in candidates]
    has_tokens = model.folder.parts or "layer_1" in model.manifest.graphs["encoder"]["outputs"]
    embedded = model.embed((row.example for _, row in candidates), layer=-1 if has_tokens else 0, pooled=True)
    vectors, doubts = np.stack([each.vector for each in embedded]), np.array([doubt for doubt, _ in candidates])
    return [candidates[at][1] for at in _varied(vectors, doubts, count)]


def _outline(text: str) -> str:
    return _DIGITS.sub("0", folded(normalise(text)))


def _most_doubted(model: Labeller[Any], rows: Iterable[Row], most: int) -> list[tuple[float, Row]]:
    def doubts(chunk: list[Example]) -> list[float]:
        return np.where(model.has_learned(chunk), -1, model.doubts(chunk)).tolist()

    def ranked() -> list[tuple[float, Row]]:
        return sorted(kept.values(), key=lambda each: -each[0])[:most]

    kept: dict[str, tuple[float, Row]] = {}
    rows, read = tee(row for row in rows if row.example.text.strip())
    chunks = chunked((row.example for row in read), READ_AHEAD)
    for own in map_in_threads(doubts, chunks, threads=model.threads, ahead=chunks_ahead(READ_AHEAD)):
        for doubt, row in zip(own, rows, strict=False):
            if doubt >= 0:
                kept.setdefault(_outline(row.example.text), (doubt, row))
        if len(kept) > 2 * most:
            kept = {_outline(row.example.text): (doubt, row) for doubt, row in ranked()}
    return ranked()


def _distinct(doubted: Sequence[tuple[float, Row]], most: int) -> Iterator[tuple[float, Row]]:
    """Each is compared only with those that share one of its lowest hashes, as near-duplicates nearly always do."""
    buckets = defaultdict[int, list[set[int]]](list)
    for doubt, row in doubted:
        text = _outline(row.example.text)
        runs = (text[at : at + _SHINGLE] for at in range(max(len(text) - _SHINGLE, 0) + 1))
        own = {crc32(run.encode()) for run in runs}
        lowest = heapq.nsmallest(_BUCKETS, own)
        if not any(len(own & other) >= _NEAR * len(own | other) for key in lowest for other in buckets[key]):
            for key in lowest:
                buckets[key].append(own)
            yield doubt, row
            if not (most := most - 1):
                return


def _varied(vectors: Any, doubts: Doubles, count: int) -> list[int]:
    """Each pick has the most doubt times distance from the nearest pick before it."""
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    distances, chosen = np.ones(len(doubts)), list[int]()
    for _ in range(count):
        chosen.append(best := int(np.where(distances < 0, -1, (doubts + 1e-9) * distances).argmax()))
        distances = np.minimum(distances, (1 - vectors @ vectors[best]).clip(min=0))
        distances[best] = -1
    return chosen


def as_guessed(example: Example, result: Tagged | Classified | MultiLabelled) -> Example:
    if isinstance(result, Tagged):
        score = min((span.score for span in result.spans), default=None)
        words = example.words or (tuple((span.start, span.end) for span in result.spans) if result.tags else None)
        return replace(example, words=words, spans=tuple(unscored(result.spans)), score=score)
    labels = result.labels if isinstance(result, MultiLabelled) else [result.label or ""]
    return replace(
        example, labels=tuple(labels), multi_label=isinstance(result, MultiLabelled), score=max(result.scores.values())
    )
