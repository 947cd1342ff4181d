"""Texts that a classifier makes up about its own labels, so that it can learn new ones without forgetting those.

A model keeps no text, only hashes of the words and pairs of words that it met. Hashing a public list of words shows
which of them it knows, and a random walk over the pairs that vote for a label reads enough like that label's texts.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqloom.data.corpus import Corpus, count_labels
from seqloom.data.example import Example, read_tokens
from seqloom.evaluation.calibration import Calibration, Doubles
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.engines.classifier import Classifier
from seqloom.runtime.folder import BUILT_IN
from seqloom.text.features import Keys, extend_key, word_keys
from seqloom.text.tokens import is_unspaced
from seqloom.text.windows import Indices
from seqloom.training.soft_targets import SoftTargets
from seqloom.training.warm_start.parent import Parent

_MOST_WORDS = 3000
_MOST_PAIRS = 30_000
_MOST_TEXTS, _MOST_FOR_A_BACKBONE = 5000, 1000
_LEAST_FOR_A_LABEL = 10
_TRIES = 4
"""Walks for each text that is kept."""
_SHORTEST, _LONGEST = 3, 40


def recalled(parent: Parent, corpus: Corpus, *, threads: int, seed: int) -> SoftTargets:
    """With the old model's answers for them, under the labels that the new one will have."""
    model, random = Classifier(parent.folder, threads=threads), np.random.default_rng(seed)
    written = Counter(word for example in corpus.examples for word in example.tokenize().strings[1:_LONGEST])
    words, pairs, counts = _known_pairs(model, written, random)
    write, judge = _Writer(written, corpus.examples), _judge(model)
    shares = judge([write([words[first], words[second]], is_whole=False) for first, second in pairs.T.tolist()])
    most = _MOST_FOR_A_BACKBONE if parent.manifest.backbone else _MOST_TEXTS
    usual = max(parent.manifest.training["examples"], _LEAST_FOR_A_LABEL * len(model.labels))
    sizes = np.exp(parent.folder.tensors["prior"]) ** 0.5
    examples: list[Example] = []
    for at, count in enumerate(np.ceil(min(usual, most) * sizes / sizes.sum()).astype(int).tolist()):
        if name := parent.names[model.labels[at]]:
            walks = _walks(pairs, counts * shares[:, at], _TRIES * count, random)
            tried = list(dict.fromkeys(write([words[word] for word in walk]) for walk in walks))
            kept = np.argsort(-judge(tried)[:, at])[:count] if tried else ()
            examples += (Example(tried[best], labels=(name,)) for best in kept)
    if not examples or "centres" in parent.folder.tensors:  # a probe moves each to the label that it was made for
        return SoftTargets(examples=examples, as_labelled=True)
    texts = [each.text for each in examples]
    labels = parent.labels_with(count_labels(corpus.examples))
    soft = (_probabilities(model, texts) @ parent.carried(labels)).astype(np.float32)
    soft = soft.clip(max=1) if parent.manifest.multi_label else soft / soft.sum(axis=1, keepdims=True).clip(min=1e-9)
    examples = [Example(text, labels=(), soft=own[None]) for text, own in zip(texts, soft, strict=True)]
    return SoftTargets(examples=examples, as_labelled=True)


def asked_only_for_its_own(corpus: Corpus) -> Corpus:
    """Multi-label data that never gives a label says nothing about it."""
    marked = frozenset(count_labels(corpus.examples))
    parts = [
        replace(part, examples=[replace(each, annotated=each.annotated or marked) for each in part.examples])
        for part in corpus.parts
    ]
    return Corpus(parts, corpus.findings)


def _probabilities(model: Classifier, texts: Sequence[str]) -> Doubles:
    chunks = chunked(map(Example, texts), READ_AHEAD)
    logits = np.vstack([model.logits(*model.inputs.read(chunk))[0] for chunk in chunks])
    return model.calibration.of_logits(logits, multi_label=model.manifest.multi_label)


