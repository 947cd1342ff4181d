"""Poolings sum a sequence up: (batch, time, width) and a mask to (batch, width)."""

import torch
from torch import Tensor, nn


class MaxPooling(nn.Module):
    """Each dimension's highest value at any real step."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return torch.where(mask[..., None], states, -torch.inf).amax(dim=1)


POOLINGS: dict[str, type[nn.Module]] = {"max": MaxPooling}
