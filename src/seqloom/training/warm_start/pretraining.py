"""Starting a tagger or a classifier from a language model.

The model's table becomes a table of word vectors, and its encoder becomes the left-to-right half of a two-way one.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.nn import ENCODERS
from seqloom.runtime.folder import Folder
from seqloom.text.features import Vocabulary, normalise
from seqloom.text.tables import Table, WordTable, spelling_key
from seqloom.text.tokens import locate_words
from seqloom.text.units import RESERVED
from seqloom.training.networks import FeatureNetwork
from seqloom.training.settings import Settings, cannot_change

_LEAST_MATCH = 0.9
_SAMPLED_TEXTS = 2000


class Pretraining:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def settings_for(self, task: str, given: Mapping[str, Any]) -> Settings:
        """Two-way, unless `given` asks for the language model's own shape."""
        saved = self.folder.manifest.settings
        own = {name: saved[name] for name in ("encoder", "width", *ENCODERS[saved["encoder"]].options)}
        refusals = []
        for shape in (_two_way(own), own):
            if given.get("encoder", shape["encoder"]) != shape["encoder"]:
                refusals.append("encoder")
                continue
            settings = Settings.for_task(task, {"vectors": "none", **shape, **given})
            changed = [name for name, value in settings.to_dict(task).items() if value != shape.get(name, value)]
            if not changed:
                return settings
            refusals.append(changed[0])
        name = next((name for name in refusals if name != "encoder"), "encoder")
        raise cannot_change(name, own[name])

    def table_for(self, examples: list[Example]) -> WordTable:
        """Refuses a model that would cut these texts elsewhere than our tokenizer does."""
        units, settings = self.folder.units(), self.folder.manifest.settings
        matched = total = 0
        example = ""
        for own in map(Example.tokenize, examples[:: 1 + len(examples) // _SAMPLED_TEXTS]):
            gaps = (" " * (start > end) for start, end in zip(own.starts, [0, *own.ends], strict=False))
            text = "".join(map(str.__add__, gaps, own.strings))
            theirs = [unit.strip() for unit in units.split(text) if unit.strip()]
            shared = set(locate_words(text, theirs) or ())
            for token, extent in zip(own.strings, locate_words(text, own.strings) or (), strict=True):
                matched += extent in shared
                example = example or ("" if extent in shared else token)
            total += len(own)
        if matched < _LEAST_MATCH * total:
            raise InputError(
                f"{self.folder.path}: mismatched units: this language model reads by {settings['unit']}, and only "
                f"{matched / total:.0%} of the tokens here are single units of it; '{example}' is not. A tagger or "
                "a classifier reads English by word and Chinese by character. Train the language model with "
                "--set unit=word --set segmenter=none, which cuts both that way."
            )
        rows: dict[int, int] = {}
        # A sub-word with a space before it begins a word, so it comes first.
        for row, string in sorted(enumerate(units.strings), key=lambda entry: not entry[1].startswith(" ")):
            if string.strip() and string not in RESERVED:
                rows.setdefault(spelling_key(normalise(string.strip())), row)
        keys = sorted(rows)
        vectors = self.folder.tensors["embedding.weight"][[rows[key] for key in keys]]
        name = f"language model {self.folder.fingerprint[:16]}"
        return WordTable(name, Table.quantise(np.pad(vectors, ((1, 0), (0, 0)))), Vocabulary(np.array(keys)))

    @torch.no_grad()
    def copy_weights(self, network: FeatureNetwork) -> list[str]:
        """Copy the encoder, with zeros for what it did not read before. Gives the names of the weights."""
        inherited = {name: torch.tensor(weight) for name, weight in self.folder.tensors.items() if "encoder." in name}
        for name, weight in inherited.items():
            network.get_parameter(name).zero_()[tuple(map(slice, weight.shape))] = weight
        assert network.embedding.projection is not None
        projection = network.embedding.projection.weight
        projection[:, : len(projection)] = torch.eye(len(projection))
        return [*inherited, "embedding.projection.weight"]


def _two_way(shape: Mapping[str, Any]) -> dict[str, Any]:
    """An encoder whose weights begin with those of the causal one."""
    if f"bi{shape['encoder']}" in ENCODERS:
        return {**shape, "encoder": f"bi{shape['encoder']}"}
    if "kernels" in shape:
        return {**shape, "padding": "same", "kernels": [2 * kernel - 1 for kernel in shape["kernels"]]}
    return {**shape, "causal": False} if "causal" in shape else dict(shape)
