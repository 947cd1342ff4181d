"""The unlabelled texts that a teacher may be asked about."""

import random
from collections.abc import Iterable, Iterator

import regex

from seqloom.data.example import Example
from seqloom.data.prose import blocks
from seqloom.data.sources import Source, open_source
from seqloom.data.split import folded
from seqloom.io.files import no_text
from seqloom.io.findings import Findings
from seqloom.io.reading import Reading

MOST_TEXTS = 500_000
"""More are sampled down to this many, which is far beyond what a teacher on a CPU gets through."""
_LONGEST_TEXT = 20_000
_SENTENCE_END = regex.compile(
    r"""(?<= [\p{Ll}\d)]{3} [.!?] ["”’]? ) \s+ (?= ["“]? \p{Lu} )    # not after "Mr." or "U.S."
      | (?<= [。！？] [」』”]? ) (?! [」』”。！？] )
      | \n \s* \n""",
    regex.VERBOSE,
)


def read_unlabelled(source: Source, reading: Reading, findings: Findings, *, by_sentence: bool) -> Iterator[str]:
    """A tagger learns from sentences, and a classifier from whole texts."""
    for origin, examples in open_source(source, reading, None, findings):
        empty = True
        for example in examples:
            empty &= not example.text.strip()
            if by_sentence:
                yield from (block for sentence in _SENTENCE_END.split(example.text) for block in blocks(sentence))
            else:
                yield example.text[:_LONGEST_TEXT]
        if empty:
            raise no_text(origin.name)


def make_pool(texts: Iterable[str], *, known: Iterable[Example], real_spacing: bool) -> list[Example]:
    """In a fixed random order, without repeats. A `known` text has labels already, or is for dev."""
    seen, chance = {folded(example.text) for example in known} | {""}, random.Random(0)
    kept: list[str] = []
    for number, text in enumerate(texts):
        if number < MOST_TEXTS:
            kept.append(text)
        elif (slot := chance.randrange(number + 1)) < MOST_TEXTS:
            kept[slot] = text
    distinct = {key: text.strip() for text in kept if (key := folded(text)) not in seen}
    pool = [Example(text, real_spacing=real_spacing) for text in distinct.values()]
    chance.shuffle(pool)
    return pool
