"""Adversarial training (Miyato, Dai and Goodfellow, 2017).

Each batch is learned twice: as it is, and with its vectors nudged in the direction that raises the loss most.
A network that withstands the nudge also copes better with words that are only like those it has seen.
"""

import torch
from torch import Tensor

from seqloom.training.tasks.task import EmbeddedBatch


def objective(embedded: EmbeddedBatch, *, nudge: float, scale: float) -> tuple[Tensor, Tensor]:
    """What to backpropagate to learn from `scale` times the loss; and the loss before any nudge.

    `nudge` is a share of the length of each row of vectors. With 0, the batch is learned once. Otherwise the first
    pass is learned here, since it shows which way is uphill.
    """
    if not nudge:
        loss = embedded.loss(embedded.vectors)
        return scale * loss, loss.detach()
    vectors = embedded.vectors.detach().requires_grad_()
    loss = embedded.loss(vectors)
    (scale / 2 * loss).backward()
    assert vectors.grad is not None
    with torch.no_grad():
        uphill = vectors.grad / _lengths(vectors.grad).clamp(min=1e-12)
        shift = nudge * _lengths(vectors) * uphill
    first_pass = (embedded.vectors * vectors.grad).sum()  # so that both passes reach the embedding in one
    return scale / 2 * embedded.loss(embedded.vectors + shift) + first_pass, loss.detach()


def _lengths(rows: Tensor) -> Tensor:
    return torch.linalg.vector_norm(rows, dim=(1, 2), keepdim=True)
