"""Logistic regression by L-BFGS. Its loss is convex, so it needs no epochs, no rate and no early stopping."""

from collections.abc import Callable, Sequence
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from seqloom.text.ngrams import Bags

_STEPS = 30
_REMEMBERED_STEPS = 5
_FEW_ROWS = 2000


class SparseRows:
    """A matrix that is mostly zeros, with just what `solve` needs of a tensor."""

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> None:
        """`rows` are in order."""
        self._rows, self._columns, self._values, self.shape = rows, columns, values, shape
        self._starts = torch.searchsorted(rows, torch.arange(shape[0]))

    @classmethod
    def of(cls, bags: Bags, width: int, scale: float = 1.0) -> "SparseRows":
        bounds, columns, values = map(torch.from_numpy, bags)
        return cls(torch.repeat_interleave(bounds.diff()), columns, scale * values, (len(bounds) - 1, width))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return functional.embedding_bag(
            self._columns, dense.contiguous(), self._starts, mode="sum", per_sample_weights=self._values
        )

    @cached_property
    def T(self) -> "SparseRows":
        order = self._columns.argsort(stable=True)
        return SparseRows(self._columns[order], self._rows[order], self._values[order], self.shape[::-1])

    def square(self) -> "SparseRows":
        return SparseRows(self._rows, self._columns, self._values.square(), self.shape)


Features = Tensor | SparseRows
Loss = Callable[[Tensor], Tensor]


def solve(blocks: Sequence[Features], start: Tensor, loss: Loss, *, freedom: float) -> list[Tensor]:
    """A (width, labels) matrix for each block of features, and last the (1, labels) bias.

    They minimise the `loss` of `start` plus their products, and their own squares over twice `freedom`, which is
    scikit-learn's C.
    """
    blocks = [*blocks, torch.ones(len(start), 1)]
    if len(start) > min(_FEW_ROWS, sum(block.shape[1] for block in blocks)):
        return _minimised(blocks, start, loss, freedom)
    # The answer is a sum of the rows, so few rows make a small problem, and its principal axes a well-scaled one.
    parts = torch.eye(len(start)).split(128, dim=1)
    likeness = torch.cat([_products(blocks, [block.T @ part for block in blocks]) for part in parts], dim=1)
    values, axes = torch.linalg.eigh(likeness)
    axes, lengths = axes[:, kept := values > 1e-6 * values[-1]], values[kept].sqrt()
    [turned] = _minimised([axes * lengths], start, loss, freedom)
    shares = axes / lengths @ turned
    return [block.T @ shares for block in blocks]


def _products(blocks: Sequence[Features], weights: Sequence[Tensor]) -> Tensor:
    return torch.stack([block @ own for block, own in zip(blocks, weights, strict=True)]).sum(dim=0)


def _minimised(blocks: Sequence[Features], start: Tensor, loss: Loss, freedom: float) -> list[Tensor]:
    # Common features get smaller units than rare ones, which takes several times fewer steps.
    curvature, ones = torch.full((len(start), 1), 0.1 / start.shape[1]), torch.ones(())
    units = [(block.square().T @ curvature + ones / freedom).rsqrt() for block in blocks]
    free = [torch.zeros(len(unit), start.shape[1]) for unit in units]
    optimiser = torch.optim.LBFGS(free, max_iter=_STEPS, history_size=_REMEMBERED_STEPS, line_search_fn="strong_wolfe")

    def weights() -> list[Tensor]:
        return [unit * own for unit, own in zip(units, free, strict=True)]

    def objective() -> float:
        found = weights()
        logits = (start + _products(blocks, found)).requires_grad_()
        [slopes] = torch.autograd.grad(total := loss(logits), logits)
        for own, block, unit, weight in zip(free, blocks, units, found, strict=True):
            own.grad = (block.T @ slopes).add_(weight, alpha=1 / freedom).mul_(unit)
        return total.item() + sum(torch.dot(each.ravel(), each.ravel()).item() for each in found) / (2 * freedom)

    optimiser.step(objective)
    return weights()
