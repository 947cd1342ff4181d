"""What the lessons share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn import Encoder, MeanPooling
from seqloom.render.blocks import Block
from seqloom.reports.measuring import all_real

LEARNING_RATE = 0.01
BATCH = 64


class Options(NamedTuple):
    epochs: int
    seed: int
    device: torch.device


Found = dict[str, Any]
Lesson = Callable[[Options, Found], Iterator[Block]]
"""It tells its story, and notes its numbers in the dictionary."""


def row(values: Iterable[Any] | Tensor, digits: int = 3) -> list[str]:
    return [f"{round(float(value), digits) + 0:g}" for value in values]


def listed(values: Iterable[Any] | Tensor, digits: int = 3) -> str:
    return ", ".join(row(values, digits))


def parameters(module: nn.Module) -> int:
    return sum(weight.numel() for weight in module.parameters())


class Classifier(nn.Module):
    """An encoder's last state, or the mean of its outputs, and then a linear head."""

    def __init__(self, encoder: Encoder, classes: int, *, pooled: bool = False) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(encoder.output_width, classes)
        self.pooling = MeanPooling(width=encoder.output_width) if pooled else None

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = all_real(inputs) if mask is None else mask
        if self.pooling is None:
            return self.head(self.encoder.final_state(inputs, mask))
        return self.head(self.pooling(self.encoder(inputs, mask), mask))


@torch.enable_grad()
def fit(model: nn.Module, batches: Iterable[tuple[Any, ...]], *, clip: float | None = None) -> list[float]:
    """Each batch is the model's arguments and then the targets. Gives each step's loss."""
    optimiser, losses = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True), []
    for *inputs, targets in batches:
        loss = functional.cross_entropy(model(*inputs).flatten(0, -2), targets.flatten())
        optimiser.zero_grad()
        loss.backward()
        if clip is not None:
            nn.utils.clip_grad_norm_(model.parameters(), clip)
        optimiser.step()
        losses.append(loss.item())
    return losses


def accuracy(model: nn.Module, inputs: Tensor, targets: Tensor) -> float:
    return float((model(inputs).argmax(dim=-1) == targets).double().mean())
