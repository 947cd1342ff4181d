"""Dropout whose mask can span whole vectors."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor


def keep_mask(shape: Sequence[int], rate: float, like: Tensor) -> Tensor:
    """Zero at `rate`, and otherwise scaled to a mean of one.

    On a CPU, cutting each random number into four is many times faster than the Bernoulli draws of `nn.Dropout`.
    """
    count = math.prod(shape)
    bits = torch.empty(-(-count // 4), dtype=torch.int64, device=like.device).random_(-(2**63), None)
    is_kept = bits.view(torch.int16)[:count] >= int(rate * 2**16) - 2**15
    return is_kept.view(torch.uint8).to(like.dtype).div_(1 - rate).view(tuple(shape))


def dropout(values: Tensor, rate: float, *, training: bool) -> Tensor:
    return values * keep_mask(values.shape, rate, values) if training and rate else values
