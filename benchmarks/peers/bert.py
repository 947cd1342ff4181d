"""A Hugging Face tagger in PyTorch, run and decoded as well as we run a teacher."""

from collections.abc import Callable

import numpy as np
import torch

from seqloom.data.example import Example, Span, read_tokens
from seqloom.runtime.spans import SpanFinder
from seqloom.runtime.tagger import unscored
from seqloom.text.tagset import TagSet
from seqloom.text.windows import Windows
from seqloom.training.distillation.hub import HubTagger
from seqloom.training.distillation.transformer import Transformer


def load(name: str, dtype: torch.dtype, threads: int) -> Callable[[list[str]], list[list[Span]]]:
    torch.set_num_threads(threads)
    transformer = Transformer(name, "tag")
    transformer.load()
    tagger = HubTagger(transformer, torch.device("cpu"))
    transformer.model.to(dtype)
    find_spans = SpanFinder(TagSet(tagger.labels, per_word=False), None)

    def tag(texts: list[str]) -> list[list[Span]]:
        examples = list(map(Example, texts))
        tokens, scores = read_tokens(examples, per_word=False), np.log(np.vstack(tagger.score(examples)) + 1e-7)
        return list(map(unscored, find_spans(examples, tokens, Windows(tokens.bounds, size=256, margin=32), scores)))

    return tag
