"""Looking inside an encoder, which `explain` and `tour` both do."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from seqloom.nn import Encoder
from seqloom.nn.encoders.patterns import Pattern

_DIRECTIONS = 4


def all_real(vectors: Tensor) -> Tensor:
    """The mask of a batch with no padding."""
    return torch.ones(vectors.shape[:2], dtype=torch.bool, device=vectors.device)


def influence(encoder: Encoder, vectors: Tensor, outputs: list[int]) -> Tensor:
    """(outputs, time): the norm of each named output's gradient with respect to each step of (time, width) vectors.

    The whole Jacobian would take a backward pass for each unit. A few random directions estimate its norm.
    """
    exact = deepcopy(encoder).cpu().double().eval()  # a vanishing gradient is soon too small for single precision
    inputs = vectors.detach().cpu().double().repeat(_DIRECTIONS * len(outputs), 1, 1).requires_grad_()
    with torch.enable_grad():
        states = exact(inputs, all_real(inputs))[torch.arange(len(inputs)), outputs * _DIRECTIONS]
        directions = torch.randn(states.shape, dtype=torch.double, generator=torch.Generator().manual_seed(0))
        [gradients] = torch.autograd.grad(states, inputs, directions)
    return gradients.square().sum(dim=2).unflatten(0, (_DIRECTIONS, -1)).mean(dim=0).sqrt()


def attention_weights(pattern: Pattern, queries: Tensor, keys: Tensor) -> Tensor:
    """(heads, asking, asked), for one row. The fused kernel keeps no weights, but one-hot values bring them out."""
    _, time, heads, width = keys.shape
    one_hot = torch.eye(time, width * int(np.ceil(time / width)), device=keys.device)
    parts = [
        pattern.attend(queries, keys, part[None, :, None].expand(-1, -1, heads, -1))
        for part in one_hot.split(width, dim=1)
    ]
    return torch.cat(parts, dim=-1)[0, ..., :time].transpose(0, 1)
