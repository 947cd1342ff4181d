"""CRFsuite on the usual features: each word's form, shape and affixes, and two neighbours on each side."""

import re
from collections.abc import Callable
from pathlib import Path

import pycrfsuite

from seqloom.data.example import Example, Span
from seqloom.text.schemes import spans_to_tags, tags_to_runs


def train(examples: list[Example], path: Path, per_word: bool) -> Callable[[list[Example]], list[list[Span]]]:
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.set_params({"c1": 0.1, "c2": 0.1, "max_iterations": 100, "feature.possible_transitions": True})
    for example in examples:
        trainer.append(_features(example), spans_to_tags(example.words, example.spans, per_word=per_word))
    trainer.train(str(path))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))

    def spans(example: Example) -> list[Span]:
        tags = tagger.tag(_features(example))
        runs = ((index, index + 1, tag) for index, tag in enumerate(tags)) if per_word else tags_to_runs(tags)
        return [Span(example.words[first][0], example.words[stop - 1][1], label) for first, stop, label in runs]

    return lambda examples: [spans(example) for example in examples]


def _features(example: Example) -> list[list[str]]:
    words = ["<s>", "<s>", *example.word_strings(), "</s>", "</s>"]
    lower = [word.lower() for word in words]
    shapes = [re.sub("[A-Z]+", "X", re.sub("[a-z]+", "x", re.sub(r"\d+", "0", word))) for word in words]
    return [
        [
            "bias",
            *(f"word{step}={lower[at + step]}" for step in range(-2, 3)),
            *(f"shape{step}={shapes[at + step]}" for step in range(-1, 2)),
            *(f"pair{step}={lower[at + step]} {lower[at + step + 1]}" for step in (-1, 0)),
            *(f"prefix{size}={lower[at][:size]}" for size in (1, 2, 3)),
            *(f"suffix{size}={lower[at][-size:]}" for size in (1, 2, 3)),
        ]
        for at in range(2, len(words) - 2)
    ]
