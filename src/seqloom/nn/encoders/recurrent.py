"""Stacks of Elman, LSTM or GRU layers, which read left to right or both ways."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from seqloom.nn.checks import check_choice, check_range
from seqloom.nn.dropout import dropout
from seqloom.nn.encoders.base import MOST_LAYERS, Encoder, State
from seqloom.nn.padding import last_step, reverse_rows


class _Cell(NamedTuple):
    module: Callable[..., nn.RNNBase]
    memories: int
    """The vectors that it carries from step to step."""
    onnx_node: str
    onnx_gates: tuple[int, ...]
    """PyTorch's gates, in the order that ONNX wants them."""
    onnx_attributes: dict[str, Any]


_CELLS = {
    "rnn": _Cell(nn.RNN, 1, "RNN", (0,), {}),
    "lstm": _Cell(nn.LSTM, 2, "LSTM", (0, 3, 1, 2), {}),  # input, output, forget, cell
    "gru": _Cell(nn.GRU, 1, "GRU", (1, 0, 2), {"linear_before_reset": 1}),  # update, reset, new
}


class Recurrent(Encoder):
    """Elman, LSTM or GRU `layers`, with `width` units in each direction.

    In every two-way layer, `merge` makes one output of the two states: `concat`, `sum` or `average`.
    """

    receptive_field = None

    def __init__(
        self,
        *,
        input_width: int,
        width: int,
        cell: str = "lstm",
        bidirectional: bool = False,
        layers: int = 1,
        merge: str = "concat",
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        check_choice("cell", cell, _CELLS)
        check_choice("merge", merge, ("concat", "sum", "average"))
        check_range(1, MOST_LAYERS, layers=layers)
        self.output_width = 2 * width if bidirectional and merge == "concat" else width
        self.causal, self.merge, self.dropout = not bidirectional, merge, dropout
        self.memories = _CELLS[cell].memories
        self.layers = nn.ModuleList(
            _Layer(_CELLS[cell], self.output_width if depth else input_width, width, bidirectional=bidirectional)
            for depth in range(layers)
        )

    def layer_outputs(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        return [self._merged(states) for states in self._layer_states(inputs, mask)]

    def final_state(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """The leftward reader has read the whole row when it reaches the first step, not the last."""
        states = self._layer_states(inputs, mask)[-1]
        rightward = last_step(states[:, :, 0], mask)
        return rightward if self.causal else self._merged(torch.stack([rightward, states[:, 0, 1]], dim=1))

    def state_shapes(self) -> list[tuple[int, ...]]:
        return [(self.output_width,)] * (self.memories * len(self.layers))

    def step(self, inputs: Tensor, state: State) -> tuple[list[Tensor], State]:
        outputs: list[Tensor] = []
        kept: State = ()
        for layer in self.layers:
            below = dropout(outputs[-1], self.dropout, training=self.training) if outputs else inputs
            output, memories = layer.step(below, state[len(kept) : len(kept) + self.memories])  # type: ignore[operator]
            outputs.append(output)
            kept += memories
        return outputs, kept

    def _layer_states(self, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        """Each is (batch, time, directions, width)."""
        states: list[Tensor] = []
        for layer in self.layers:
            below = dropout(self._merged(states[-1]), self.dropout, training=self.training) if states else inputs
            states.append(layer(below, mask))
        return states

    def _merged(self, states: Tensor) -> Tensor:
        if self.merge == "concat":
            return states.flatten(-2)
        return states.sum(dim=-2) if self.merge == "sum" else states.mean(dim=-2)


class _Layer(nn.Module):
    """The second direction is a plain layer over reversed rows. Packed sequences are slow on a CPU and export badly."""

    def __init__(self, cell: _Cell, input_width: int, width: int, *, bidirectional: bool) -> None:
        super().__init__()
        self.cell = cell
        self.rightward = cell.module(input_width, width, batch_first=True)
        self.leftward = cell.module(input_width, width, batch_first=True) if bidirectional else None

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return self._as_onnx_node(inputs, mask.sum(dim=1).to(torch.int32))[0]
        rightward, _ = self.rightward(inputs)
        if self.leftward is None:
            return rightward[:, :, None]
        leftward, _ = self.leftward(reverse_rows(inputs, mask))
        return torch.stack([rightward, reverse_rows(leftward, mask)], dim=2)

    def step(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        before = tuple(memory[None] for memory in state)
        if torch.onnx.is_in_onnx_export():
            outputs, *after = self._as_onnx_node(inputs, None, before)
            outputs = outputs.squeeze(2)
        else:
            outputs, after = self.rightward(inputs, before if len(before) > 1 else before[0])
            after = list(after) if len(before) > 1 else [after]
        return outputs, tuple(memory.squeeze(0) for memory in after)

    def onnx_node(self) -> tuple[str, list[Tensor], dict[str, Any]]:
        """Its kind, weights and attributes. ONNX's own nodes run both ways and know each row's end."""
        cell, width = self.cell, self.rightward.hidden_size
        directions = [self.rightward] if self.leftward is None else [self.rightward, self.leftward]

        def stacked(name: str) -> Tensor:
            weights = torch.stack([getattr(direction, name) for direction in directions])
            return torch.cat([weights[:, gate * width : (gate + 1) * width] for gate in cell.onnx_gates], dim=1)

        biases = torch.cat([stacked("bias_ih_l0"), stacked("bias_hh_l0")], dim=1)
        shape = {"direction": "forward" if self.leftward is None else "bidirectional", "hidden_size": width}
        return cell.onnx_node, [stacked("weight_ih_l0"), stacked("weight_hh_l0"), biases], shape | cell.onnx_attributes

    def _as_onnx_node(self, inputs: Tensor, lengths: Tensor | None, state: State = ()) -> list[Tensor]:
        """The outputs, then the next state if one is given."""
        (kind, weights, attributes), (batch, time, _), width = (
            self.onnx_node(),
            inputs.shape,
            self.rightward.hidden_size,
        )
        outputs, *after = torch.onnx.ops.symbolic_multi_out(
            f"::{kind}",
            [inputs.transpose(0, 1), *weights, lengths, *state],
            attributes,
            dtypes=[inputs.dtype] * (1 + len(state)),
            shapes=[(time, len(weights[0]), batch, width), *[(1, batch, width)] * len(state)],
        )
        return [outputs.permute(2, 0, 1, 3), *after]
