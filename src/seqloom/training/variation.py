"""Labelled texts with other names in them, or in capitals, so that a tagger learns from context and not by heart."""

import random
from collections import defaultdict
from collections.abc import Sequence

from seqloom.data.example import Example, Span
from seqloom.text.tokens import is_unspaced


class Variations:
    def __init__(self, examples: Sequence[Example]) -> None:
        # Each distinct name once, since rare ones are most like those that the model will not have seen.
        names: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
        for example in examples:
            for span in example.spans or ():
                names[_kind(example, span)][example.text[span.start : span.end]] = None
        self._names = {kind: list(own) for kind, own in names.items()}

    def of(self, example: Example, chance: random.Random, *, swapped: float, capitals: float) -> Example:
        """Each span gives way to another of its type at the rate `swapped`; the text is in `capitals` at that rate."""
        spans, text, done = [], "", 0
        for span in sorted(example.spans or ()):
            if span.start < done:  # nested spans would have to change together
                return example
            name = example.text[span.start : span.end]
            if chance.random() < swapped:
                name = chance.choice(self._names[_kind(example, span)])
            text += example.text[done : span.start]
            spans.append(Span(len(text), len(text) + len(name), span.label))
            text, done = text + name, span.end
        text += example.text[done:]
        if chance.random() < capitals and len(text.upper()) == len(text):
            text = text.upper()
        return Example(text, spans=tuple(spans), real_spacing=example.real_spacing, annotated=example.annotated)


def _kind(example: Example, span: Span) -> tuple[str, bool]:
    """A Chinese name takes the place of a Chinese one, and an English name of an English one."""
    return span.label, is_unspaced(example.text[span.start : span.end])
