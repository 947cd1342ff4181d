"""The whole network of each task, and its weights as a model folder stores them."""

from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqloom.errors import InputError
from seqloom.nn import POOLINGS, Convolutional, CRFHead, LastPooling, SoftmaxHead, TokenEmbedding
from seqloom.nn.backbone import Backbone, Shape
from seqloom.nn.dropout import dropout, keep_mask
from seqloom.nn.embedding import BagVotes
from seqloom.nn.encoders.base import State
from seqloom.nn.encoders.recurrent import Recurrent
from seqloom.nn.padding import length_mask
from seqloom.nn.vocabulary import VocabularyHead
from seqloom.runtime.folder import BACKBONE_GRAPH, BACKBONE_PIECES, Folder, table_tensors
from seqloom.text.tables import Table
from seqloom.text.tagset import TagSet
from seqloom.training.backbones.reading import Source, from_weights
from seqloom.training.backbones.stored import is_in_graph, weights_in
from seqloom.training.precision import LEAST_WIDTH, has_bfloat16
from seqloom.training.settings import Settings

_BACKBONE = "backbone."


def _may_round(device: torch.device, encoder: nn.Module) -> bool:
    """On a CPU, only wide convolutions are known to gain."""
    return device.type != "cpu" or (isinstance(encoder, Convolutional) and encoder.output_width >= LEAST_WIDTH)


class Network(nn.Module):
    """An embedding and an encoder; a task adds its head."""

    def __init__(self, settings: Settings, embedding: nn.Module) -> None:
        super().__init__()
        self.dropout, self.width = settings.dropout, settings.width
        self.embedding = embedding
        self.encoder = settings.build_encoder()
        self.changes = nn.ModuleList()
        """For each pretrained table, while it is being trained too. Saving adds them to the tables."""
        self.backbone: Backbone | None = None
        """A frozen one joins the network only when that is saved."""
        self.mix: nn.Parameter | None = None
        """The log of each layer's weight, for a frozen backbone."""

    def layer_shares(self) -> Tensor | None:
        return None if self.mix is None else self.mix.softmax(dim=0)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def copy(self) -> Self:
        copied = deepcopy(self)
        for layer in copied.modules():
            if isinstance(layer, nn.RNNBase):
                layer.flatten_parameters()  # cuDNN wants the weights in one block, and copying parts them
        return copied

    def lower_precision(self) -> AbstractContextManager[Any]:
        """Products in bfloat16, while learning."""
        mixed = self.training and _may_round(self.device, self.encoder) and has_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16) if mixed else nullcontext()

    def _encoding(self) -> AbstractContextManager[Any]:
        """Autocast would give cuDNN's recurrent kernels float16, in which small gradients vanish. They use TF32."""
        return nullcontext() if isinstance(self.encoder, Recurrent) else self.lower_precision()

    def _layers(self, vectors: Tensor, mask: Tensor) -> list[Tensor]:
        with self._encoding():
            return [layer.to(vectors.dtype) for layer in self.encoder.layer_outputs(vectors, mask)]

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def tables(self) -> dict[str, nn.Parameter]:
        """The weights that are only looked up by row, and so have sparse gradients."""
        found = ((name, module) for name, module in self.named_modules() if isinstance(module, nn.Embedding))
        return {f"{name}.weight": module.weight for name, module in found if module.sparse}  # type: ignore[misc]

    def to_tensors(self) -> dict[str, NDArray[Any]]:
        weights = self.state_dict().items()
        tensors = {
            name: each.cpu().numpy()
            for name, each in weights
            if not (name.startswith(_BACKBONE) and is_in_graph(name, each))
        }
        for name in self.tables():
            tensors |= table_tensors(name, Table.quantise(tensors.pop(name)))
        return tensors

    def _dropped(self, values: Tensor) -> Tensor:
        return dropout(values, self.dropout, training=self.training)


class FeatureNetwork(Network):
    """Reads each token's pretrained vector and its features."""

    embedding: TokenEmbedding

    def __init__(self, settings: Settings, **sizes: int) -> None:
        embedding = TokenEmbedding(**sizes, width=settings.width, feature_dropout=settings.feature_dropout)
        super().__init__(settings, embedding)


