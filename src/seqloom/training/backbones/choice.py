"""Which backbone `--preset best` takes, and what one will cost."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex
from huggingface_hub import try_to_load_from_cache

from seqloom.data.example import Example, read_tokens
from seqloom.nn.backbone import Shape
from seqloom.training.precision import products_a_second, quickest_kind
from seqloom.training.settings import Settings

_SMALL = "sentence-transformers/all-MiniLM-L12-v2"
_ROBERTA, _MPNET = "FacebookAI/roberta-base", "sentence-transformers/all-mpnet-base-v2"
_CHINESE, _MIXED = "google-bert/bert-base-chinese", "google-bert/bert-base-multilingual-cased"
_MEGABYTES = {_SMALL: 130, _ROBERTA: 500, _MPNET: 440, _CHINESE: 410, _MIXED: 710}
_SCRIPTS = {"latin": regex.compile(r"\p{Latin}"), "han": regex.compile(r"\p{Han}"), "other": regex.compile(r"\p{L}")}
_LITTLE_DATA = 50_000
"""Tokens that a base-size backbone learns in minutes."""
_MUCH_DATA = 200_000
_FEW_TEXTS = 2000
_SMALL_BATCH = 256
_SAMPLED_TEXTS = 2000
_EVEN_WIDTH = 400
"""At this width, about half of a step's time goes to its products. The rest grows only with the width itself."""


def best_for(
    task: str, examples: Sequence[Example], *, is_frozen: bool, wants_probe: bool | None = False
) -> dict[str, Any]:
    """Settings. With little data, what a backbone knows counts most. With much, a small one does nearly as well.

    Unless `wants_probe` says, a classifier of few texts is a probe.
    """
    stride = 1 + len(examples) // _SAMPLED_TEXTS
    tokens, scripts = read_tokens(examples[::stride], per_word=False), Counter[str]()
    for form, count in zip(tokens.forms, np.bincount(tokens.form_at).tolist(), strict=True):
        scripts[next((name for name, script in _SCRIPTS.items() if script.match(form)), "")] += count
    size, words = len(tokens) * stride, scripts.total() - scripts[""]
    is_english = scripts["latin"] >= 0.98 * words
    # Chinese BERT knows common English words too.
    otherwise = _CHINESE if scripts["han"] >= 0.85 * words else _MIXED
    if (task == "classify" and len(examples) <= _FEW_TEXTS) if wants_probe is None else wants_probe:
        return {"probe": True, "backbone": (_MPNET if size <= _MUCH_DATA / 2 else _SMALL) if is_english else otherwise}
    if size > _LITTLE_DATA and not is_frozen:
        if is_english:
            # Its top layers were trained to sum up a sentence, which a tagger can spare.
            return {"backbone": _SMALL, "epochs": 4, "backbone_layers": 9 * (task == "tag")}
        return {"backbone": otherwise, "epochs": 2 if size > _MUCH_DATA else 3, "backbone_layers": 6}
    # An epoch has a least number of steps, for which full batches would repeat very little data many times.
    batches = {"batch_tokens": _SMALL_BATCH} if size <= _LITTLE_DATA / 2 and not is_frozen else {}
    if is_english:
        return {"backbone": _ROBERTA if task == "tag" else _MPNET} | batches
    return {"backbone": otherwise, "backbone_layers": 6 * (size > _MUCH_DATA)} | batches


def download_notice(source: str) -> str:
    if source not in _MEGABYTES or isinstance(try_to_load_from_cache(source, "model.safetensors"), str):
        return f"Backbone: {source}"
    return f"Backbone: {source}, of which about {_MEGABYTES[source]} MB will be downloaded once."


def time_notice(shape: Shape, settings: Settings, *, learned: int, read: int) -> str:
    """`learned` and `read` are the tokens in an epoch and in dev. Learning costs three times what reading does."""
    pieces = 1.2 * (learned + 3 * read if settings.freeze else settings.epochs * (3 * learned + read) + 2 * read)
    minutes = pieces * shape.products * (1 + _EVEN_WIDTH / shape.width) / products_a_second(quickest_kind()) / 60
    what = "Running it once" if settings.freeze else "Training"
    return f"{what} will take about {max(minutes, 1):.0f} minute{'s' * (round(minutes) > 1)} on this CPU."
