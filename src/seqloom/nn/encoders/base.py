"""What every encoder offers."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from seqloom.nn.padding import last_step, length_mask

MOST_LAYERS = 64

State = tuple[Tensor, ...]
"""What a causal encoder keeps of the steps that it has read. The first axis of each part is the batch."""


class Encoder(nn.Module, ABC):
    """Maps (batch, time, input_width) and a mask to (batch, time, output_width).

    Padding never changes the output at a real step. The output at padding means nothing.
    """

    output_width: int
    causal: bool
    """Whether each output depends only on its own step and earlier ones."""
    receptive_field: int | None
    """How many steps can bear on one output, or None if there is no limit."""
    keeps_length: bool = True
    """Whether there is one output for each step. If not, `output_lengths` counts them."""

    @abstractmethod
    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        """The output of each layer, lowest first."""

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return self.layer_outputs(inputs, mask)[-1]

    def output_lengths(self, lengths: Tensor) -> Tensor:
        return lengths

    def final_state(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """(batch, output_width): the output once the whole row has been read."""
        outputs = self(inputs, mask)
        return last_step(outputs, length_mask(self.output_lengths(mask.sum(dim=1)), outputs.shape[1]))

    def initial_state(self, batch: int) -> State:
        """The state of rows of which nothing has been read."""
        if not self.causal:
            raise ValueError("Only a causal encoder can step: this one's outputs depend on steps yet to come.")
        like = next(self.parameters(), torch.zeros(0))
        return tuple(like.new_zeros(batch, *shape) for shape in self.state_shapes())

    def state_shapes(self) -> list[tuple[int, ...]]:
        """Of one row's state, which begins as zeros. A causal encoder has this and `step`."""
        raise NotImplementedError

    def step(self, inputs: Tensor, state: State) -> tuple[list[Tensor], State]:
        """Read on from `state` by any number of steps. Gives each layer's output, and the next state.

        The outputs are those of one pass over the whole row, however that is cut into calls.
        """
        raise NotImplementedError


def slide(past: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The inputs with a buffer of past ones before them; and the next buffer, which holds as many of the latest."""
    joined = torch.cat([past, inputs], dim=1)
    return joined, joined[:, -past.shape[1] :]