def _judge(model: Classifier) -> Callable[[Sequence[str]], Doubles]:
    """Each label's probability for each text, by the n-grams alone if there are any, since they are quick."""
    if model.ngrams is None:
        return lambda texts: _probabilities(model, texts)
    return lambda texts: Calibration().of_logits(
        model.votes(read_tokens(list(map(Example, texts)), per_word=False)), multi_label=model.manifest.multi_label
    )


def _known_pairs(
    model: Classifier, written: Counter[str], random: np.random.Generator
) -> tuple[list[str], Indices, Doubles]:
    """Words, of which the first is the edge of a text; (2, pairs) of them, in order; and about how common each is."""

    def commonness(keys: Keys) -> NDArray[Any]:
        rows = model.known.rows(keys)
        return (rows > 0) * (np.exp(-model.ngrams.rarity[rows], dtype=np.float64) if model.ngrams else 1.0)

    pieces = (json.loads(path.read_bytes())["model"]["vocab"] for path in sorted(BUILT_IN.glob("ner/pieces-*.json")))
    listed = (piece for own in pieces for piece in own if piece.isalnum() or len(piece) == 1)
    words = list(dict.fromkeys([*(word.lower() for word, _ in written.most_common()), *listed]))
    common = commonness(word_keys(words)) if len(model.known.keys) else np.ones(len(words))
    words = ["", *(words[at] for at in np.argsort(-common, kind="stable")[:_MOST_WORDS] if common[at])]
    keys = word_keys(words)
    counts = np.stack([commonness(extend_key(np.full_like(keys, key), keys)) for key in keys.tolist()])
    if not counts[0].any():  # it knows no word order
        counts[:] = random.random(counts.shape) < 4 / len(words)
        counts[0, 1:], counts[1:, 0] = 1, 0.3
    if not counts[:, 0].any():  # it kept no pairs that end a text
        counts[1:, 0] = 0.1 * counts[1:].sum(axis=1)
    places = np.flatnonzero(counts)
    places = np.sort(places[np.argsort(-counts.flat[places], kind="stable")[:_MOST_PAIRS]])
    return words, np.stack(np.divmod(places, len(words))), counts.flat[places]


def _walks(pairs: Indices, weights: Doubles, count: int, random: np.random.Generator) -> list[list[int]]:
    """From the edge of a text to the edge again, each step by the weights of the pairs that could follow."""
    totals, at, steps = np.append(0, np.cumsum(weights + 1e-12)), np.zeros(count, dtype=np.intp), list[Indices]()
    is_going = np.full(count, bool(len(weights)))
    while is_going.any() and len(steps) < _LONGEST:
        low, high = (totals[pairs[0].searchsorted(at, side)] for side in ("left", "right"))
        at = pairs[1].take(totals.searchsorted(random.uniform(low, high), "right") - 1, mode="clip")
        is_going &= (high > low) & (at > 0)
        steps.append(at * is_going)
    walks = [list(filter(None, walk)) for walk in np.transpose(steps).tolist()]
    return [walk for walk in walks if len(walk) >= _SHORTEST] or list(filter(None, walks))


class _Writer:
    """Puts words in the case and the spacing of the new texts, or a model could tell the old labels by those."""

    def __init__(self, written: Counter[str], examples: Sequence[Example]) -> None:
        self._spellings = {word.lower(): word for word, _ in reversed(written.most_common())}
        self._capitals = [example.text[:1].isupper() for example in examples]

    def __call__(self, words: Sequence[str], *, is_whole: bool = True) -> str:
        spelled = [self._spellings.get(word, word) for word in words if word]
        gaps = (" " * (word[0].isalnum() and word != "n't" and not is_unspaced(word)) for word in spelled)
        text = "".join(map(str.__add__, gaps, spelled)).strip()
        return text[:1].upper() + text[1:] if is_whole and self._capitals[len(text) % len(self._capitals)] else text
