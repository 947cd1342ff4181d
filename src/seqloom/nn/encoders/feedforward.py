"""A feed-forward network over a fixed window of steps."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqloom.nn.checks import check_range
from seqloom.nn.dropout import dropout
from seqloom.nn.encoders.base import MOST_LAYERS, Encoder, State, slide
from seqloom.nn.padding import clear_padding


class FeedForward(Encoder):
    """Reads each step side by side with `context` steps before it and, unless `causal`, as many after it."""

    def __init__(
        self,
        *,
        input_width: int,
        width: int,
        layers: int = 2,
        context: int = 2,
        causal: bool = False,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_range(1, MOST_LAYERS, layers=layers)
        check_range(0, 128, context=context)
        self.input_width, self.output_width, self.dropout = input_width, width, dropout
        self.causal = causal or not context
        self.before, self.after = context, 0 if causal else context
        self.receptive_field = steps = self.before + 1 + self.after
        self.layers = nn.ModuleList(
            nn.Linear(width if depth else steps * input_width, width) for depth in range(layers)
        )

    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        padded = functional.pad(clear_padding(inputs, mask), (0, 0, self.before, self.after))
        return self._read(padded, inputs.shape[1])

    def state_shapes(self) -> list[tuple[int, ...]]:
        return [(self.before, self.input_width)] if self.before else []

    def step(self, inputs: Tensor, state: State) -> tuple[list[Tensor], State]:
        joined, *kept = slide(state[0], inputs) if state else (inputs,)
        return self._read(joined, inputs.shape[1]), tuple(kept)

    def _read(self, padded: Tensor, time: int) -> list[Tensor]:
        windows = torch.cat([padded[:, shift : shift + time] for shift in range(self.before + 1 + self.after)], dim=-1)
        outputs: list[Tensor] = []
        for layer in self.layers:
            below = dropout(outputs[-1], self.dropout, training=self.training) if outputs else windows
            outputs.append(functional.gelu(layer(below)))
        return outputs
