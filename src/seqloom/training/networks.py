"""The whole network of each task, and its weights as a model folder stores them."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqloom.nn import POOLINGS, CRFHead, LastPooling, SoftmaxHead, TokenEmbedding
from seqloom.nn.dropout import dropout
from seqloom.nn.embedding import BagVotes
from seqloom.nn.padding import length_mask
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
        self.encoder = settings.build_encoder()
        self.changes = nn.ModuleList()
        """For each pretrained table, while it is being trained too. Saving adds them to the tables."""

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
        return self.scores_and_layers(vectors, mask)[0]

    def scores_and_layers(self, vectors: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        layers = self.encoder.layer_outputs(self._dropped(vectors), mask)
        return self.head(self._dropped(layers[-1])), *layers

    def forward(self, pretrained: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
        return self.score_tags(self.embedding(pretrained, rows), mask)


class ClassifierNetwork(Network):
    """Pools twice, over each window's tokens and then over each text's windows, so no text is too long."""

    def __init__(self, settings: Settings, labels: int, *, pretrained_width: int, features: int, ngrams: int) -> None:
        super().__init__(settings, pretrained_width=pretrained_width, features=features)
        self.pooling = POOLINGS[settings.pooling](width=self.encoder.output_width)
        self.head = nn.Linear(self.encoder.output_width, labels)
        self.votes = BagVotes(rows=ngrams, labels=labels) if ngrams else None

    def summarise(self, vectors: Tensor, mask: Tensor, middle: Tensor) -> Tensor:
        """(windows, width + 1): each window's summary, and the log of its weight within its text."""
        return self.summaries_and_layers(vectors, mask, middle)[0]

    def summaries_and_layers(self, vectors: Tensor, mask: Tensor, middle: Tensor) -> tuple[Tensor, ...]:
        vectors = self._dropped(vectors)
        layers = self.encoder.layer_outputs(vectors, mask)
        states, counted = layers[-1], middle
        if not self.encoder.keeps_length:  # its outputs belong to no one token, so the margins count too
            layers, counted = [], length_mask(self.encoder.output_lengths(mask.sum(dim=1)), states.shape[1])
        if isinstance(self.pooling, LastPooling):
            summaries = self.encoder.final_state(vectors, mask)
        else:
            summaries = self.pooling(states, counted)
        return torch.cat([summaries, self.pooling.log_weight(states, counted)[:, None]], dim=1), *layers

    def score_labels(self, summaries: Tensor, mask: Tensor) -> Tensor:
        """(texts, windows, width + 1) to (texts, labels)"""
        return self.head(self._dropped(self.pooling.combine(summaries[..., :-1], summaries[..., -1], mask)))

    def forward(self, pretrained: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
        """The logits of texts of one window each, without the n-grams' votes."""
        summaries = self.summarise(self.embedding(pretrained, rows), mask, mask)
        return self.score_labels(summaries[:, None], mask[:, :1])


def rebuild(folder: Folder) -> Network:
    """The trainable network of a saved model."""
    manifest, tensors = folder.manifest, folder.tensors
    settings = Settings.for_task(manifest.task, manifest.settings)
    sizes = {
        "pretrained_width": tensors["embedding.projection.weight"].shape[1] if manifest.vectors else 0,
        "features": len(tensors["features.keys"]) + 1,
    }
    ngrams = len(tensors.get("ngrams.rarity", ()))
    with torch.random.fork_rng([]):  # random weights that are about to be replaced should cost no one their seed
        network = (
            TaggerNetwork(settings, TagSet(manifest.labels, per_word=manifest.per_word), **sizes)
            if manifest.task == "tag"
            else ClassifierNetwork(settings, len(manifest.labels), ngrams=ngrams, **sizes)
        )
    tables = network.tables()
    network.load_state_dict(
        {
            name: torch.tensor(folder.table(name)[np.arange(len(weight))] if name in tables else tensors[name])
            for name, weight in network.state_dict().items()
        }
    )
    return network.eval()
