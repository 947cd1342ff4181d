"""No context at all, which makes it the baseline for every other encoder."""

from torch import Tensor, nn

from seqloom.nn.encoders.base import Encoder, State


class Bag(Encoder):
    """Each step stands alone, so pooling its outputs forgets their order."""

    causal = True
    receptive_field = 1

    def __init__(self, *, input_width: int, width: int, dropout: float = 0.0) -> None:
        """With no hidden layer, there is nothing for `dropout` to hide."""
        super().__init__()
        self.output_width = width
        self.resize = nn.Identity() if input_width == width else nn.Linear(input_width, width)

    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        return [self.resize(inputs)]

    def state_shapes(self) -> list[tuple[int, ...]]:
        return []

    def step(self, inputs: Tensor, state: State) -> tuple[list[Tensor], State]:
        return [self.resize(inputs)], state
