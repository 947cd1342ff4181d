"""Poolings sum a sequence up: (batch, time, width) and a mask to (batch, width).

A long sequence may be pooled in parts. `log_weight` and `combine` then give what pooling the whole would have.
"""

import torch
from torch import Tensor, nn

from seqloom.nn.padding import clear_padding, last_step


class Pooling(nn.Module):
    """A weighted average over the real steps, unless a subclass says otherwise."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return _weighted_mean(states, self._scores(states), mask)

    def log_weight(self, states: Tensor, mask: Tensor) -> Tensor:
        """(batch,): how much each row counts, as one part of a longer sequence."""
        return torch.where(mask, self._scores(states), -torch.inf).logsumexp(dim=1)

    def combine(self, summaries: Tensor, log_weights: Tensor, mask: Tensor) -> Tensor:
        """(batch, parts, width) to (batch, width)"""
        return _weighted_mean(summaries, log_weights, mask)

    def _scores(self, states: Tensor) -> Tensor:
        return torch.zeros_like(states[..., 0])


class MeanPooling(Pooling):
    """An average in which every step counts the same."""


class AttentionPooling(Pooling):
    """An average that learns how much each step should count."""

    def __init__(self, *, width: int) -> None:
        super().__init__(width=width)
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))

    def _scores(self, states: Tensor) -> Tensor:
        return self.score(states)[..., 0]


class MaxPooling(Pooling):
    """Each dimension's highest value at any real step."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return torch.where(mask[..., None], states, -torch.inf).amax(dim=1)

    def combine(self, summaries: Tensor, log_weights: Tensor, mask: Tensor) -> Tensor:
        return self.forward(summaries, mask)


class LastPooling(Pooling):
    """The last real step; for a two-way encoder, use its `final_state`. Parts are averaged, so none is lost."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return last_step(states, mask)


def _weighted_mean(values: Tensor, log_weights: Tensor, mask: Tensor) -> Tensor:
    shares = torch.where(mask, log_weights, -torch.inf).softmax(dim=1)
    return (shares[..., None] * clear_padding(values, mask)).sum(dim=1)


POOLINGS: dict[str, type[Pooling]] = {
    "last": LastPooling,
    "mean": MeanPooling,
    "max": MaxPooling,
    "attention": AttentionPooling,
}
