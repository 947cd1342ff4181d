"""One step of learning for a network whose tables have sparse gradients, which AdamW refuses."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from seqloom.nn.backbone import Shape
from seqloom.training.networks import Network
from seqloom.training.settings import Settings


class Optimiser:
    def __init__(self, network: Network, settings: Settings) -> None:
        changes = list(network.changes.parameters())
        tables = [weight for weight in network.tables().values() if not _among(weight, changes)]
        dense = [weight for weight in network.parameters() if not _among(weight, [*tables, *changes])]
        # A backbone's marks are new, and learn as fast as our own layers.
        inherited = (
            []
            if network.backbone is None
            else [each for each in network.backbone.parameters() if each is not network.backbone.marks]
        )
        groups: list[dict[str, Any]] = [{"params": [weight for weight in dense if not _among(weight, inherited)]}]
        if network.backbone is not None:
            groups.append(
                {"params": inherited, "lr": settings.backbone_learning_rate or _rate_for(network.backbone.shape)}
            )
        self._network, self._reused = network, set(map(id, inherited))
        self._clip = settings.clip
        self._clipped = dense + tables + changes
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(
                groups, settings.learning_rate, betas=(0.9, 0.99), weight_decay=settings.weight_decay, fused=True
            ),
            *([torch.optim.SparseAdam(tables, settings.learning_rate)] if tables else []),
            *([torch.optim.SparseAdam(changes, settings.vector_learning_rate)] if changes else []),
        ]
        self._peaks = [group["lr"] for group in self._groups()]

    def _groups(self) -> list[dict[str, Any]]:
        return [group for part in self._parts for group in part.param_groups]

    def step(self, rate: float = 1.0) -> bool:
        """Follow the gradients and clear them, unless they are not finite. Says whether it did."""
        for group, peak in zip(self._groups(), self._peaks, strict=True):
            group["lr"] = rate * peak
        gradients = []
        for weight in self._clipped:
            if weight.grad is not None and weight.grad.is_sparse:
                weight.grad = weight.grad.coalesce()
                gradients.append(weight.grad.values())
            elif weight.grad is not None:
                gradients.append(weight.grad)
        norm = nn.utils.get_total_norm(gradients)
        if not norm.isfinite():
            return False
        if norm > self._clip:
            for gradient in gradients:
                gradient.mul_(self._clip / norm)
        for part in self._parts:
            part.step()
        for weight in self._network.parameters():
            # Asking the system anew for a backbone's gradients can take a third of a step.
            weight.grad = weight.grad.zero_() if weight.grad is not None and id(weight) in self._reused else None
        return True

    def state(self) -> dict[str, Tensor]:
        return {
            f"{number}.{weight}.{name}": torch.as_tensor(value)
            for number, part in enumerate(self._parts)
            for weight, values in part.state_dict()["state"].items()
            for name, value in values.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        states = [part.state_dict() for part in self._parts]
        for key, value in tensors.items():
            number, weight, name = key.split(".")
            # SparseAdam counts its steps in a plain integer.
            plain = value.item() if value.dtype == torch.int64 else value
            states[int(number)]["state"].setdefault(int(weight), {})[name] = plain
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _rate_for(shape: Shape) -> float:
    """Wider and deeper networks take smaller steps: 2e-4 for MiniLM with six layers, and 5e-5 for BERT's base size."""
    return min(2e-4 * (384 / shape.width) ** 1.5 * (6 / shape.layers) ** 0.5, 1e-3)


def _among(weight: Tensor, others: Sequence[Tensor]) -> bool:
    return any(weight is other for other in others)
