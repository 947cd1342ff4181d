"""What every encoder offers."""

from abc import ABC, abstractmethod

from torch import Tensor, nn


class Encoder(nn.Module, ABC):
    """Maps (batch, time, input_width) and a mask to (batch, time, output_width).

    Padding never changes the output at a real step. The output at padding means nothing.
    """

    output_width: int

    @abstractmethod
    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        """The output of each layer, lowest first."""

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return self.layer_outputs(inputs, mask)[-1]