class TaggerNetwork(FeatureNetwork):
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
        layers = self._layers(self._dropped(vectors), mask)
        return self.head(self._dropped(layers[-1])), *layers

    def forward(self, pretrained: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
        return self.score_tags(self.embedding(pretrained, rows), mask)


class ClassifierNetwork(FeatureNetwork):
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
        layers = self._layers(vectors, mask)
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


class LanguageNetwork(Network):
    """Gives the next token's logits. With tied weights its one table is both the input and the output."""

    embedding: nn.Embedding

    def __init__(self, settings: Settings, vocabulary: int) -> None:
        super().__init__(settings, nn.Embedding(vocabulary, settings.width))
        self.word_dropout = settings.word_dropout
        # Rows that score the output too must begin small.
        nn.init.normal_(self.embedding.weight, std=0.1 if settings.tied else 1)
        self.head = VocabularyHead(
            input_width=self.encoder.output_width, table_width=settings.width, vocabulary=vocabulary, tied=settings.tied
        )

    def embed(self, ids: Tensor) -> Tensor:
        """A hidden word is hidden throughout the batch (Gal and Ghahramani, 2016)."""
        vectors = self.embedding(ids)
        if self.training and self.word_dropout:
            return vectors * keep_mask((self.embedding.num_embeddings, 1), self.word_dropout, vectors)[ids]
        return vectors

    def read(self, vectors: Tensor, state: State) -> tuple[list[Tensor], State]:
        with self._encoding():
            layers, state = self.encoder.step(self._dropped(vectors), state)
        return [*layers[:-1], self._dropped(layers[-1])], state

    def logits(self, states: Tensor) -> Tensor:
        return self.head(states, self.embedding.weight)

    def step(self, vectors: Tensor, *state: Tensor) -> tuple[Tensor, ...]:
        """Log probabilities, each layer's output, and the next state."""
        layers, after = self.read(vectors, state)
        return self.logits(layers[-1]).log_softmax(dim=-1), *layers, *after

    def forward(self, ids: Tensor) -> Tensor:
        """(batch, time, vocabulary), in one pass over whole rows."""
        states = self.encoder(self._dropped(self.embed(ids)), torch.ones_like(ids, dtype=torch.bool))
        return self.logits(self._dropped(states))


def rebuild(folder: Folder, *, with_backbone: bool = True) -> Network:
    """The trainable network of a saved model."""
    if folder.parts:
        raise InputError(f"{folder.name}: a cascade is two networks. Name one of them, such as {folder.parts[1].path}.")
    with torch.random.fork_rng([]):  # random weights that are about to be replaced should cost no one their seed
        network = _untrained(folder)
    tensors = folder.tensors
    tables, network.mix = network.tables(), nn.Parameter(torch.tensor(tensors["mix"])) if "mix" in tensors else None
    network.load_state_dict(
        {
            name: torch.tensor(folder.table(name)[np.arange(len(weight))] if name in tables else tensors[name])
            for name, weight in network.state_dict().items()
        }
    )
    network.backbone = saved_backbone(folder).network if folder.manifest.backbone and with_backbone else None
    return network.eval()


def saved_backbone(folder: Folder) -> Source:
    """If its graph is in int8, its weights are those rounded ones."""
    own = {name.removeprefix(_BACKBONE): each for name, each in folder.tensors.items() if name.startswith(_BACKBONE)}
    weights = {name: torch.tensor(each) for name, each in own.items() if not name.startswith("table.")}
    network = from_weights(
        Shape(**folder.manifest.backbone), weights | weights_in((folder.path / BACKBONE_GRAPH).read_bytes())
    )
    pieces = (folder.path / BACKBONE_PIECES).read_text("utf-8")
    return Source(folder.manifest.settings["backbone"], pieces, folder.table("backbone.table"), network)


def _untrained(folder: Folder) -> Network:
    manifest, tensors = folder.manifest, folder.tensors
    settings = Settings.for_task(manifest.task, manifest.settings)
    if manifest.task == "lm":
        return LanguageNetwork(settings, manifest.vocabulary)
    sizes = {
        "pretrained_width": tensors["embedding.projection.weight"].shape[1]
        if manifest.vectors or manifest.backbone
        else 0,
        "features": len(tensors["features.keys"]) + 1,
    }
    if manifest.task == "tag":
        return TaggerNetwork(settings, TagSet(manifest.labels, per_word=manifest.per_word), **sizes)
    return ClassifierNetwork(settings, len(manifest.labels), ngrams=len(tensors.get("ngrams.rarity", ())), **sizes)
