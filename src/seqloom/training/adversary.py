"""Adversarial training (Miyato, Dai and Goodfellow, 2017).

Each batch is learned twice: as it is, and with its vectors nudged in the direction that raises the loss most.
A network that withstands the nudge also copes better with words that are only like those it has seen.
"""

import torch
from torch import Tensor

from seqloom.training.task import Lesson


def backpropagate(lesson: Lesson, *, nudge: float, scale: float) -> Tensor:
    """Add the gradients of `scale` times the loss to the weights', and give the loss before any nudge.

    `nudge` is a share of the length of each row of vectors. With 0, the batch is learned once.
    """
    vectors = lesson.vectors.detach().requires_grad_()
    share = scale / 2 if nudge else scale
    loss = lesson.loss(vectors)
    (share * loss).backward()
    assert vectors.grad is not None
    if nudge:
        with torch.no_grad():
            uphill = vectors.grad / _lengths(vectors.grad).clamp(min=1e-12)
            shift = nudge * _lengths(vectors) * uphill
        (share * lesson.loss(vectors + shift)).backward()
    lesson.vectors.backward(vectors.grad)  # both passes reach the embedding in one
    return loss.detach()


def _lengths(rows: Tensor) -> Tensor:
    return torch.linalg.vector_norm(rows, dim=(1, 2), keepdim=True)
