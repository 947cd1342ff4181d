"""Fitting a `Calibration` to the answers on dev."""

from collections.abc import Callable

import torch
from torch import Tensor

from seqloom.evaluation.calibration import Calibration

# A few dev answers, all right, would otherwise drive every score to 1.
_PULL_TO_NO_CHANGE = 5.0


def fit_calibration(loss: Callable[[Tensor, Tensor], Tensor]) -> Calibration:
    """`loss` takes a slope and a shift, and gives minus the log likelihood of the truth."""
    line = torch.zeros(2, dtype=torch.float64, requires_grad=True)  # the slope's logarithm, and the shift
    optimiser = torch.optim.LBFGS([line], max_iter=50, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimiser.zero_grad()
        total = loss(line[0].exp(), line[1]) + _PULL_TO_NO_CHANGE * line.square().sum()
        total.backward()
        return total.detach()

    optimiser.step(objective)
    return Calibration(round(line[0].exp().item(), 4), round(line[1].item(), 4))
