"""One step of learning for a network whose tables have sparse gradients, which AdamW refuses."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from seqloom.nn.embedding import BagVotes
from seqloom.training.networks import Network
from seqloom.training.settings import Settings

# The n-gram model's inputs have unit length, so one rate suits any data. Adam would give a word seen once as
# big a step as a common one, and overfit. Adagrad with a head start takes plain steps for rare words, and
# ever smaller ones for common words, where plain steps would overshoot.
_VOTES_RATE = 1.0
_VOTES_HEAD_START = 0.001


class Optimiser:
    def __init__(self, network: Network, settings: Settings) -> None:
        votes = [module.table.weight for module in network.modules() if isinstance(module, BagVotes)]
        changes = list(network.changes.parameters())
        tables = [weight for weight in network.tables().values() if not _among(weight, [*votes, *changes])]
        dense = [weight for weight in network.parameters() if not _among(weight, [*tables, *votes, *changes])]
        self._network = network
        self._clip = settings.clip
        self._clipped = dense + tables + changes
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(
                dense, settings.learning_rate, betas=(0.9, 0.99), weight_decay=settings.weight_decay, fused=True
            ),
            *([torch.optim.SparseAdam(tables, settings.learning_rate)] if tables else []),
            *([torch.optim.SparseAdam(changes, settings.vector_learning_rate)] if changes else []),
            *([torch.optim.Adagrad(votes, _VOTES_RATE, initial_accumulator_value=_VOTES_HEAD_START)] if votes else []),
        ]

    def step(self) -> bool:
        """Follow the gradients and clear them, unless they are not finite. Says whether it did."""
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
        with torch.sparse.check_sparse_tensor_invariants(False):  # saying so silences Adagrad's warning
            for part in self._parts:
                part.step()
        self._network.zero_grad()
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


def _among(weight: Tensor, others: Sequence[Tensor]) -> bool:
    return any(weight is other for other in others)
