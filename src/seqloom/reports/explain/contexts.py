"""How one word's vector comes to differ between two texts, layer by layer."""

import re
from typing import Any

import numpy as np

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.render import charts
from seqloom.render.blocks import Block, Text, marked
from seqloom.reports.explain import answers
from seqloom.reports.explain.subject import Part, Subject
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.results import Embedded
from seqloom.text.tokens import Extent, tokenize

_MOST_WORDS = 6


def layers_of(model: Engine[Any], flag: str) -> dict[int, str]:
    """Each layer's name, from the static input up."""
    if "layer_1" not in model.manifest.graphs["encoder"]["outputs"]:
        raise InputError(f"{flag}: this encoder shortens the text, so its vectors belong to no token. Leave that out.")
    return {depth: f"layer {depth}" if depth else "input" for depth in range(model.manifest.depth + 1)}


def _places(text: str, word: str | None) -> dict[str, Extent]:
    """The first place of the word, or else of every token that has a letter."""
    tokens = tokenize(text)
    if word is not None:
        matches = (found.span() for found in re.finditer(re.escape(word), text, re.IGNORECASE))
        whole = [(start, end) for start, end in matches if start in tokens.starts and end in tokens.ends]
        return {word: whole[0]} if whole else {}
    extents = zip(tokens.strings[::-1], tokens.starts[::-1], tokens.ends[::-1], strict=True)
    return {token.lower(): (start, end) for token, start, end in extents if any(map(str.isalpha, token))}


def _vector(embedded: Embedded, extent: Extent) -> Any:
    inside = [start < extent[1] and extent[0] < end for start, end in embedded.offsets]
    vector = embedded.vectors[inside].mean(axis=0, dtype=np.float64)
    return vector / (np.linalg.norm(vector) or 1)


def two_contexts(first: Subject, second: Subject, word: str | None) -> Part:
    model, texts = first.model, (first.text, second.text)
    places, layers = [_places(text, word) for text in texts], layers_of(model, "A second --text")
    if not (shared := sorted(places[0].keys() & places[1].keys())):
        lack = "the two texts have no word in common" if word is None else f"'{word}' is not a word of both texts"
        raise InputError(f"--text: {lack}. Give two that use one word in different senses.")
    embedded = [list(model.embed(map(Example, texts), layer=depth, pooled=False)) for depth in layers]
    alike = {
        each: [float(_vector(one, places[0][each]) @ _vector(other, places[1][each])) for one, other in embedded]
        for each in shared
    }
    alike = dict(sorted(alike.items(), key=lambda item: item[1][-1])[:_MOST_WORDS])
    word, similarities = next(iter(alike.items()))
    series = {each: (list(layers.values()), own) for each, own in alike.items()}
    blocks: list[Block] = [
        *(
            marked(text, [(*own[word], name)])
            for text, own, name in zip(texts, places, ("first", "second"), strict=True)
        ),
        Text(f"In the second: {answers.of(second)[0]}"),
        Text(
            f"The two vectors of “{word}” have a cosine of {similarities[0]:.2f} at the input, and "
            f"{similarities[-1]:.2f} "
            + (
                "at the top. A bag reads no neighbours, but for their spacing and word pairs if it has those features."
                if first.is_bag
                else "at the top, where each has taken in its neighbours."
            )
        ),
        charts.lines("How alike a word's two vectors are", series, x="", y="cosine similarity", strong=word),
    ]
    return Part("One word in two contexts", blocks, alike)
