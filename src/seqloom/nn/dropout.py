"""Dropout whose mask can span whole vectors."""

from collections.abc import Sequence

import torch
from torch import Tensor


def keep_mask(shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
    """Zero at `rate`, and otherwise scaled to a mean of one.

    On a CPU, comparing uniform numbers is several times faster than the Bernoulli draws of `nn.Dropout`.
    """
    return torch.rand(shape, device=like.device).ge_(rate).div_(1 - rate).to(like.dtype)


def dropout(values: Tensor, rate: float, *, training: bool) -> Tensor:
    return values * keep_mask(values.shape, rate, values) if training and rate else values
