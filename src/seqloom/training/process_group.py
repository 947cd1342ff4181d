"""The processes that `torchrun` starts, which train one model with DistributedDataParallel.

Each reads all the data and learns from its own share of every epoch's batches. The first is the main one: it alone
scores, reports and writes. Without `torchrun`, a process is a group of one.
"""

import atexit
import os
from collections.abc import Callable

import torch
from torch import Tensor, distributed, nn
from torch.futures import Future
from torch.nn.parallel import DistributedDataParallel

from seqloom.errors import InputError

Objective = Callable[[], Tensor]


class ProcessGroup:
    rank, size = 0, 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def share(self, batches: int) -> list[int]:
        """Equally many for each process, and neighbours, since a language model's batch goes on from the last."""
        each = -(-batches // self.size)
        return [index % batches for index in range(self.rank * each, (self.rank + 1) * each)]

    def learner(self, network: nn.Module) -> Callable[[Objective], Tensor]:
        """Computes an objective whose backward pass gives the weights the mean of the group's gradients."""
        return lambda objective: objective()

    def sum(self, *numbers: float) -> list[float]:
        return list(numbers)

    def broadcast(self, content: bytes) -> bytes:
        return content

    def check_same(self, identity: str) -> None:
        differs = self.broadcast(identity.encode()) != identity.encode()
        if self.sum(differs)[0]:
            raise InputError(
                "torchrun: the processes have different data, vectors or settings. Give every machine the same "
                "files and the same command."
            )


class _Distributed(ProcessGroup):
    def __init__(self) -> None:
        if not distributed.is_initialized():
            distributed.init_process_group("gloo")
            atexit.register(distributed.destroy_process_group)
        # Scores, models and rows travel by the CPU, so gloo serves GPUs too, whatever the calling program uses.
        self._gloo = distributed.new_group(backend="gloo")
        self.rank, self.size = distributed.get_rank(), distributed.get_world_size()

    def learner(self, network: nn.Module) -> Callable[[Objective], Tensor]:
        learner = DistributedDataParallel(_Learner(network), process_group=self._gloo, gradient_as_bucket_view=True)
        learner.broadcast_buffers = False  # they never change
        learner.register_comm_hook(None, lambda _, bucket: self._mean(bucket.buffer()))
        return learner

    def _mean(self, gradient: Tensor) -> Future[Tensor]:
        gradient.div_(self.size)
        if gradient.is_sparse:
            # Gloo's own sparse sum can crash the process (PyTorch 2.13): its threads race to record the call's name.
            own = gradient.coalesce()
            rows, values = self._joined(own.indices()[0].cpu(), own.values().cpu())
            gradient = torch.sparse_coo_tensor(rows[None], values, own.shape, device=own.device, check_invariants=False)
        else:
            distributed.all_reduce(gradient, group=self._gloo)
        done: Future[Tensor] = Future()
        done.set_result(gradient)
        return done

    def _joined(self, *columns: Tensor) -> list[Tensor]:
        """Each column with the other processes', end to end. Gloo gathers only equal lengths, hence the padding."""
        own = (len(columns[0]) if rank == self.rank else 0 for rank in range(self.size))
        lengths = [int(length) for length in self.sum(*own)]
        joined = []
        for column in columns:
            padded = torch.cat([column, column.new_zeros(max(lengths) - len(column), *column.shape[1:])])
            parts = [torch.empty_like(padded) for _ in lengths]
            distributed.all_gather(parts, padded, group=self._gloo)
            joined.append(torch.cat([part[:length] for part, length in zip(parts, lengths, strict=True)]))
        return joined

    def sum(self, *numbers: float) -> list[float]:
        totals = torch.tensor(numbers, dtype=torch.float64)
        distributed.all_reduce(totals, group=self._gloo)
        return totals.tolist()

    def broadcast(self, content: bytes) -> bytes:
        [length] = self.sum(len(content) if self.is_main else 0)
        buffer = bytearray(content if self.is_main else int(length))
        if buffer:
            distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), 0, group=self._gloo)
        return bytes(buffer)


class _Learner(nn.Module):
    """DistributedDataParallel watches one `forward`, and a task calls the network's parts in its own way."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        # It waits for a gradient of every weight, and a batch of one-token texts has no use for a CRF's transitions.
        # A backbone uses all of its own, and they are too many to touch for nothing.
        self._touched = [
            weight
            for name, layer in network.named_modules()
            if not (isinstance(layer, nn.Embedding) or name.startswith("backbone"))
            for weight in layer.parameters(recurse=False)
        ]

    def forward(self, objective: Objective) -> Tensor:
        return objective() + 0 * sum(weight.sum() for weight in self._touched)


def join_process_group() -> ProcessGroup:
    launched = distributed.is_available() and distributed.is_torchelastic_launched()
    return _Distributed() if launched and int(os.environ["WORLD_SIZE"]) > 1 else ProcessGroup()


def on_this_machine() -> tuple[int, int]:
    """This process's number among those that `torchrun` started here, and how many they are."""
    return int(os.environ.get("LOCAL_RANK", 0)), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
