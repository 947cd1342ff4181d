"""Fitting a `Calibration` to the answers on dev."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from seqloom.data.corpus import labels_of
from seqloom.data.example import Example
from seqloom.evaluation.calibration import Calibration, log_odds
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.engines.labeller import Labeller
from seqloom.text.windows import Mask

# A few dev answers, all right, would otherwise drive every score to 1.
_PULL_TO_NO_CHANGE = 5.0


def calibration_of(model: Labeller[Any], examples: Sequence[Example]) -> Calibration:
    """For a model that has none yet. A classifier gets a slope alone, which is temperature scaling: its scores still
    sum to one, and one half still divides."""
    binary = functional.binary_cross_entropy_with_logits
    if model.task == "tag":
        scores, right = model.outcomes(examples, model.predict(examples))
        odds, truth = torch.from_numpy(log_odds(np.array(scores))), torch.tensor(right, dtype=torch.float64)
        return fit_calibration(lambda slope, shift: binary(slope * odds + shift, truth, reduction="sum"))
    logits = torch.from_numpy(
        np.vstack([model.scored(chunk).scores for chunk in chunked(examples, READ_AHEAD)])
    ).double()
    targets, asked = (torch.from_numpy(each).double() for each in targets_of(examples, model.labels))
    if model.manifest.multi_label:
        return fit_calibration(lambda slope, _: binary(slope * logits, targets, asked, reduction="sum"))
    return fit_calibration(lambda slope, _: functional.cross_entropy(slope * logits, targets, reduction="sum"))


def targets_of(examples: Sequence[Example], labels: Sequence[str]) -> tuple[NDArray[np.float16], Mask]:
    """(texts, labels): each label's probability, and whether the row says anything about that label.

    A yes or a no to one label is silent on the others.
    """
    column = {label: index for index, label in enumerate(labels)}
    targets = np.zeros((len(examples), len(labels)), dtype=np.float16)
    asked = np.ones(targets.shape, dtype=bool)
    for row, own, example in zip(targets, asked, examples, strict=True):
        row[[column[label] for label in labels_of(example) if label in column]] = 1
        if example.annotated is not None:
            own[:] = (row > 0) | [label in example.annotated for label in labels]
        if example.soft is not None:
            row[:] = example.soft[0]
    return targets, asked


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
