"""Layers that look rows up in a table. Their gradients are sparse, so a step costs only the rows it used."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn.dropout import keep_mask


class TokenEmbedding(nn.Module):
    """A token's projected pretrained vector plus a learned row for each of its features. Row 0 is no feature."""

    def __init__(self, *, pretrained_width: int, features: int, width: int, feature_dropout: float = 0.0) -> None:
        super().__init__()
        self.feature_dropout = feature_dropout
        self.projection = nn.Linear(pretrained_width, width, bias=False) if pretrained_width else None
        self.features = nn.Embedding(features, width, padding_idx=0, sparse=True)
        # A row that is seldom trained should say little, so none starts as noise.
        nn.init.zeros_(self.features.weight)

    def forward(self, pretrained: Tensor, rows: Tensor) -> Tensor:
        """`pretrained` is (batch, time, pretrained_width), and `rows` is (batch, time, features of a token)."""
        # Hiding features and vectors teaches the network to manage on words that lack them.
        rate = self.feature_dropout if self.training else 0.0
        weights = keep_mask(rows.shape, rate, pretrained).flatten(0, 1) if rate else None
        # Gathering each distinct row once keeps the sparse gradient small.
        distinct, index = rows.flatten(0, 1).unique(return_inverse=True)
        vectors = functional.embedding_bag(index, self.features(distinct), mode="sum", per_sample_weights=weights)
        vectors = vectors.unflatten(0, rows.shape[:2])
        if self.projection is None:
            return vectors
        if rate:
            pretrained = pretrained * keep_mask((*rows.shape[:2], 1), rate / 2, pretrained)
        return vectors + self.projection(pretrained)


class BagVotes(nn.Module):
    """A linear model over weighted bags of rows: each row votes for or against each label."""

    def __init__(self, *, rows: int, labels: int) -> None:
        super().__init__()
        self.table = nn.Embedding(rows, labels, sparse=True)
        self.bias = nn.Parameter(torch.zeros(labels))
        nn.init.zeros_(self.table.weight)

    @classmethod
    def of(cls, table: Tensor, bias: Tensor) -> "BagVotes":
        votes = cls(rows=0, labels=0)
        votes.table.weight, votes.bias = nn.Parameter(table), nn.Parameter(bias.clone())
        return votes

    def forward(self, rows: Tensor, weights: Tensor, starts: Tensor) -> Tensor:
        """The bags lie end to end in `rows` and `weights`, and begin at `starts`. Gives (bags, labels)."""
        votes = functional.embedding_bag(rows, self.table.weight, starts, mode="sum", per_sample_weights=weights)
        return votes + self.bias


class RowChanges(nn.Module):
    """What training adds to some rows of a pretrained table, which itself stays outside the network."""

    slots: Tensor

    def __init__(self, *, rows: Tensor, table_rows: int, width: int) -> None:
        super().__init__()
        self.changes = nn.Embedding(len(rows) + 1, width, padding_idx=0, sparse=True)
        nn.init.zeros_(self.changes.weight)
        slots = torch.zeros(table_rows, dtype=torch.long).index_put((rows,), torch.arange(1, len(rows) + 1))
        self.register_buffer("slots", slots, persistent=False)

    def forward(self, rows: Tensor, starts: Tensor) -> Tensor:
        """The mean change of each bag of `rows`. The bags lie end to end, and begin at `starts`."""
        distinct, index = self.slots[rows].unique(return_inverse=True)
        return functional.embedding_bag(index, self.changes(distinct), starts, mode="mean")
