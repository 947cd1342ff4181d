"""A text as a model's network sees it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.nn import Bag
from seqloom.render.blocks import Block
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.engines.cascade import Cascade
from seqloom.runtime.engines.labeller import Labeller
from seqloom.runtime.engines.language import LanguageModel
from seqloom.training.networks import rebuild

MOST_TOKENS = 256
START = "<s>"


class Part(NamedTuple):
    """A section of the page, and its numbers."""

    title: str
    blocks: Sequence[Block]
    numbers: Any


def visible(token: str) -> str:
    return token.replace("\r", "").replace("\n", "↵").replace(" ", "␣") or "↵"


class Subject:
    def __init__(self, model: Engine[Any], text: str) -> None:
        self.answering = model
        """Of a cascade, the answers are its own, and all else is of its large model."""
        model = model.large if isinstance(model, Cascade) else model
        self.model, self.text, self.network = model, text, rebuild(model.folder)
        if not text.strip():
            raise InputError("--text: it is empty, so there is nothing to explain. Give a sentence.")
        if isinstance(model, LanguageModel):
            [units], self.ids, _ = model.encode([Example(text)])
            self.tokens, limit = [START, *map(visible, units)], MOST_TOKENS
            vectors = model.stepper.table[self.ids[:limit]]
        else:
            assert isinstance(model, Labeller)
            (tokens, windows), limit = (
                model.inputs.read([Example(text)]),
                min(model.manifest.settings["window"], MOST_TOKENS),
            )
            self.extents = tokens.extents(0)
            self.tokens = [text[start:end] for start, end in self.extents]
            if len(windows.lengths) > 1 and len(tokens) <= limit:
                raise InputError(
                    f"--text: the backbone reads {limit} pieces at once, and this is more. Give a part of it."
                )
            vectors = model.inputs.feed(tokens)(windows.batch(np.array([0])))["vectors"][0]
        if len(self.tokens) > limit:
            raise InputError(
                f"--text: has {len(self.tokens):,} tokens, and this model can be explained on {limit}. Give a part "
                "of it."
            )
        self.vectors = torch.tensor(vectors)
        """(tokens, width): the encoder's input."""

    @property
    def hides_vectors(self) -> bool:
        """Above a backbone, a token lives on in its neighbours' vectors, so it must be hidden in the text."""
        return self.answering is self.model and self.network.backbone is None

    @property
    def is_bag(self) -> bool:
        return isinstance(self.network.encoder, Bag) and self.network.backbone is None

    def with_each_hidden(self) -> torch.Tensor:
        """(1 + tokens, tokens, width): the vectors as they are, and then with each in turn as zeros."""
        count = len(self.tokens)
        return self.vectors * (1 - torch.eye(count + 1)[:, 1:, None])
