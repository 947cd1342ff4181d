"""A Hugging Face tagger in PyTorch, run and decoded as well as we run a teacher."""

from collections.abc import Callable

import torch

from seqloom.data.example import Example, Span
from seqloom.text.tagset import TagSet
from seqloom.training.distillation.ensemble import spans_of
from seqloom.training.distillation.hub import HubTagger
from seqloom.training.distillation.transformer import Transformer


def load(name: str, dtype: torch.dtype, threads: int) -> Callable[[list[str]], list[list[Span]]]:
    torch.set_num_threads(threads)
    transformer = Transformer(name, "tag")
    transformer.load()
    tagger = HubTagger(transformer, torch.device("cpu"))
    transformer.model.to(dtype)
    tagset = TagSet(tagger.labels, per_word=False)

    def tag(texts: list[str]) -> list[list[Span]]:
        examples = list(map(Example, texts))
        return spans_of(examples, tagger.score(examples), tagset)

    return tag
