"""New texts from the labelled ones, for a teacher to label when there is no unlabelled text.

Each keeps most of a real text, so that the student sees what a small change does to the teacher's answer
(after Tang and others, 2019).
"""

import random
from collections.abc import Iterator, Sequence

from seqloom.data.example import Example
from seqloom.text.tokens import Tokens
from seqloom.training.variation import Variations

_COPIES = 12
_MOST_TEXTS = 200_000
_REPLACED_SHARE = 0.15


def augmented(examples: Sequence[Example]) -> Iterator[str]:
    chance, variations = random.Random(0), Variations(examples)
    sources = [(example, tokens) for example in examples if len(tokens := example.tokenize())]
    words = [word for _, tokens in sources for word in tokens.strings if word.isalpha()] or [""]

    def stretch(example: Example, tokens: Tokens) -> str:
        first, last = sorted(chance.choices(range(len(tokens)), k=2))
        return example.text[tokens.starts[first] : tokens.ends[last]]

    def with_other_words(example: Example) -> str:
        tokens, parts, done = example.tokenize(), [], 0
        for word, start, end in zip(tokens.strings, tokens.starts, tokens.ends, strict=True):
            if word.isalpha() and chance.random() < _REPLACED_SHARE:
                parts += [example.text[done:start], chance.choice(words)]
                done = end
        return "".join([*parts, example.text[done:]])

    for _ in range(min(_COPIES * len(sources), _MOST_TEXTS)):
        (example, tokens), kind = chance.choice(sources), chance.random()
        if example.spans is not None:  # cutting a text would cut its names
            yield with_other_words(variations.of(example, chance, swapped=0.5, capitals=0))
        elif kind < 0.6:
            yield stretch(example, tokens)
        elif kind < 0.8:
            yield f"{stretch(example, tokens)} {stretch(*chance.choice(sources))}"
        else:
            yield with_other_words(example)
