"""Working with rows whose padding is at the end."""

import torch
from torch import Tensor


def length_mask(lengths: Tensor, time: int) -> Tensor:
    """(batch, time): true at each row's first `lengths` steps."""
    return torch.arange(time, device=lengths.device) < lengths[:, None]


def clear_padding(values: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask[..., None], values, 0)


def reverse_rows(values: Tensor, mask: Tensor) -> Tensor:
    """Reverse each row's real steps, and leave its padding at the end."""
    batch, time = mask.shape
    steps = torch.arange(time, device=mask.device)
    mirrored = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)
    flat = mirrored + time * torch.arange(batch, device=mask.device)[:, None]
    return values.flatten(0, 1).index_select(0, flat.flatten()).view(values.shape)


def last_step(values: Tensor, mask: Tensor) -> Tensor:
    """(batch, width): each row's values at its last real step."""
    steps = torch.arange(mask.shape[1], device=mask.device)
    last = torch.where(mask, steps, 0).amax(dim=1)
    return values.gather(1, last[:, None, None].expand(-1, 1, values.shape[2]))[:, 0]
