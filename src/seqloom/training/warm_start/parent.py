"""Going on from a trained model, which may gain labels, features and n-grams but forgets none that it has."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from seqloom.errors import InputError
from seqloom.runtime.folder import Folder
from seqloom.text.features import Vocabulary
from seqloom.text.ngrams import NGrams
from seqloom.text.windows import Indices
from seqloom.training.networks import Network, rebuild
from seqloom.training.settings import Settings


class Parent:
    def __init__(self, folder: Folder, task: str) -> None:
        self.folder, self.manifest = folder, folder.manifest
        if folder.parts:
            raise InputError(
                f"{folder.name}: a cascade cannot be trained. Go on from each of the two models inside it."
            )
        if self.manifest.task != task:
            raise InputError(f"{folder.path}: this model's task is '{self.manifest.task}', not '{task}'. Name another.")

    def settings_for(self, task: str, given: Mapping[str, Any]) -> Settings:
        return Settings.continuing(task, self.manifest.settings, given)

    def widened(self, vocabulary: Vocabulary) -> Vocabulary:
        return Vocabulary(np.union1d(self.folder.tensors["features.keys"], vocabulary.keys))

    def widened_ngrams(self, ngrams: NGrams) -> NGrams:
        """An old n-gram keeps its rarity, since its votes were learned at that scale."""
        keys, rarity = (self.folder.tensors[f"ngrams.{name}"] for name in ("keys", "rarity"))
        vocabulary = Vocabulary(np.union1d(keys, ngrams.vocabulary.keys))
        rarities = np.zeros(len(vocabulary), dtype=np.float32)
        rarities[vocabulary.rows(ngrams.vocabulary.keys)] = ngrams.rarity[1:]
        rarities[vocabulary.rows(keys)] = rarity[1:]
        return NGrams(vocabulary, rarities)

    @torch.no_grad()
    def copy_weights(self, network: Network, *, outputs: Indices, features: Vocabulary, ngrams: NGrams | None) -> None:
        """Copy every weight to its place in `network`. `outputs` is the new place of each old tag or label."""
        places = {"embedding.features.weight": (self._rows("features.keys", features),)}
        places |= dict.fromkeys(("head.weight", "head.bias", "head.linear.weight", "head.linear.bias"), (outputs,))
        places |= {"head.transitions": np.ix_(outputs, outputs), "votes.bias": (outputs,)}  # type: ignore[dict-item]
        if ngrams is not None:
            places["votes.table.weight"] = np.ix_(self._rows("ngrams.keys", ngrams.vocabulary), outputs)  # type: ignore[assignment]
        weights = network.state_dict()
        for name, weight in rebuild(self.folder).state_dict().items():
            if not name.startswith("backbone."):  # which the task has taken over as it is
                weights[name][tuple(map(torch.from_numpy, places.get(name, ())))] = weight

    def _rows(self, name: str, vocabulary: Vocabulary) -> Indices:
        return np.append(0, vocabulary.rows(self.folder.tensors[name]))
