"""What each layer holds: how well a linear model on its vectors alone predicts some labels."""

import random
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqloom.data.corpus import Corpus
from seqloom.data.example import Example
from seqloom.data.loading import load_corpus
from seqloom.data.sources import Source, items_of, paths_in
from seqloom.data.split import hold_out
from seqloom.errors import InputError
from seqloom.io.files import refuse_pipes
from seqloom.io.reading import Reading
from seqloom.render import charts
from seqloom.render.blocks import Block, Table, Text
from seqloom.reports.explain.contexts import layers_of
from seqloom.reports.explain.subject import Part
from seqloom.runtime.engines.base import Engine
from seqloom.training.linear import solve

_MOST_TEXTS = 3000
_MOST_TAGGED_CHARACTERS = 120_000
_HELD_OUT = 0.25
_DECAY = 1e-3


def _read(source: Source, reading: Reading, first: str) -> tuple[str, Corpus]:
    """The file may have labels for either task, whatever the model's is."""
    source = items_of(source)
    refuse_pipes(paths_in(source))
    try:
        return first, load_corpus(source, reading, first)
    except InputError as error:
        other = "classify" if first == "tag" else "tag"
        try:
            return other, load_corpus(source, reading, other)
        except InputError as second:
            raise (second if "Did you mean" in str(error) or "holds no labels for" in str(error) else error) from None


def _samples(model: Engine[Any], examples: list[Example], depth: int, *, by_token: bool) -> tuple[Tensor, list[str]]:
    embedded = list(model.embed([Example(each.text) for each in examples], layer=depth, pooled=not by_token))
    if not by_token:
        return torch.tensor(np.stack([each.vector for each in embedded])), [
            " + ".join(sorted(each.labels or ())) for each in examples
        ]
    labels = []
    for example, own in zip(examples, embedded, strict=True):
        label_at = {at: span.label for span in example.spans or () for at in range(span.start, span.end)}
        labels += [label_at.get(end - 1, "O") for _, end in own.offsets]
    return torch.tensor(np.concatenate([each.vectors for each in embedded])), labels


def _fitted(vectors: Tensor, labels: list[str], held: Tensor) -> list[str]:
    """Logistic regression's answers for the `held` vectors."""
    names = sorted(set(labels))
    targets, mean, spread = (
        torch.from_numpy(np.searchsorted(names, labels)),
        vectors.mean(dim=0),
        vectors.std(dim=0).nan_to_num() + 1e-6,
    )
    loss = partial(functional.cross_entropy, target=targets, reduction="sum")
    start, freedom = torch.zeros(len(labels), len(names)), 1 / (2 * _DECAY * len(labels))
    weight, bias = solve([(vectors - mean) / spread], start, loss, freedom=freedom)
    return [names[at] for at in ((held - mean) / spread @ weight + bias).argmax(dim=1).tolist()]


def _scores(expected: list[str], predicted: list[str]) -> dict[str, float]:
    right, seen = Counter(a for a, b in zip(expected, predicted, strict=True) if a == b), Counter(expected + predicted)
    return {
        "accuracy": right.total() / len(expected),
        "macro_f1": float(np.mean([2 * right[label] / seen[label] for label in seen])),
    }


def by_layer(model: Engine[Any], source: Source, reading: Reading) -> Part:
    layers = layers_of(model, "--probe")
    task, corpus = _read(source, reading, "classify" if model.task == "classify" else "tag")
    examples, by_token = [each for each in corpus.examples if each.text.strip()], task == "tag"
    examples = random.Random(0).sample(examples, min(len(examples), _MOST_TEXTS))
    if by_token:
        examples = examples[
            : 1 + np.searchsorted(np.cumsum([len(each.text) for each in examples]), _MOST_TAGGED_CHARACTERS)
        ]
    train, held = hold_out(examples, share=_HELD_OUT, seed=0)
    if not held:
        raise InputError(f"{corpus.name}: too few texts to fit a probe on some and score it on others. Give more.")
    scores = {}
    for depth, name in layers.items():
        (vectors, labels), (unseen, expected) = (
            _samples(model, own, depth, by_token=by_token) for own in (train, held)
        )
        scores[name] = _scores(expected, _fitted(vectors, labels, unseen))
    baseline = _scores(expected, [Counter(labels).most_common(1)[0][0]] * len(expected))

    titles = {"accuracy": "accuracy", "macro_f1": "macro F1"}
    series = {title: (list(scores), [100 * each[key] for each in scores.values()]) for key, title in titles.items()}
    rows = [
        [name, *(f"{100 * each[key]:.1f}" for key in titles)]
        for name, each in ({"the commonest label": baseline} | scores).items()
    ]
    top = max(round(each["macro_f1"], 3) for each in scores.values())
    best = [name.replace("input", "the input") for name, each in scores.items() if round(each["macro_f1"], 3) == top]
    about = (
        f"A linear model learns to read {'each token' if by_token else 'each text'}'s label from one layer's "
        f"{'vector' if by_token else 'mean vector'}, on {len(train):,} texts, and is scored on {len(held):,} "
        "others. These labels "
        f"are {'equally plain' if best[1:] else 'plainest'} at {' and '.join(best)}. "
        "If the model was trained on these texts, its top "
        "layer is flattered."
    )
    blocks: list[Block] = [
        Text(about),
        charts.lines("A probe on each layer", series, x="", y="per cent"),
        Table(["Read from", "Accuracy", "Macro F1"], rows),
    ]
    return Part("What each layer holds", blocks, {"layers": scores, "baseline": baseline})
