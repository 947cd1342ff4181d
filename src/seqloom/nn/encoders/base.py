"""What every encoder offers."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from seqloom.nn.padding import last_step, length_mask

MOST_LAYERS = 64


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
