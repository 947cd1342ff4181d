"""The whole network of each task, and its weights as a model folder stores them."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqloom.nn import ENCODERS, POOLINGS, CRFHead, SoftmaxHead, TokenEmbedding
from seqloom.nn.dropout import dropout
from seqloom.nn.embedding import BagVotes
from seqloom.runtime.folder import Folder, table_tensors
from seqloom.text.tables import Table
from seqloom.text.tagset import TagSet
from seqloom.training.settings import Settings


class Network(nn.Module):
    """An embedding and an encoder; a task adds its head."""

    def __init__(self, settings: Settings, *, pretrained_width: int, features: int) -> None:
        super().__init__()
        self.dropout = settings.dropout
        self.embedding = TokenEmbedding(
            pretrained_width=pretrained_width,
            features=features,
            width=settings.width,
            feature_dropout=settings.feature_dropout,
        )
        self.encoder = ENCODERS[settings.encoder](
            input_width=settings.width, width=settings.width, layers=settings.layers, dropout=settings.dropout
        )

    @property
    def device(self) -> torch.device:
        return self.embedding.features.weight.device

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def tables(self) -> dict[str, nn.Parameter]:
        """The weights that are looked up by row."""
        found = self.named_modules()
        return {f"{name}.weight": module.weight for name, module in found if isinstance(module, nn.Embedding)}  # type: ignore[misc]

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        tensors = {name: weight.cpu().numpy() for name, weight in self.state_dict().items()}
        for name in self.tables():
            tensors |= table_tensors(name, Table.quantise(tensors.pop(name)))
        return tensors

    def _dropped(self, values: Tensor) -> Tensor:
        return dropout(values, self.dropout, training=self.training)


class TaggerNetwork(Network):
    def __init__(self, settings: Settings, tagset: TagSet, *, pretrained_width: int, features: int) -> None:
        super().__init__(settings, pretrained_width=pretrained_width, features=features)
        self.head = (
            CRFHead(input_width=self.encoder.output_width, legal=torch.from_numpy(tagset.legal))
            if settings.head == "crf"
            else SoftmaxHead(input_width=self.encoder.output_width, tags=tagset.size)
        )

    def score_tags(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """(batch, time, tags)"""
        return self.head(self._dropped(self.encoder(self._dropped(vectors), mask)))


class ClassifierNetwork(Network):
    """Pools twice, over each window's tokens and then over each text's windows, so no text is too long."""

    def __init__(self, settings: Settings, labels: int, *, pretrained_width: int, features: int, ngrams: int) -> None:
        super().__init__(settings, pretrained_width=pretrained_width, features=features)
        self.pooling = POOLINGS[settings.pooling]()
        self.head = nn.Linear(self.encoder.output_width, labels)
        self.votes = BagVotes(rows=ngrams, labels=labels) if ngrams else None

    def summarise(self, vectors: Tensor, mask: Tensor, middle: Tensor) -> Tensor:
        """(windows, width)"""
        return self.pooling(self.encoder(self._dropped(vectors), mask), middle)

    def score_labels(self, summaries: Tensor, mask: Tensor) -> Tensor:
        """(texts, windows, width) to (texts, labels)"""
        return self.head(self._dropped(self.pooling(summaries, mask)))


def rebuild(folder: Folder) -> Network:
    """The trainable network of a saved model."""
    manifest, tensors = folder.manifest, folder.tensors
    settings = Settings.for_task(manifest.task, manifest.settings)
    sizes = {
        "pretrained_width": sum(folder.table(f"pretrained.{index}").width for index in range(len(manifest.vectors))),
        "features": len(tensors["features.keys"]) + 1,
    }
    network = (
        TaggerNetwork(settings, TagSet(manifest.labels, per_word=manifest.per_word), **sizes)
        if manifest.task == "tag"
        else ClassifierNetwork(settings, len(manifest.labels), ngrams=len(tensors.get("ngrams.rarity", ())), **sizes)
    )
    tables = network.tables()
    network.load_state_dict(
        {
            name: torch.tensor(folder.table(name)[np.arange(len(weight))] if name in tables else tensors[name])
            for name, weight in network.state_dict().items()
        }
    )
    return network.eval()
