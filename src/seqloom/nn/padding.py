"""Working with rows whose padding is at the end."""

import torch
from torch import Tensor


def reverse_rows(values: Tensor, mask: Tensor) -> Tensor:
    """Reverse each row's real steps, and leave its padding at the end."""
    batch, time = mask.shape
    steps = torch.arange(time, device=mask.device)
    mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
    flat = mirrored + time * torch.arange(batch, device=mask.device)[:, None]
    return values.flatten(0, 1).index_select(0, flat.flatten()).view(values.shape)
