"""Going on from a trained model, which may gain labels, features and n-grams, and loses a label only when told to."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqloom.data.corpus import count_labels
from seqloom.data.example import Example
from seqloom.data.renaming import new_name
from seqloom.data.split import text_keys
from seqloom.errors import InputError
from seqloom.runtime.folder import Folder
from seqloom.text.features import Vocabulary
from seqloom.text.ngrams import NGrams
from seqloom.text.schemes import OUTSIDE
from seqloom.text.tables import Floats
from seqloom.text.windows import Indices, Mask
from seqloom.training.networks import Network, rebuild
from seqloom.training.settings import Settings

_ALL_OLD_DATA = 0.8


class Parent:
    def __init__(self, folder: Folder, task: str, changes: Mapping[str, str] | None = None) -> None:
        """`changes` are those of `--relabel`."""
        self.folder, self.manifest = folder, folder.manifest
        if folder.parts:
            raise InputError(
                f"{folder.name}: a cascade cannot be trained. Go on from each of the two models inside it."
            )
        if self.manifest.task != task:
            raise InputError(f"{folder.path}: this model's task is '{self.manifest.task}', not '{task}'. Name another.")
        names = (new_name(label, changes or {}, per_word=self.manifest.per_word) for label in self.manifest.labels)
        dropped = OUTSIDE if task == "tag" and not self.manifest.per_word else ""
        self.names = {
            old: "" if new == dropped != old else new for old, new in zip(self.manifest.labels, names, strict=True)
        }
        """Each label's name from now on, which is empty if it is retired."""
        self.labels = list(dict.fromkeys(filter(None, self.names.values())))

    def settings_for(self, task: str, given: Mapping[str, Any]) -> Settings:
        return Settings.continuing(task, self.manifest.settings, given)

    def has_learned(self, examples: Sequence[Example]) -> Mask:
        return self.folder.has_learned(text_keys(examples))

    def is_taught_again(self, examples: Sequence[Example]) -> bool:
        """Whether the old data is among these. A model with no hashes of its texts can tell only by their count."""
        if not count_labels(examples).keys() >= {*self.labels}:
            return False
        if (keys := self.folder.tensors.get("texts.keys")) is None:
            return len(examples) >= self.manifest.training["examples"]
        return bool(np.isin(keys, text_keys(examples)).mean() >= _ALL_OLD_DATA)

    def labels_with(self, others: Iterable[str]) -> list[str]:
        """The old labels keep their places."""
        return self.labels + sorted({*others} - {*self.labels})

    def carried(self, labels: Sequence[str]) -> Floats:
        """(old outputs, new outputs): where each output's probability goes in a model with these `labels`."""
        moved = np.array([[name == label for label in labels] for name in self.names.values()], dtype=np.float32)
        if self.manifest.task == "classify":
            return moved
        moved = np.kron(moved, np.eye(4, dtype=np.float32))
        if not self.manifest.per_word:
            moved = np.pad(moved, (0, 1))
            moved[:, -1] = 1 - moved.sum(axis=1)
        return moved

    def _merging(self, labels: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The new outputs that have old weights, and for each the mean that gives them."""
        moved = torch.from_numpy(self.carried(labels))
        if self.manifest.task == "tag" and not self.manifest.per_word:
            moved[:-1, -1] = 0
        kept = moved.sum(dim=0).nonzero()[:, 0]
        return kept, (moved / moved.sum(dim=0)).T[kept]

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

    def votes(self, labels: Sequence[str], ngrams: NGrams, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The n-grams' table and bias, in their new places. A new label has its own `bias`."""
        (kept, means), rows = self._merging(labels), self._rows("ngrams.keys", ngrams.vocabulary)
        table, old = torch.zeros(len(ngrams.vocabulary), len(labels)), self.folder.table("votes.table.weight")
        table[torch.from_numpy(rows)[:, None], kept] = torch.from_numpy(old[np.arange(len(rows))]) @ means.T
        return table, bias.index_copy(0, kept, means @ torch.tensor(self.folder.tensors["votes.bias"]))

    def centres(self) -> dict[str, Tensor]:
        """The mean vector of each label's texts, if this is a probe that gives one label."""
        if (centres := self.folder.tensors.get("centres")) is None:
            return {}
        return dict(zip(self.labels, self._merging(self.labels)[1] @ torch.tensor(centres), strict=True))

    @torch.no_grad()
    def copy_weights(self, network: Network, labels: Sequence[str], features: Vocabulary) -> None:
        """To their places in `network`. Merged labels start from the mean of theirs."""
        weights, (kept, means) = network.state_dict(), self._merging(labels)
        for name, weight in rebuild(self.folder, with_backbone=False).state_dict().items():
            if name == "embedding.features.weight":
                weights[name][self._rows("features.keys", features)] = weight
            elif name == "head.transitions":
                weights[name][kept[:, None], kept] = means @ weight @ means.T
            elif name.startswith("head."):
                weights[name][kept] = means @ weight
            elif not name.startswith("votes."):
                weights[name].copy_(weight)

    def _rows(self, name: str, vocabulary: Vocabulary) -> Indices:
        return np.append(0, vocabulary.rows(self.folder.tensors[name]))
