"""Choosing a language model's units from its training text, in bounded memory."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, repeat

from tokenizers import Tokenizer
from tokenizers.models import BPE
from tokenizers.trainers import BpeTrainer

from seqloom.text.units import RESERVED, Subwords, Units, encodable, make_units, stems
from seqloom.training.settings import Settings

_MOST_COUNTED = 2_000_000
_MERGING_SAMPLE = 2_000_000
_LONGEST_PIECE = 16


def learn_units(blocks: Iterable[str], settings: Settings) -> Units:
    if settings.unit == "subword":
        return _learn_pieces(_count(blocks, stems), settings)
    counts = _count(blocks, make_units(settings.unit, settings.segmenter).split)
    common = [unit for unit, count in counts.most_common() if count >= settings.min_count and unit not in RESERVED]
    return make_units(settings.unit, settings.segmenter, strings=[*RESERVED, *common][: settings.vocabulary])


def _count(blocks: Iterable[str], split: Callable[[str], list[str]]) -> Counter[str]:
    """Of a vast number of distinct units, the rarer half are forgotten now and then."""
    counts = Counter[str]()
    for block in blocks:
        counts.update(split(block))
        if len(counts) > _MOST_COUNTED:
            counts = Counter(dict(counts.most_common(_MOST_COUNTED // 2)))
    return counts


def _learn_pieces(counts: Counter[str], settings: Settings) -> Subwords:
    del counts["\n"]
    characters = Counter[str]()
    for stem, count in counts.items():
        for character in encodable(stem):
            characters[character] += count
    # The trainer would break ties among rare characters differently each run, so they are chosen here.
    alphabet = [character for character, _ in characters.most_common(settings.vocabulary - len(RESERVED))]
    trainer = BpeTrainer(
        vocab_size=settings.vocabulary,
        min_frequency=settings.min_count,
        special_tokens=list(RESERVED),
        initial_alphabet=alphabet,
        limit_alphabet=len(alphabet),
        max_token_length=_LONGEST_PIECE,
        show_progress=False,
    )
    share = min(1.0, _MERGING_SAMPLE / counts.total())
    tokenizer = Tokenizer(BPE())
    sample = (repeat(encodable(stem), round(count * share)) for stem, count in counts.items())
    tokenizer.train_from_iterator(chain.from_iterable(sample), trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return Subwords(sorted(model["vocab"], key=model["vocab"].get), merges=model["merges"])
