"""New texts from the labelled ones, for a teacher to label when there is no unlabelled text.

Each keeps most of a real text, so that the student sees what a small change does to the teacher's answer
(after Tang and others, 2019).
"""

import random
from collections.abc import Iterable, Iterator, Sequence

from seqloom.data.example import Example
from seqloom.text.tokens import Extent, Tokens

_COPIES = 12
_MOST_TEXTS = 200_000
_REPLACED_WORDS = 0.15
_REPLACED_NAMES = 0.5


def augmented(examples: Sequence[Example]) -> Iterator[str]:
    chance = random.Random(0)
    sources = [(example, tokens) for example in examples if len(tokens := example.tokenize())]
    words = [word for _, tokens in sources for word in tokens.strings if word.isalpha()] or [""]
    # Each distinct name once, since rare ones are most like those that the student will not have seen.
    names = sorted({example.text[start:end] for example in examples for start, end, _ in example.spans or ()})

    def stretch(example: Example, tokens: Tokens) -> str:
        first, last = sorted(chance.choices(range(len(tokens)), k=2))
        return example.text[tokens.starts[first] : tokens.ends[last]]

    def replaced(text: str, extents: Iterable[Extent], others: list[str], share: float) -> str:
        parts, done = [], 0
        for start, end in extents:
            if start >= done and text[start].isalpha() and chance.random() < share:
                parts += [text[done:start], chance.choice(others)]
                done = end
        return "".join([*parts, text[done:]])

    for _ in range(min(_COPIES * len(sources), _MOST_TEXTS)):
        (example, tokens), kind = chance.choice(sources), chance.random()
        if kind < 0.25:
            yield replaced(example.text, zip(tokens.starts, tokens.ends, strict=True), words, _REPLACED_WORDS)
        elif example.spans is not None:  # cutting such a text would cut its names
            yield replaced(example.text, sorted(span[:2] for span in example.spans), names, _REPLACED_NAMES)
        elif kind < 0.8:
            yield stretch(example, tokens)
        else:
            yield f"{stretch(example, tokens)} {stretch(*chance.choice(sources))}"
