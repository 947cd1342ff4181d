"""Fitting a `Calibration`, and a multi-label threshold, to the answers on held-out texts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from seqloom.data.corpus import labels_of
from seqloom.data.example import Example
from seqloom.evaluation.calibration import Calibration, Doubles, log_odds
from seqloom.evaluation.diagnosis import Prediction, outcomes
from seqloom.runtime.chunks import READ_AHEAD, chunked
from seqloom.runtime.engines.labeller import Labeller
from seqloom.text.tables import Floats
from seqloom.text.windows import Mask

# A few dev answers, all right, would otherwise drive every score to 1.
_PULL_TO_NO_CHANGE = 5.0
_THRESHOLDS = np.arange(2, 91) / 100
_SMOOTHING = np.bartlett(11)


def calibration_of(model: Labeller[Any], examples: Sequence[Example]) -> Calibration:
    """For a saved model that has none yet."""
    if model.task == "tag":
        return span_calibration(examples, model.predictions(examples))
    logits = np.vstack([model.scored(chunk).scores for chunk in chunked(examples, READ_AHEAD)])
    return class_calibration(logits, *targets_of(examples, model.labels), multi_label=model.manifest.multi_label)


def span_calibration(examples: Sequence[Example], predictions: Sequence[Prediction]) -> Calibration:
    scores, right = outcomes(examples, predictions)
    return _binary_calibration(torch.from_numpy(log_odds(np.array(scores))), torch.tensor(right).double(), None)


def class_calibration(logits: Floats, targets: NDArray[np.float16], asked: Mask, *, multi_label: bool) -> Calibration:
    """One label of many gets a slope alone, which is temperature scaling."""
    odds, truth, known = (torch.from_numpy(each).double() for each in (logits, targets, asked))
    if multi_label:
        return _binary_calibration(odds, truth, known)
    return fit_calibration(lambda slope, _: functional.cross_entropy(slope * odds, truth, reduction="sum"))


def _binary_calibration(odds: Tensor, truth: Tensor, known: Tensor | None) -> Calibration:
    binary = functional.binary_cross_entropy_with_logits
    return fit_calibration(lambda slope, shift: binary(slope * odds + shift, truth, known, reduction="sum"))


def best_threshold(probabilities: Doubles, targets: NDArray[np.float16], asked: Mask) -> float:
    """For micro F1. One serves all labels, since most have too few examples to choose their own."""
    scores, wanted = np.sort(probabilities[asked]), np.sort(probabilities[asked & (targets > 0.5)])
    given, right = (len(each) - each.searchsorted(_THRESHOLDS, "right") for each in (scores, wanted))
    f1 = 2 * right / np.maximum(given + len(wanted), 1)
    smooth = np.convolve(f1, _SMOOTHING, "same") / np.convolve(np.ones(len(f1)), _SMOOTHING, "same")
    # Of equals: with calibrated scores, the best threshold is half the best F1 (Lipton and others, 2014).
    equals = _THRESHOLDS[smooth >= smooth.max() - 1e-3]
    return float(equals[np.abs(equals - smooth.max() / 2).argmin()])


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
